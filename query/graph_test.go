package query_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
)

func TestSynonymsOfSeveralWords(t *testing.T) {
	index := searchtest.Build(t, searchtest.Of(`{
		"settings": {"analysis": {
			"filter": {"s": {"type": "synonym_graph", "synonyms": ["ny, new york"]}},
			"analyzer": {"default_search": {"tokenizer": "standard", "filter": ["s"]}}}},
		"mappings": {"properties": {"a": {"type": "text"}}}}`,
		`{"a": "in new york city"}`, `{"a": "in ny city"}`, `{"a": "york is new"}`, `{"a": "in big ny"}`, `{"a": "in new yorkshire"}`,
	), searchtest.Options{Segments: 2})
	for _, c := range []struct {
		query query.Query
		want  []int
	}{
		{query.Match{Field: "a", Text: "ny"}, []int{0, 1, 3}},
		{query.Match{Field: "a", Text: "ny", NoSynonymPhrases: true}, []int{0, 1, 2, 3}},
		{query.Match{Field: "a", Text: "new york city", MinimumShouldMatch: "2"}, []int{0, 1}},
		{query.MatchPhrase{Field: "a", Text: "in ny city"}, []int{0, 1}},
		{query.MatchPhrase{Field: "a", Text: "in new york", Slop: 1}, []int{0, 1, 3}},
		{query.MatchPhrasePrefix{Field: "a", Text: "in ny"}, []int{0, 1, 4}},
		{query.MatchBoolPrefix{Field: "a", Text: "ny ci", Operator: query.And}, []int{0, 1}},
		{query.QueryString{Text: `"ny city"`}, []int{0, 1}},
	} {
		if shape, docs, err := runOn(index, c.query); err != nil || !slices.Equal(docs, c.want) {
			t.Errorf("%+v is %s and finds %v (error %v), want %v", c.query, shape, docs, err, c.want)
		}
	}
	_, _, err := runOn(index, query.MatchPhrase{Field: "a", Text: strings.Repeat("ny ", 60), Slop: 1})
	expect.Error(t, err, "clauses")
}

func TestSynonymsOfSeveralWordsAreSoughtInSubfields(t *testing.T) {
	index := searchtest.Build(t, searchtest.Of(`{
		"settings": {"analysis": {
			"filter": {"s": {"type": "synonym_graph", "synonyms": ["nyc, new york city"]}},
			"analyzer": {"s": {"tokenizer": "standard", "filter": ["s"]}}}},
		"mappings": {"properties": {
			"a": {"type": "text", "analyzer": "standard", "search_analyzer": "s", "index_phrases": true, "index_prefixes": {}},
			"b": {"type": "search_as_you_type", "analyzer": "standard", "search_analyzer": "s"}}}}`,
		`{"a": "in new york city", "b": "in new york city"}`, `{"a": "nyc city", "b": "nyc"}`, `{"a": "new york cider", "b": "york city"}`,
	), searchtest.Options{})
	for field, want := range map[string]string{"a": `a._index_phrase:"new york york city"`, "b": "b._3gram:new york city"} {
		shape, docs, err := runOn(index, query.Match{Field: field, Text: "nyc"})
		if err != nil || !strings.Contains(shape, want) || !slices.Equal(docs, []int{0, 1}) {
			t.Errorf("%s finds %v (error %v), want %s", shape, docs, err, want)
		}
	}
	// The first term that starts with "ci" is another, but the subfield knows no expansions.
	shape, docs, err := runOn(index, query.MatchPhrasePrefix{Field: "a", Text: "nyc ci", MaxExpansions: 1})
	if err != nil || !slices.Equal(docs, []int{1}) {
		t.Errorf("%s finds %v (error %v), want 1", shape, docs, err)
	}
}
