// Package remotes answers: which other clusters does a cluster know, and how does a node talk to one?
//
// A remote is defined by the settings cluster.remote.NAME.*, and is reached at the HTTP ports of its nodes.
// No error or string of this package holds a password or a key.
package remotes

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/login"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// Prefix starts the settings of remotes. A remote's name and one of [Keys] follow it.
const Prefix = "cluster.remote."

// The settings of a remote.
const (
	Seeds           = "seeds"
	SkipUnavailable = "skip_unavailable"
	mode            = "mode"
	proxyAddress    = "proxy_address"
	authorities     = "certificate_authorities"
	username        = "username"
	password        = "password"
	apiKey          = "credentials"
)

// Keys lists the settings of a remote.
var Keys = []string{Seeds, SkipUnavailable, mode, proxyAddress, authorities, username, password, apiKey}

// Redacted is shown in place of a secret.
const Redacted = "::es_redacted::"

// maxAddresses is the most seeds that a remote has.
const maxAddresses = 64

// Remote is the definition of another cluster.
type Remote struct {
	Name string
	// Addresses are as the settings give them. Proxy says that the only one is a proxy_address.
	Addresses []string
	Proxy     bool
	// SkipUnavailable lets a search go on without the cluster. It is true unless it is set.
	SkipUnavailable bool

	login       login.Credentials
	authorities string // PEM
}

// HasCredentials reports whether requests to the remote carry any.
func (r *Remote) HasCredentials() bool { return r.login != login.Credentials{} }

// Names returns those of a state's remotes, in order.
func Names(s *meta.State) (names []string) {
	for _, settings := range []map[string]any{s.Persistent, s.Transient} {
		for key := range settings {
			if name, _, ok := split(key); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return len(read(s, name).Addresses) == 0 })
}

// Lookup returns a remote, or a no_such_remote_cluster_exception.
func Lookup(s *meta.State, name string) (*Remote, error) {
	r := read(s, name)
	if len(r.Addresses) == 0 {
		return nil, failure.New(http.StatusNotFound, "no_such_remote_cluster_exception", "no such remote cluster: [%s]", name)
	}
	return r, nil
}

func split(key string) (name, setting string, ok bool) {
	rest, ok := strings.CutPrefix(key, Prefix)
	at := strings.LastIndexByte(rest, '.')
	if !ok || at < 0 {
		return "", "", false
	}
	return rest[:at], rest[at+1:], true
}

func read(s *meta.State, name string) *Remote {
	get := func(setting string) string { return s.Setting(Prefix + name + "." + setting) }
	return &Remote{
		Name: name, Proxy: get(proxyAddress) != "", SkipUnavailable: get(SkipUnavailable) != "false",
		Addresses:   strings.Fields(strings.ReplaceAll(cmp.Or(get(proxyAddress), get(Seeds)), ",", " ")),
		login:       login.Credentials{User: get(username), Password: get(password), APIKey: get(apiKey)},
		authorities: get(authorities),
	}
}

// isSecret reports whether the value of a cluster's setting must not be shown.
func isSecret(key string) bool {
	_, setting, _ := split(key)
	return setting == password || setting == apiKey
}

// Redact returns a cluster's settings as they may be shown.
func Redact(settings map[string]any) map[string]any {
	shown := maps.Clone(settings)
	for key := range shown {
		if isSecret(key) {
			shown[key] = Redacted
		}
	}
	return shown
}

// Replace returns a cluster's settings with the remotes of others in place of their own.
func Replace(settings, others map[string]any) map[string]any {
	next := map[string]any{}
	for key, value := range settings {
		if !strings.HasPrefix(key, Prefix) {
			next[key] = value
		}
	}
	for key, value := range others {
		if strings.HasPrefix(key, Prefix) {
			next[key] = value
		}
	}
	return next
}

var nameForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,99}$`) })

// Check refuses a change of settings that leaves a remote ill-defined. It also refuses one that would send a
// secret to a new address, unless given reports that the change has that setting too.
func Check(before, after *meta.State, given func(key string) bool) error {
	for _, settings := range []map[string]any{after.Persistent, after.Transient} {
		for key := range settings {
			name, _, ok := split(key)
			if !ok {
				continue
			}
			if !nameForm().MatchString(name) {
				return failure.Invalid("the name of a remote cluster has up to 100 letters, digits, _ and -, unlike [%.100s]", name)
			}
			r := read(after, name)
			err := r.check(after)
			if err == nil && isSecret(key) && !given(key) &&
				slices.ContainsFunc(r.Addresses, func(address string) bool { return !entrusts(before, name, address, key, after.Setting(key)) }) {
				err = fmt.Errorf("a request that gives it a new address must give [%s] again, or reset that", key)
			}
			if err != nil {
				return failure.Invalid("remote cluster [%s]: %v", name, err)
			}
		}
	}
	return nil
}

// entrusts reports whether a state has a secret sent to a remote's address, now or once its transient settings have gone.
func entrusts(s *meta.State, name, address, key, secret string) bool {
	return slices.ContainsFunc([]*meta.State{s, {Persistent: s.Persistent}}, func(s *meta.State) bool {
		return s.Setting(key) == secret && slices.Contains(read(s, name).Addresses, address)
	})
}

func (r *Remote) check(s *meta.State) error {
	get := func(setting string) string { return s.Setting(Prefix + r.Name + "." + setting) }
	switch m, skip := strings.ToLower(get(mode)), get(SkipUnavailable); {
	case skip != "" && skip != "true" && skip != "false":
		return errors.New("[skip_unavailable] must be true or false")
	case m != "" && m != "sniff" && m != "proxy":
		return errors.New("[mode] must be sniff or proxy")
	case r.Proxy && m != "proxy", m == "proxy" && get(Seeds) != "":
		return errors.New("the mode proxy takes [proxy_address], and the mode sniff takes [seeds]")
	case len(r.Addresses) > maxAddresses:
		return fmt.Errorf("it has more than %d addresses", maxAddresses)
	case r.login.Password == Redacted || r.login.APIKey == Redacted:
		return fmt.Errorf("%s only stands for a secret: give the secret itself, or leave the setting out", Redacted)
	case r.authorities != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(r.authorities)):
		return errors.New("[certificate_authorities] must be the text of PEM certificates")
	}
	for _, address := range r.Addresses {
		base, err := baseOf(address)
		if err != nil {
			return err
		}
		if r.authorities != "" && !strings.HasPrefix(base, "https:") {
			return errors.New("with [certificate_authorities], each address must start with https://")
		}
	}
	_, _, err := r.login.Header()
	return err
}

// baseOf returns the URL of an address. It does not quote a wrong one, which may hold a password.
func baseOf(address string) (string, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(address, "?#@") {
		return "", errors.New("an address is that of a node's HTTP port, as HOST:PORT or https://HOST:PORT, and has no credentials in it")
	}
	return strings.TrimRight(address, "/"), nil
}
