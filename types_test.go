package shardsmith_test

import (
	"fmt"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func TestFlattenedAndWildcardAreBuiltAndMergedButNotExported(t *testing.T) {
	const docs, config = 70_000, `{"mappings":{"properties":{"labels":{"type":"flattened"},"path":{"type":"wildcard"}}}}`
	ctx, repo := t.Context(), shardsmith.Folder(t.TempDir())
	must(snapshot.Build(ctx, repo, func(yield func(snapshot.Record, error) bool) {
		for i := 0; i < docs && yield(snapshot.Record{Source: fmt.Appendf(nil, `{"labels":{"all":%d,"k%d":["x","y%d"]},"path":"/p%d","n":1}`, i%2, i%7, i%5, i%10)}, nil); i++ {
		}
	}, snapshot.Options{Index: "logs", Target: repository.Native, Config: []byte(config)}))
	ix := closeLater(t, must(shardsmith.Restore(ctx, repo, t.TempDir(), nil)))
	must(ix.Put(ctx, "1", `{"labels":{"k3":"y1"},"added":true}`))
	for range 2 {
		expect.Success(t, ix.Refresh(ctx))
		wantCount(t, ix, "labels.k3:y1", docs/35+1)
		wantCount(t, ix, "labels.k3:?1", docs/35+1)
		wantCount(t, ix, "labels.all:1* AND path:*p3", docs/10)
		response := must(ix.Search(ctx, []byte(`{"size":0,"query":{"term":{"path":"/p1"}},"aggs":{"a":{"value_count":{"field":"labels.k3"}}}}`)))
		if got := string(must(response.Aggregations.MarshalJSON())); got != `{"a":{"value":2000}}` {
			t.Error(got)
		}
		expect.Success(t, ix.ForceMerge(ctx, 1))
	}
	path := t.TempDir()
	expect.Error(t, errorOf(ix.Export(ctx, shardsmith.Folder(path), nil)), "the type flattened is not supported", "the type wildcard is not supported")
	if files := filesIn(path); len(files) > 0 {
		t.Errorf("the export has written %v", files)
	}
}
