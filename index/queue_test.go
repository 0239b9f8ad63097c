package index_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query/search"
)

// A sort remembers where a segment's deleted values end, which must not show in earlier readers or in slices.
func TestSortsOfAQueueThatDrainsFromBothEnds(t *testing.T) {
	const docs, config = 3000, `{"mappings":{"properties":{"n":{"type":"long"}}}}`
	parsed, err := mapping.ParseConfig([]byte(config), mapping.Options{})
	expect.Success(t, err)
	for seed := range uint64(4) {
		r, shard := rand.New(rand.NewPCG(seed, 0)), index.InMemory(index.Options{Mappings: newVolatileMapping(config)})
		write := func(actions ...index.Action) {
			expect.Success(t, shard.Write(t.Context(), actions, make([]index.Result, len(actions))))
			expect.Success(t, shard.Refresh(t.Context()))
		}
		values, load := map[int]int{}, []index.Action{}
		for id := range docs {
			source := `{}`
			if values[id] = 1 << 30; seed%2 == 0 || id%100 > 0 { // sorted as the highest if it is missing
				values[id] = r.IntN(docs)
				source = fmt.Sprintf(`{"n":%d}`, values[id])
			}
			load = append(load, index.Action{ID: strconv.Itoa(id), Source: []byte(source)})
		}
		write(load...)
		type point struct {
			*search.Index
			values map[int]int
		}
		var points []point
		first := func(p point, sign int, sort string, ix *search.Index) (ids []int) {
			request, err := search.Parse([]byte(`{"size":2,"track_total_hits":false,"sort":{"n":` + sort + `}}`))
			expect.Success(t, err)
			response, err := ix.Search(t.Context(), request)
			expect.Success(t, err)
			for _, hit := range response.Hits.Hits {
				id, _ := strconv.Atoi(hit.ID)
				ids = append(ids, id)
			}
			if ix == p.Index {
				want := slices.SortedFunc(maps.Keys(p.values), func(a, b int) int { return cmp.Or(sign*(p.values[a]-p.values[b]), a-b) })[:2]
				if !slices.Equal(ids, want) {
					t.Fatalf("seed %d, %s of %d documents: got %v, want %v", seed, sort, len(p.values), ids, want)
				}
			}
			return ids
		}
		for range 60 {
			reader, err := shard.Reader()
			expect.Success(t, err)
			t.Cleanup(reader.Close)
			now := point{&search.Index{Name: "queue", Config: parsed, Shards: [][]search.View{reader.Views()}}, maps.Clone(values)}
			points = append(points, now)
			sign, sort := 1, `{"order":"asc","missing":"_last"}`
			if r.IntN(2) == 0 {
				sign, sort = -1, `{"order":"desc","missing":"_first"}`
			}
			slice, err := now.Within(t.Context(), search.Scope{Slice: &search.Slice{ID: 0, Max: 4}})
			expect.Success(t, err)
			first(now, sign, sort, slice)
			for _, id := range first(now, sign, sort, now.Index) {
				delete(values, id)
				write(index.Action{Verb: index.Delete, ID: strconv.Itoa(id)})
			}
			earlier := points[r.IntN(len(points))]
			first(earlier, sign, sort, earlier.Index)
		}
		expect.Success(t, shard.Close())
	}
}
