package shardsmith_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
)

// TestSkippingMissesNoHitUnderAnySimilarity compares the best few hits with the start of all.
func TestSkippingMissesNoHitUnderAnySimilarity(t *testing.T) {
	for _, similarity := range []string{`"BM25","b":0`, `"BM25","b":1,"k1":0.2`, `"BM25","k1":9`, `"BM25","k1":0`, `"boolean"`} {
		ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 1))
		ix := openAt(t, "", &options{Config: `{"settings":{"similarity.default":{"type":` + similarity + `}}}`})
		var batch shardsmith.Batch
		for n := range 2000 {
			batch.Put(fmt.Sprint(n), fmt.Sprintf(`{"t":%q}`, strings.Repeat("a b ", rng.IntN(9))+strings.Repeat("c ", rng.IntN(1<<rng.IntN(8)))))
		}
		must(ix.Bulk(ctx, &batch, shardsmith.Refresh()))
		for _, query := range []string{`{"match":{"t":"a"}}`, `{"match":{"t":"a c"}}`, `{"match_phrase":{"t":"a b"}}`} {
			best := func(size int) (hits []string) {
				found := must(shardsmith.Search[shardsmith.JSON](ctx, ix, shardsmith.JSON(fmt.Sprintf(`{"query":%s,"size":%d,"track_total_hits":false}`, query, size))))
				for _, hit := range found.Hits[:5] {
					hits = append(hits, fmt.Sprint(hit.ID, " ", hit.Score))
				}
				return hits
			}
			if got, want := fmt.Sprint(best(5)), fmt.Sprint(best(2000)); got != want {
				t.Errorf("%s, %s: got %s, want %s", similarity, query, got, want)
			}
		}
	}
}

func TestASimilarityThatOnlyServersHaveIsRefusedWhenItWouldScore(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", &options{Config: `{"settings":{"similarity.default.type":"LMDirichlet"}}`})
	must(ix.Put(ctx, "1", `{"t":"a"}`, shardsmith.Refresh()))
	expect.Error(t, errorOf(ix.Search(ctx, "t:a")), "[t]", "[LMDirichlet]")
	wantCount(t, ix, shardsmith.JSON(`{"query":{"bool":{"filter":{"match":{"t":"a"}}}}}`), 1)
}

func TestAnExportNeedsTheWholeSourceForOffsets(t *testing.T) {
	ix := openAt(t, "", &options{Config: `{"mappings":{"_source":{"excludes":"t"},"properties":{"t":{"type":"text","index_options":"offsets"}}}}`})
	expect.Error(t, errorOf(ix.Export(t.Context(), shardsmith.Folder(t.TempDir()), nil)), `offsets in the field "t"`, "excludes")
}
