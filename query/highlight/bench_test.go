package highlight_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

// BenchmarkHighlight prepares a request and highlights ten hits: passages of the shared text, or else synthetic ones.
func BenchmarkHighlight(b *testing.B) {
	corpus := searchtest.Synthetic{Docs: 1000, Fields: []string{"body"}}.Corpus()
	if os.Getenv("SHARED_DATA") != "" {
		corpus = searchtest.Shared(b, "text", 1000)
	}
	var hits [][]string
	for _, source := range corpus.Docs {
		var doc struct{ Text, Body string }
		if err := json.Unmarshal(source, &doc); err != nil {
			b.Fatal(err)
		}
		hits = append(hits, []string{doc.Text + doc.Body})
	}
	const terms = `{"match": {"text": "river and city"}}`
	for _, c := range []struct{ name, search, options string }{
		{"terms", terms, ``},
		{"whole", terms, `"number_of_fragments": 0`},
		{"plain", terms, `"type": "plain"`},
		{"phrase", `{"match_phrase": {"text": "of the"}}`, ``},
		{"slop", `{"match_phrase": {"text": {"query": "the of and", "slop": 5}}}`, ``},
		{"prefix", `{"prefix": {"text": "an"}}`, ``},
		{"fuzzy", `{"fuzzy": {"text": "than"}}`, ``},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for page := 0; b.Loop(); page = (page + 10) % len(hits) {
				h, err := prepare(fixture(b), c.search, `{"fields": {"text": {`+c.options+`}}}`)
				if err != nil {
					b.Fatal(err)
				}
				for _, values := range hits[page:][:10] {
					h.Highlight(func(string) []string { return values })
				}
			}
		})
	}
}
