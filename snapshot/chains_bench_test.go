package snapshot_test

import (
	"fmt"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

// BenchmarkBuildWithFilters indexes one field of some Wikipedia passages.
func BenchmarkBuildWithFilters(b *testing.B) {
	for _, c := range [][2]string{
		{"edge_ngram", `{"type": "edge_ngram", "min_gram": 2, "max_gram": 10}`},
		{"shingle", `{"type": "shingle"}`},
		{"synonym", `{"type": "synonym", "synonyms": ["united states, usa", "big, large", "first, 1st", "city, town", "film, movie"]}`},
	} {
		b.Run(c[0], func(b *testing.B) {
			benchmarkBuild(b, oracle.Corpus(b, "text", 20_000), fmt.Appendf(nil, `{"settings": {"number_of_shards": 1, "analysis": {
				"filter": {"own": %s}, "analyzer": {"default": {"tokenizer": "standard", "filter": ["lowercase", "own"]}}}},
				"mappings": {"dynamic": false, "properties": {"text": {"type": "text"}}}}`, c[1]))
		})
	}
}
