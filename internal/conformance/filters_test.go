//go:build servers

package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/snapshot"
)

// Tokens share positions and repeat at them, and in some documents their offsets go backwards.
func TestTokenFilters(t *testing.T) {
	const config = `{"settings": {"number_of_replicas": 0, "max_ngram_diff": 2, "max_shingle_diff": 4, "analysis": {
		"filter": {
			"grams": {"type": "ngram", "min_gram": 2, "max_gram": 4},
			"shingles": {"type": "shingle", "max_shingle_size": 5},
			"synonyms": {"type": "synonym", "synonyms": ["ny, new york", "wifi => wi-fi, radio"]},
			"paths": {"type": "synonym_graph", "synonyms": ["ny, new york, big apple"]},
			"parts": {"type": "word_delimiter", "catenate_words": true, "preserve_original": true}},
		"analyzer": {
			"grams": {"tokenizer": "standard", "filter": ["stop", "grams"]},
			"shingles": {"tokenizer": "standard", "filter": ["stop", "shingles"]},
			"synonyms": {"tokenizer": "standard", "filter": ["synonyms", "keyword_repeat", "porter_stem"]},
			"paths": {"tokenizer": "standard", "filter": ["paths", "stop", "flatten_graph"]},
			"hashes": {"tokenizer": "standard", "filter": ["min_hash", "limit"]},
			"parts": {"tokenizer": "whitespace", "filter": ["synonyms", "parts"]}}}},
	"mappings": {"properties": {
		"parts": {"type": "text", "analyzer": "parts"},
		"text": {"type": "text", "analyzer": "grams", "fields": {
			"shingles": {"type": "text", "analyzer": "shingles"}, "synonyms": {"type": "text", "analyzer": "synonyms"},
			"paths": {"type": "text", "analyzer": "paths"}, "hashes": {"type": "text", "analyzer": "hashes"},
			"print": {"type": "text", "analyzer": "fingerprint"}}}}}}`
	r, words := newRand(8), strings.Fields("ny new york the a wifi wi-fi banana dogs café 𐐨𐐨𐐨 PowerShot5")
	text := func(most int) string {
		return strings.Join(repeat(r.IntN(most), func() string { return words[r.IntN(len(words))] }), " ")
	}
	var docs []document
	for n := range 300 {
		docs = append(docs, newDocument(someID(n), fmt.Sprintf(`{"text":[%q,%q],"parts":%q}`, text(20), text(4), text(4))))
	}
	run(t, func(t trial) {
		if t.server.Product == "elasticsearch" {
			t.Skip("its test distribution lacks these filters")
		}
		t.checkOdd(docs, snapshot.Options{Config: []byte(config)})
	})
}
