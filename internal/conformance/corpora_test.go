//go:build servers

package conformance

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot"
)

// sample returns n, or -1 for everything in a full run.
func sample(n int) int {
	if oracle.Full() {
		return -1
	}
	return n
}

func TestCorpora(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name            string
		sample          int
		queries, syntax string // a file of queries on the field "text", and the kind of query that reads them
	}{
		{"text", 5000, "queries.ndjson", "query_string"},
		{"logs", 12000, "", ""},
		{"places", 10000, "", ""},
		{"multilingual", 3000, "", ""},
		{"relevance", 1400, "relevance.queries.ndjson", "multi_match"},
		{"movies", 2000, "", ""},
		{"nested", 100, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			run(t, func(t trial) {
				if c.name == "relevance" && !t.hasModule("analysis-common") {
					t.Skip("the server lacks the english analyzer")
				}
				docs := corpus(t.T, c.name, sample(c.sample))
				p := t.pair(t.build(docs, snapshot.Options{Config: oracle.CorpusConfig(t, c.name)}), 0, docs)
				if c.queries != "" {
					p.searches = sharedSearches(t.T, c.queries, c.syntax)
				}
				p.compare()
			})
		})
	}
}

func sharedSearches(t *testing.T, file, syntax string) (searches []object) {
	lines, err := os.ReadFile(oracle.Shared(t, "corpora/"+file))
	if err != nil {
		t.Fatal(err)
	}
	queries := bytes.Split(bytes.TrimSpace(lines), []byte("\n"))
	if !oracle.Full() {
		queries = spread(queries, 100)
	}
	for _, line := range queries {
		var q struct{ Query string }
		if err := json.Unmarshal(line, &q); err != nil {
			t.Fatal(err)
		}
		searches = append(searches, ranked(object{syntax: object{"query": q.Query, "fields": []string{"text"}}})...)
	}
	return searches
}

// No field of these corpora has to widen, so the inferred mapping is also the server's own.
func TestCorporaWithoutConfig(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"movies": 1000, "nested": 50} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t trial) {
				docs := corpus(t.T, name, sample(size))
				p := t.check(docs, snapshot.Options{})
				dynamic := t.create([]byte(`{}`))
				t.load(dynamic, docs)
				if diff := diffJSON(p.reworded, t.mapping(dynamic)); diff != "" {
					t.Errorf("the server would have mapped otherwise, at %s", diff)
				}
			})
		})
	}
}

func TestCSV(t *testing.T) {
	run(t, func(t trial) {
		reader, err := input.Open(t.Context(), []string{oracle.Shared(t, "corpora/places-sample.csv")}, input.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = reader.Close() }()
		var docs []document
		for record, err := range reader.Records(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			docs = append(docs, fromRecord(record))
		}
		if len(docs) != 2000 {
			t.Fatalf("read %d rows, want 2000", len(docs))
		}
		t.check(docs, snapshot.Options{})
		t.check(docs, snapshot.Options{Config: oracle.CorpusConfig(t, "places")})
	})
}
