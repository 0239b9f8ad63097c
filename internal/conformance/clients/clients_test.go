// Package clients answers: do unmodified clients of Elasticsearch and OpenSearch work against the node?
//
// It is a module of its own, so that they stay out of the product's go.mod. The tests of those in other
// languages need python3, node, and the folder TEST_CLIENTS, which .ci/node fills as testdata pins it.
package clients

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

// books is how many each test loads. A third of them have each genre.
const books = 600

const (
	booksConfig = `{"settings": {"number_of_shards": 2, "number_of_replicas": 0}, "mappings": {"properties": {
		"title": {"type": "text"}, "genre": {"type": "keyword"}, "pages": {"type": "integer"}, "isbn": {"type": "long"}}}}`
	// longestPoetry finds a third of the books, and returns the last.
	longestPoetry = `{"size": 1, "query": {"match": {"title": "poetry"}}, "sort": [{"pages": "desc"}], "aggs": {"genres": {"terms": {"field": "genre"}}}}`
)

type book struct {
	Title string `json:"title"`
	Genre string `json:"genre"`
	Pages int    `json:"pages"`
	ISBN  int64  `json:"isbn"` // too large for a float64
}

func bookOf(n int) book {
	genre := []string{"crime", "travel", "poetry"}[n%3]
	return book{fmt.Sprintf("Volume %d of “%s”", n, genre), genre, n, 1<<60 + int64(n)}
}

func idOf(n int) string { return "book-" + strconv.Itoa(n) }

func body(text string) *strings.Reader { return strings.NewReader(text) }

// must returns a call's result. Its panic names the line of the call.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func sourceOf(n int) *bytes.Reader { return bytes.NewReader(must(json.Marshal(bookOf(n)))) }

type plainHit struct {
	Source book `json:"_source"`
}

// plainReply is what the tests read of a get or a search, for clients that leave decoding to their user.
type plainReply struct {
	status int
	plainHit
	ScrollID string `json:"_scroll_id"`
	Hits     struct {
		Total struct{ Value int }
		Hits  []plainHit
	}
}

func readPlain(t *testing.T, status int, body io.ReadCloser) plainReply {
	t.Helper()
	defer func() { _ = body.Close() }()
	reply := plainReply{status: status}
	if text := must(io.ReadAll(body)); status >= 300 {
		t.Logf("%d %s", status, text)
	} else if err := json.Unmarshal(text, &reply); err != nil {
		t.Errorf("%v: %s", err, text)
	}
	return reply
}
