// Package login answers: which header carries a password or an API key, and what must no message show of it?
package login

import (
	"encoding/base64"
	"errors"
	"strings"
	"unicode"
)

// ErrNoUser is the error for a password alone.
var ErrNoUser = errors.New("a password needs a user name")

// Credentials are a user and a password, or else an API key, which is encoded or ID:KEY. All may be empty.
type Credentials struct{ User, Password, APIKey string }

// Header returns the value of the Authorization header, and the strings that no message may show.
func (c Credentials) Header() (header string, secrets []string, err error) {
	key := strings.TrimSpace(c.APIKey)
	switch {
	case key != "" && c.User+c.Password != "":
		return "", nil, errors.New("give an API key or a user and password, not both")
	case strings.ContainsFunc(key, unicode.IsControl):
		return "", nil, errors.New("the API key must be one line of text")
	case key != "":
		encoded := key
		if _, secret, plain := strings.Cut(key, ":"); plain {
			encoded, key = base64.StdEncoding.EncodeToString([]byte(key)), secret
		}
		return "ApiKey " + encoded, []string{encoded, key}, nil
	case c.User != "":
		encoded := base64.StdEncoding.EncodeToString([]byte(c.User + ":" + c.Password))
		return "Basic " + encoded, []string{encoded, c.Password}, nil
	case c.Password != "":
		return "", nil, ErrNoUser
	}
	return "", nil, nil
}
