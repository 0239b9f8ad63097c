package snapshot

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/expect"
)

// testIndex is a live index that keeps its mapping in memory.
type testIndex struct {
	Shards  []*engine.Shard
	config  *mapping.Config
	mapping atomic.Pointer[mapping.Mapping]
}

func (x *testIndex) Current() *mapping.Mapping { return x.mapping.Load() }

func (x *testIndex) CompareAndSwap(_ context.Context, old, next *mapping.Mapping) error {
	x.mapping.CompareAndSwap(old, next)
	return nil
}

type noMerges struct{}

func (noMerges) Next([]merge.Segment) []int { return nil }

// openIndex opens the shards in dirs or, if there are none, empty ones in memory.
func openIndex(t testing.TB, opts Options, dirs ...engine.Dir) *testIndex {
	t.Helper()
	config, err := opts.ParseConfig()
	expect.Success(t, err)
	x := &testIndex{config: config}
	x.mapping.Store(config.Mapping)
	shardOpts := engine.Options{Mappings: x, Settings: engine.Settings{MergePolicy: noMerges{}, RefreshInterval: -1}}
	for i := range config.Routing.Shards() {
		var shard *engine.Shard
		if dirs == nil {
			shard = engine.InMemory(shardOpts)
		} else {
			shard, err = engine.Open(t.Context(), dirs[i], shardOpts)
			expect.Success(t, err)
		}
		x.Shards = append(x.Shards, shard)
	}
	t.Cleanup(func() { expect.Success(t, closeAll(x.Shards)) })
	return x
}

// live holds the index as it is now, until the test ends.
func (x *testIndex) live(t testing.TB, name string) Live {
	live := Live{Name: name, Config: new(*x.config)}
	for _, shard := range x.Shards {
		reader, err := shard.Latest(t.Context())
		expect.Success(t, err)
		t.Cleanup(reader.Close)
		live.Readers = append(live.Readers, reader)
	}
	live.Config.Mapping = x.Current()
	return live
}

func (x *testIndex) shardOf(id string) *engine.Shard {
	return x.Shards[x.config.Routing.Shard([]byte(id), nil)]
}

func (x *testIndex) try(a engine.Action) (engine.Result, error) {
	var results [1]engine.Result
	err := x.shardOf(a.ID).Write(context.Background(), []engine.Action{a}, results[:])
	return results[0], errors.Join(err, results[0].Err)
}

func (x *testIndex) write(t testing.TB, a engine.Action) engine.Result {
	t.Helper()
	result, err := x.try(a)
	expect.Success(t, err)
	return result
}

const (
	testIDs    = 60
	nestedBody = `{"mappings":{"properties":{"kids":{"type":"nested"},"short":{"type":"keyword","ignore_above":2}}}}`
)

// churn puts and deletes documents, in a segment of their own and under a primary term.
func (x *testIndex) churn(t testing.TB, term int64) {
	t.Helper()
	random := rand.New(rand.NewPCG(uint64(term), 0))
	for _, shard := range x.Shards {
		expect.Success(t, shard.Promote(t.Context(), term))
	}
	for range testIDs {
		n := random.IntN(testIDs)
		a := engine.Action{ID: fmt.Sprint(n), Verb: engine.Delete}
		if random.IntN(4) > 0 {
			kids := []string{``, `{"a":1}`, `{"a":2},{"a":3}`}[n%3]
			a.Verb, a.Source = engine.Put, fmt.Appendf(nil, `{"term%d":"word %d","short":"%[2]d0","kids":[%s]}`, term, n, kids)
		}
		x.write(t, a)
	}
	for _, shard := range x.Shards {
		expect.Success(t, shard.Refresh(t.Context()))
	}
}

// documents returns every document that churn may have written, with its metadata.
func (x *testIndex) documents(t testing.TB) map[string]engine.Document {
	t.Helper()
	docs := map[string]engine.Document{}
	for n := range testIDs {
		if doc, err := x.shardOf(fmt.Sprint(n)).Get(fmt.Sprint(n)); !errors.Is(err, engine.ErrNotFound) {
			expect.Success(t, err)
			docs[doc.ID] = doc
		}
	}
	return docs
}
