package model_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/model"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

const clients = 4

// underStress gives a test indices of several kinds, which refresh, commit and merge all the while.
func underStress(t *testing.T, test func(t *testing.T, ix *shardsmith.Index, seed uint64)) {
	seeds := uint64(4)
	if oracle.Full() {
		seeds = 120
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			options := &shardsmith.Options{
				Config: config, Shards: 1 + int(seed/2%2), Async: seed%4 == 1, BufferBytes: []int{0, 20_000, 1}[seed%3],
				RefreshInterval: time.Millisecond, CommitInterval: 10 * time.Millisecond, MergePolicy: merge.Tiered{SegmentsPerTier: 3},
			}
			open := shardsmith.InMemory
			if seed%2 == 1 {
				open = func(o *shardsmith.Options) (*shardsmith.Index, error) { return shardsmith.Open(t.TempDir(), o) }
			}
			ix, err := open(options)
			must(t, err)
			var done atomic.Bool
			var chores sync.WaitGroup
			defer func() {
				done.Store(true)
				chores.Wait()
				must(t, errors.Join(ix.Stats().MergeError, ix.Close()))
			}()
			chores.Go(func() {
				for !done.Load() {
					if err := errors.Join(ix.Refresh(ctx), ix.Commit(ctx), ix.ForceMerge(ctx, 2)); err != nil {
						t.Error(err)
						return
					}
					time.Sleep(3 * time.Millisecond)
				}
			})
			test(t, ix, seed)
		})
	}
}

// together runs the clients as subtests, so that each may fail.
func together(t *testing.T, client func(t *testing.T, number int)) {
	var all sync.WaitGroup
	for number := range clients {
		all.Go(func() { t.Run(fmt.Sprint("client-", number), func(t *testing.T) { client(t, number) }) })
	}
	all.Wait()
}

// get is the input of an operation that reads an id. Any other is an index.Action.
type get string

func idOf(op porcupine.Operation) string {
	if a, writes := op.Input.(index.Action); writes {
		return a.ID
	}
	return string(op.Input.(get))
}

// register is the model of one id. Other ids take sequence numbers too, so its own need only rise.
func register(id string) porcupine.Model {
	describe := func(state any) string {
		s := state.(*model.Shard)
		version, known := s.Version(id)
		return fmt.Sprint(describeDocument(s.Docs[id]), version, known, s.Last)
	}
	return porcupine.Model{
		Init:  func() any { return model.NewShard() },
		Equal: func(a, b any) bool { return describe(a) == describe(b) },
		Step: func(state, input, output any) (bool, any) {
			before := state.(*model.Shard)
			a, writes := input.(index.Action)
			if !writes {
				return describeDocument(before.Docs[id]) == describeDocument(output.(index.Document)), before
			}
			got, after := output.(index.Result), before.Clone()
			if a.Verb == index.Update && errors.Is(got.Err, index.ErrConflict) {
				// Another write may have overtaken it, also a delete.
				return a.If == nil || *a.If != before.Docs[id].Revision, before
			}
			after.Last.SeqNo = max(after.Last.SeqNo, got.SeqNo-1)
			return describeResult(after.Write(a)) == describeResult(got), after
		},
	}
}

func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	const ids, turns = 3, 80
	underStress(t, func(t *testing.T, ix *shardsmith.Index, seed uint64) {
		var clock atomic.Int64
		var logs [clients][]porcupine.Operation
		together(t, func(t *testing.T, client int) {
			r, seen := rand.New(rand.NewPCG(seed, uint64(client))), model.NewShard()
			generator := model.Generator{Choose: r.IntN, IDs: ids, Shard: func(string, string) *model.Shard { return seen }}
			for range turns {
				actions := make([]index.Action, 1+r.IntN(2))
				for i := range actions {
					actions[i] = generator.Action()
				}
				call := clock.Add(1)
				results, err := model.Write(ctx, ix, actions, []shardsmith.Option{{}, {}, {}, shardsmith.Refresh()}[r.IntN(4)])
				must(t, err)
				for i, a := range actions {
					logs[client] = append(logs[client], porcupine.Operation{Input: a, Call: call, Output: results[i], Return: clock.Add(1)})
				}
				id, call := model.ID(r.IntN(ids)), clock.Add(1)
				doc, err := ix.Get(ctx, id)
				logs[client] = append(logs[client], porcupine.Operation{Input: get(id), Call: call, Output: doc, Return: clock.Add(1)})
				if !errors.Is(err, index.ErrNotFound) {
					must(t, err)
					seen.Docs[id] = doc
				}
			}
		})
		for n := range ids {
			ops := slices.DeleteFunc(slices.Concat(logs[:]...), func(op porcupine.Operation) bool { return idOf(op) != model.ID(n) })
			if !porcupine.CheckOperations(register(model.ID(n)), ops) {
				t.Errorf("no order explains the history of %q", model.ID(n))
				for _, op := range ops {
					if a, writes := op.Input.(index.Action); writes {
						t.Log(op.Call, op.Return, describeAction(a), "=>", describeResult(op.Output.(index.Result)))
					} else {
						t.Log(op.Call, op.Return, "get =>", describeDocument(op.Output.(index.Document)))
					}
				}
			}
		}
	})
}

func TestSearchesSeeEachDocumentOnceDuringOverwrites(t *testing.T) {
	const ids, turns, source = 12, 40, `{"kids": [{"age": 1}, {"age": 2}]}`
	underStress(t, func(t *testing.T, ix *shardsmith.Index, seed uint64) {
		for n := range ids {
			_, err := ix.Put(ctx, model.ID(n), source, shardsmith.Refresh())
			must(t, err)
		}
		together(t, func(t *testing.T, client int) {
			r, least := rand.New(rand.NewPCG(seed, uint64(client))), map[string]int64{}
			for range turns {
				refresh := r.IntN(4)
				written, err := ix.Put(ctx, model.ID(r.IntN(ids)), source, []shardsmith.Option{shardsmith.Refresh(), shardsmith.WaitForRefresh(), {}, {}}[refresh])
				if must(t, err); refresh < 2 {
					least[written.ID] = written.Version
				}
				reply, found := ask(t, ix, `"aggs": {"kids": {"nested": {"path": "kids"}}}`), map[string]int64{}
				for _, hit := range list(reply, "hits.hits") {
					doc := documentOf(hit)
					if _, twice := found[doc.ID]; twice || doc.Version < least[doc.ID] {
						t.Fatalf("found %s twice, or after its version %d", describeDocument(doc), least[doc.ID])
					}
					found[doc.ID] = doc.Version
				}
				if kids := model.Int(at(reply, "aggregations.kids.doc_count")); len(found) != ids || kids != 2*ids {
					t.Fatalf("found %v, with %d nested documents", found, kids)
				}
				least = found
			}
		})
	})
}

func TestCountersLoseNoIncrement(t *testing.T) {
	const turns = 50
	underStress(t, func(t *testing.T, ix *shardsmith.Index, _ uint64) {
		together(t, func(t *testing.T, _ int) {
			for range turns {
				// An update starts again only because another has succeeded.
				_, err := ix.Update(ctx, "counter", shardsmith.Script{Source: "ctx._source.n++"},
					shardsmith.Upsert(`{"n": 1}`), shardsmith.RetryOnConflict(clients*turns))
				must(t, err)
			}
		})
		doc, err := ix.Get(ctx, "counter")
		if n := model.Int(model.Decode(doc.Source)["n"]); err != nil || n != clients*turns || doc.Version != n {
			t.Errorf("got %s (%v), want %d", describeDocument(doc), err, clients*turns)
		}
	})
}
