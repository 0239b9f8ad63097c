package rest

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Access says who may send requests. A web page never may.
type Access struct {
	// Credentials, unless there are none, are those of which each request must have one.
	Credentials []Credential
	// Hosts are the names, with wildcards, by which clients without credentials may call the node, besides localhost and addresses.
	Hosts []string
}

// Credential is the digest of an Authorization header.
type Credential struct {
	digest   [sha256.Size]byte
	readOnly bool
}

// Password returns the credential of basic authentication.
func Password(user, password string, readOnly bool) Credential {
	return Credential{digest("basic", base64.StdEncoding.EncodeToString([]byte(user+":"+password))), readOnly}
}

// APIKey returns the credential of a key, which is either ID:KEY or as clients send it.
func APIKey(key string, readOnly bool) Credential {
	if strings.Contains(key, ":") {
		key = base64.StdEncoding.EncodeToString([]byte(key))
	}
	return Credential{digest("apikey", key), readOnly}
}

func digest(scheme, token string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.ToLower(scheme) + " " + strings.TrimRight(strings.TrimSpace(token), "=")))
}

// authenticate takes the same time whichever credential matches, and however nearly. Of two that do, one that may write counts.
func (a *Access) authenticate(given [sha256.Size]byte) (caller node.Caller, known bool) {
	var matches, writers int
	for i := range a.Credentials {
		c := &a.Credentials[i]
		same := subtle.ConstantTimeCompare(given[:], c.digest[:])
		if matches |= same; !c.readOnly {
			writers |= same
		}
		caller.Credential = subtle.ConstantTimeSelect(same, int(binary.LittleEndian.Uint64(c.digest[:])), caller.Credential)
	}
	caller.ReadOnly = writers == 0
	return caller, matches == 1
}

// knowsHost reports whether a Host header has a name that no stranger can point at this machine.
func (a *Access) knowsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return true
	}
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || slices.ContainsFunc(a.Hosts, func(pattern string) bool { return names.Fits(strings.ToLower(pattern), host) })
}

// fromWebPage reports whether a browser sends a request for a page of another origin.
func fromWebPage(r *http.Request) bool {
	foreign := func(header string) bool {
		value := first(r.Header, header)
		if value == "" {
			return false
		}
		page, err := url.Parse(value)
		return err != nil || !strings.EqualFold(page.Host, r.Host)
	}
	site := first(r.Header, "Sec-Fetch-Site")
	return site != "" && site != "none" && site != "same-origin" || foreign("Origin") || foreign("Referer")
}

// fromSilentBrowser reports whether a browser sends a request without saying for whom, as it does over plain HTTP to any
// address but loopback. Every browser's User-Agent has this form, which a page cannot change without first asking the node.
func fromSilentBrowser(r *http.Request) bool {
	agent := first(r.Header, "User-Agent")
	return strings.HasPrefix(agent, "Mozilla/") && strings.Contains(agent, "Gecko") && first(r.Header, "Sec-Fetch-Site") == ""
}

// admit refuses a request that its sender may not make.
func (x *exchange) admit() error {
	refuse := func(status int, format string, args ...any) error {
		return failure.New(status, "security_exception", format, args...)
	}
	if fromWebPage(x.r) {
		return refuse(http.StatusForbidden, "a web page may not send requests to this node")
	}
	if x.path != "/" && fromSilentBrowser(x.r) {
		return refuse(http.StatusForbidden, "a browser may use this node only through HTTPS or localhost, where it says that no web page sends the request")
	}
	if len(x.Access.Credentials) == 0 {
		// With credentials, a page gains nothing by pointing its own name here: the browser has none for that name.
		if !x.Access.knowsHost(x.r.Host) {
			return refuse(http.StatusForbidden, "the host name [%s] is not allowed: use an address, or start the node with --allow-host or with credentials", x.r.Host)
		}
		return nil
	}
	authorization := first(x.r.Header, "Authorization")
	scheme, token, _ := strings.Cut(authorization, " ")
	secret := digest(scheme, token)
	caller, known := x.Access.authenticate(secret)
	if authorization != "" && !x.attempts.allow(x.r.RemoteAddr, secret, known, time.Now()) {
		return refuse(http.StatusTooManyRequests, "too many wrong credentials have come from this address")
	}
	if !known {
		x.w.Header()["Www-Authenticate"] = []string{`Basic realm="shardsmith", charset="UTF-8"`, "ApiKey"}
		if authorization == "" {
			return refuse(http.StatusUnauthorized, "missing authentication credentials for REST request [%s]", x.path)
		}
		return refuse(http.StatusUnauthorized, "unable to authenticate with the provided credentials for REST request [%s]", x.path)
	}
	if x.Caller = caller; caller.ReadOnly && x.endpoint != nil && x.endpoint.Changes {
		return refuse(http.StatusForbidden, "action [%s] is unauthorized for credentials that are read-only", x.endpoint.Name)
	}
	return nil
}
