//go:build servers

package searches

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
)

func TestAllFeaturesInOneRequest(t *testing.T) { compare(t, allCorpora, 30, allFeatures) }

func allFeatures(g *gen) obj {
	body := obj{"query": g.Query()}
	g.Maybe(0.5, body, "size", 0, 3, 20)
	g.Maybe(0.2, body, "from", 1, 7)
	g.Maybe(0.2, body, "post_filter", g.Query())
	g.Maybe(0.3, body, "sort", []any{g.Sort()}, []any{g.Sort(), g.Sort()})
	g.Maybe(0.5, body, "aggs", obj{"a": g.Aggregation()}, obj{"a": g.Aggregation(), "b": g.Aggregation()})
	for range g.Between(1, 4) {
		maps.Copy(body, features.draw(g, nil))
	}
	if strings.Contains(fmt.Sprint(body["aggs"]), "cardinality") {
		delete(body, "min_score") // The server's cardinality of keywords counts the documents below it too.
	}
	return body
}

// TestReplay compares the one body in TEST_REQUEST, and logs both responses.
func TestReplay(t *testing.T) {
	request := []byte(os.Getenv("TEST_REQUEST"))
	if len(request) == 0 {
		t.Skip("TEST_REQUEST is not set")
	}
	eachCorpus(t, allCorpora, func(t *testing.T, c *corpus) {
		body := decodeJSON(t, request).(obj)
		got, err := c.AskOurs(t, request)
		t.Logf("\nours:   %s %v\nserver: %s", encodeJSON(t, got), err, encodeJSON(t, c.AskServer(t, body)[0]))
		c.Compare(t, body)
	})
}
