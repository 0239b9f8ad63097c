package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
)

// maxReason is how many characters of a server's explanation an error keeps.
const maxReason = 1000

// Error is a cluster's refusal.
type Error struct {
	Status int
	Type   string // such as "index_not_found_exception"; empty if the answer names none
	Reason string // with the causes that the answer gives
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%d %s", e.Status, http.StatusText(e.Status))
	if e.Reason != "" {
		text += ": " + e.Reason
	}
	if e.Status == http.StatusUnauthorized {
		text += " (the cluster wants a valid user and password, or an API key)"
	}
	return text
}

// HasStatus reports whether err is a refusal with one of the given statuses.
func HasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

// HasType reports whether err is a refusal with that type of exception.
func HasType(err error, exception string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Type == exception
}

// IsPassing reports whether the same request may well succeed in a moment.
func IsPassing(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return !network.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || HasStatus(err,
		http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
}

type exception struct {
	Type     string     `json:"type"`
	Reason   string     `json:"reason"`
	CausedBy *exception `json:"caused_by"`
}

// NewError reads a refusal from an answer, or from one item of a bulk reply.
func (c *Client) NewError(status int, answer []byte) *Error {
	var parsed struct{ Error exception }
	reason := string(answer)
	if json.Unmarshal(answer, &parsed) == nil && parsed.Error.Type != "" {
		var causes []string
		for e := &parsed.Error; e != nil; e = e.CausedBy {
			causes = append(causes, e.Type+": "+e.Reason)
		}
		reason = strings.Join(causes, "; caused by ")
	}
	for _, secret := range c.secrets { // a proxy's error page may echo the request
		if secret != "" {
			reason = strings.ReplaceAll(reason, secret, "***")
		}
	}
	reason = fmt.Sprintf("%.*s", maxReason, strings.Join(strings.Fields(reason), " "))
	return &Error{Status: status, Type: parsed.Error.Type, Reason: reason}
}
