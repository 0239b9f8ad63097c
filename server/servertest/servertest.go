// Package servertest answers: how does a Go test get a node of its own?
package servertest

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/server"
)

// Node is a node that ends with its test. Give its URL to any client.
type Node struct {
	*server.Server
	t      testing.TB
	client http.Client
}

// New starts an empty node in memory, on a free port of 127.0.0.1.
func New(t testing.TB) *Node {
	t.Helper()
	return Start(t, server.Options{})
}

// Start starts a node with options.
func Start(t testing.TB, opts server.Options) *Node {
	t.Helper()
	if opts.Limits.ShutdownTimeout == 0 {
		opts.Limits.ShutdownTimeout = 100 * time.Millisecond
	}
	s, err := server.Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	n := &Node{s, t, http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16, DisableCompression: true}}}
	t.Cleanup(func() {
		n.client.CloseIdleConnections()
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return n
}

// Response is a node's answer.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends a request without credentials, with a body of JSON or NDJSON unless that is empty. Any goroutine may call it.
// If no answer comes, the test fails and the status is 0.
func (n *Node) Do(method, path, body string) Response {
	n.t.Helper()
	response, err := n.send(method, path, body)
	if err != nil {
		n.t.Errorf("%s %s: %v", method, path, err)
	}
	return response
}

// Must is [Node.Do], but ends the test unless the status is one of success.
func (n *Node) Must(method, path, body string) Response {
	n.t.Helper()
	response := n.Do(method, path, body)
	if response.Status/100 != 2 {
		n.t.Fatalf("%s %s: %d %s", method, path, response.Status, response.Body)
	}
	return response
}

func (n *Node) send(method, path, body string) (Response, error) {
	request, err := http.NewRequest(method, n.URL()+path, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := n.client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Response{}, err
	}
	return Response{response.StatusCode, response.Header, string(text)}, nil
}

// Get returns the value at a dotted path of the body, such as "hits.hits.0._id": the content of a string,
// any other value as JSON, or "" if there is none. A key may itself have dots.
func (r Response) Get(path string) string { return lookUp([]byte(r.Body), path) }

func lookUp(value json.RawMessage, path string) string {
	if path == "" {
		text := string(value)
		_ = json.Unmarshal(value, &text) // which leaves it as it is unless it is a string
		return text
	}
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if json.Unmarshal(value, &elements) == nil {
		members = map[string]json.RawMessage{}
		for i, element := range elements {
			members[strconv.Itoa(i)] = element
		}
	} else {
		_ = json.Unmarshal(value, &members)
	}
	for end := range len(path) + 1 {
		if member := members[path[:end]]; member != nil && (end == len(path) || path[end] == '.') {
			if found := lookUp(member, path[min(end+1, len(path)):]); found != "" {
				return found
			}
		}
	}
	return ""
}
