package search_test

import (
	"context"
	"errors"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

func TestACountIsTheNumberOfHits(t *testing.T) {
	layOut := func(opts searchtest.Options) *search.Index {
		return indexOf("i", searchtest.Build(t, searchtest.Synthetic{Docs: 300}.Corpus(), opts))
	}
	plain := layOut(searchtest.Options{Segments: 3})
	indices := map[string]*search.Index{
		"plain": plain, "nested": synthetic(t, 1), "shards": synthetic(t, 3),
		"deleted": layOut(searchtest.Options{Segments: 3, Deleted: func(doc int) bool { return doc%7 == 0 }}),
		"scoped":  scoped(t, plain, search.Scope{Filter: query.Term{Field: "color", Value: "red"}}),
	}
	for text, matches := range map[string]bool{
		`{"match_all":{}}`: true, `{"term":{"body":"the"}}`: true, `{"term":{"color":"red"}}`: true, `{"match":{"body":"the of"}}`: true,
		`{"range":{"time":{"lt":"now-1d"}}}`: true, `{"range":{"time":{"gt":"now+1d"}}}`: false,
		`{"term":{"body":"?"}}`: false, `{"term":{"unmapped":1}}`: false,
	} {
		r := parse(t, `{"size":300,"query":`+text+`}`)
		for name, ix := range indices {
			got, err := ix.Count(t.Context(), r.Query)
			if want := len(run(t, ix, r).Hits.Hits); err != nil || got != want || got > 0 != matches {
				t.Errorf("%s in %s: got %d and %v, want %d", text, name, got, err, want)
			}
		}
	}
}

func TestACountFailsAsASearchDoes(t *testing.T) {
	ix, term := indexOf("i", searchtest.Build(t, searchtest.Of(`{}`, `{"t":"a","n":1}`), searchtest.Options{})), query.Term{Field: "t", Value: "a"}
	if _, err := ix.Count(t.Context(), query.Term{Field: "n", Value: "one"}); !errors.As(err, new(*search.Error)) {
		t.Errorf("a wrong value gives %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, q := range []query.Query{term, nil} {
		if _, err := ix.Count(ended, q); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled count of %v gives %v", q, err)
		}
	}
	_, err := ix.Count(t.Context(), term)
	expect.Success(t, err)
	ix.Retire()
	if _, err := ix.Count(t.Context(), term); !errors.Is(err, search.ErrClosed) {
		t.Errorf("a retired index gives %v", err)
	}
}
