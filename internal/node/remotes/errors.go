package remotes

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// refusal is an answer outside 2xx. Its type is empty if it is not in the server's form.
type refusal = failure.Error

const unavailableType = "connect_transport_exception"

func unavailable(remote, why string) error {
	return failure.New(http.StatusServiceUnavailable, unavailableType, "unable to connect to remote cluster [%s]: %s", remote, why)
}

// IsUnavailable reports whether an error says that no address of a remote has given an answer that shardsmith gives.
func IsUnavailable(err error) bool {
	e, ok := errors.AsType[*failure.Error](err)
	return ok && e.Type == unavailableType
}

// isPassing reports whether another node may well give a better answer.
func isPassing(r *refusal) bool {
	return r.Status == http.StatusBadGateway || r.Status == http.StatusServiceUnavailable || r.Status == http.StatusGatewayTimeout
}

// refusalOf reads the error in an answer, or returns nil if it has none.
func (c *client) refusalOf(status int, answer []byte) *refusal {
	if status/100 == 2 {
		return nil
	}
	for _, secret := range c.secrets { // a proxy's error page may echo the request
		if secret != "" {
			answer = bytes.ReplaceAll(answer, []byte(secret), []byte("***"))
		}
	}
	if status == http.StatusUnauthorized { // which, passed on, would blame our own client's credentials
		return failure.New(http.StatusForbidden, "security_exception",
			"remote cluster [%s] wants other credentials: set [%s%[1]s.%[3]s], or [%s] and [%s]", c.Name, Prefix, apiKey, username, password)
	}
	var body struct{ Error map[string]any }
	decoder := json.NewDecoder(bytes.NewReader(answer))
	if decoder.UseNumber(); decoder.Decode(&body) != nil || body.Error["type"] == nil {
		return failure.New(status, "", "remote cluster [%s] has answered with status %d: %.200q", c.Name, status, answer)
	}
	return exceptionOf(status, body.Error)
}

func exceptionOf(status int, members map[string]any) *failure.Error {
	e := &failure.Error{Status: status}
	e.Type, _ = members["type"].(string)
	e.Reason, _ = members["reason"].(string)
	if cause, ok := members["caused_by"].(map[string]any); ok {
		e.Cause = exceptionOf(status, cause)
	}
	if roots, _ := members["root_cause"].([]any); len(roots) > 0 {
		if root, ok := roots[0].(map[string]any); ok {
			e.Root = exceptionOf(status, root)
		}
	}
	for _, key := range []string{"type", "reason", "caused_by", "root_cause"} {
		delete(members, key)
	}
	e.Details = members
	return e
}
