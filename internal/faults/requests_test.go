//go:build faults && linux

package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"
)

// answer is that to a get, to a write or to an item of a bulk, or else a hit.
type answer struct {
	Status  int
	Result  string
	ID      string          `json:"_id"`
	Version int64           `json:"_version"`
	SeqNo   int64           `json:"_seq_no"`
	Term    int64           `json:"_primary_term"`
	Source  json.RawMessage `json:"_source"`
	Fields  json.RawMessage
	Error   json.RawMessage
	Items   []map[string]answer
}

func (a *answer) found() revision {
	var source struct{ Value string }
	_ = json.Unmarshal(a.Source, &source) // without a value it counts as no document
	return revision{source.Value, a.SeqNo, a.Term}
}

// source has a field that is new after some hundred writes, up to a number that an index takes.
func (l *load) source(r request) string {
	source := fmt.Sprintf(`{"value":%q,"tag":"long","field%d":1}`, r.value, l.values.Load()/400%900)
	if r.verb == "update" {
		return `{"doc":` + source + `}`
	}
	return source
}

// ask gives a request that is not answered the status of a refusal if it has not been sent, and else that of a doubt.
func (l *load) ask(n *node, timeout time.Duration, method, path, body string) (a answer) {
	status, reply, err := n.send(timeout, method, path, body)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return answer{Status: http.StatusTooManyRequests}
	case err != nil:
		return answer{Status: http.StatusServiceUnavailable}
	case json.Unmarshal(reply, &a) != nil:
		l.t.Errorf("%s %s: %d %s", method, path, status, reply)
	}
	a.Status = status
	return a
}

func (l *load) judge(r request, a answer) outcome {
	switch failure := string(a.Error); {
	case failure == "" && a.Status < http.StatusTooManyRequests && r.verb == "get":
		return outcome{verdict: done, revision: a.found()}
	case failure == "" && a.Status < http.StatusTooManyRequests:
		return outcome{done, a.Result == "updated" || a.Result == "deleted", revision{r.value, a.SeqNo, a.Term}}
	case a.Status == http.StatusTooManyRequests, a.Status == http.StatusConflict && r.verb == "update" && r.condition.value == "":
		return outcome{verdict: refused}
	case a.Status == http.StatusConflict, strings.Contains(failure, "document_missing_exception"):
		return outcome{verdict: unmet}
	case a.Status != http.StatusServiceUnavailable && !strings.Contains(failure, syscall.ENOSPC.Error()):
		l.t.Errorf("%+v: %d %s", r, a.Status, failure)
	}
	return outcome{verdict: unknown}
}

// single sends a request by itself.
func (l *load) single(n *node, timeout time.Duration, r request) outcome {
	method, api, body := "PUT", "_doc", l.source(r)
	switch r.verb {
	case "get", "delete":
		method, body = strings.ToUpper(r.verb), ""
	case "create", "update":
		method, api = "POST", "_"+r.verb
	}
	path := "/" + r.index + "/" + api + "/" + r.id
	if r.condition.value != "" {
		path += fmt.Sprintf("?if_seq_no=%d&if_primary_term=%d", r.condition.seqNo, r.condition.term)
	}
	began := time.Now()
	o := l.judge(r, l.ask(n, timeout, method, path, body))
	l.record(began, r, o)
	return o
}

func (l *load) bulkBody(writes []request) string {
	var body strings.Builder
	for _, r := range writes {
		if fmt.Fprintf(&body, "{%q:{\"_index\":%q,\"_id\":%q}}\n", r.verb, r.index, r.id); r.verb != "delete" {
			body.WriteString(l.source(r) + "\n")
		}
	}
	return body.String()
}

// bulk sends writes without conditions, and returns those that are acknowledged.
func (l *load) bulk(n *node, timeout time.Duration, writes []request) (acknowledged []request) {
	began := time.Now()
	whole := l.ask(n, timeout, "POST", "/_bulk", l.bulkBody(writes))
	for i, r := range writes {
		a := whole
		if whole.Status == http.StatusOK {
			a = whole.Items[i][r.verb]
		}
		o := l.judge(r, a)
		if l.record(began, r, o); o.verdict == done {
			acknowledged = append(acknowledged, r)
		}
	}
	return acknowledged
}
