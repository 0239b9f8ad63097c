package search_test

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/search"
)

func TestACacheFillsAndChangesNoAnswer(t *testing.T) {
	const body = `{"query":{"bool":{"must":{"match":{"title":"the"}},"filter":{"wildcard":{"user":"*1*"}}}},"track_total_hits":true}`
	ix := indexOf("cached", searchtest.Synthetic{Docs: 12_000, Fields: []string{"title", "user"}}.Index(t))
	want, err := answer(t.Context(), body, ix)
	expect.Success(t, err)
	ix.Cache = search.NewFilterCache(1 << 20)
	for use := range 4 {
		if got, err := answer(t.Context(), body, ix); err != nil || got != want {
			t.Fatalf("use %d gives %s and %v, want %s", use, got, err, want)
		}
	}
	if entries, _ := ix.Cache.Size(); entries != 1 {
		t.Errorf("the cache has %d entries, want 1", entries)
	}
}
