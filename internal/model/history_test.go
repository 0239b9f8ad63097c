package model_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/model"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/routing"
)

const config = `{"mappings":` + model.Mappings + `}`

// history is an index and its model, in simulated time.
type history struct {
	generator model.Generator
	path      string // or none, in memory
	options   shardsmith.Options
	ix        *shardsmith.Index
	table     routing.Table
	shards    []*model.Shard

	current, follower view
	pinned            []view
}

// view is something to search, and what it should find.
type view struct {
	searcher interface {
		searcher
		Close() error
	}
	docs []index.Document
}

func TestHistoriesAgreeWithTheModel(t *testing.T) {
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		path := tempDir()
		rapid.SyncTest(t, func(t *rapid.T) {
			h := newHistory(t, path)
			defer h.close(t)
			t.Repeat(map[string]func(*rapid.T){
				"write": h.writeSome, "write again": h.writeSome, "write more": h.writeSome, "write and refresh": h.writeAndRefresh,
				"wait for a refresh": h.waitForRefresh, "refresh": h.refresh, "sleep": h.sleep, "commit": h.commit,
				"force a merge": h.forceMerge, "reopen": h.reopen, "pin": h.pin, "search": h.search,
			})
			h.search(t)
			h.refresh(t)
			h.checkScores(t)
		})
	})
}

func newHistory(t *rapid.T, path string) *history {
	pick, h := choose(t), new(history)
	h.options = shardsmith.Options{
		Config: config, Shards: []int{1, 1, 3}[pick(3)], Async: pick(4) > 0,
		BufferBytes: []int{0, 1, 20_000}[pick(3)], TranslogBytes: []int64{0, 0, 2000}[pick(3)],
		MergePolicy: merge.Tiered{SegmentsPerTier: []int{0, 2, 3}[pick(3)]},
	}
	var err error
	h.table, err = routing.NewTable(h.options.Shards, 0, 0)
	must(t, err)
	for range h.options.Shards {
		h.shards = append(h.shards, model.NewShard())
	}
	h.generator = model.Generator{IDs: []int{3, 10, 30}[pick(3)], Routings: [][]string{{""}, {"", "", "a", "b"}}[pick(2)], Shard: h.shard}
	if oracle.Full() && pick(20) == 1 {
		h.generator.IDs = 400 // and batches that a shard takes in several parts
	}
	if pick(2) == 0 {
		h.ix, err = shardsmith.InMemory(&h.options)
	} else {
		h.path = path
		h.ix, err = shardsmith.Open(path, &h.options)
	}
	must(t, err)
	h.current.searcher = h.ix
	return h
}

func (h *history) shard(id, routing string) *model.Shard {
	return h.shards[h.table.Shard([]byte(id), []byte(routing))]
}

func (h *history) views() []view {
	return slices.DeleteFunc(append([]view{h.current, h.follower}, h.pinned...), func(v view) bool { return v.searcher == nil })
}

func (h *history) close(t *rapid.T) {
	for _, v := range h.views() {
		if err := v.searcher.Close(); err != nil {
			t.Error(err)
		}
	}
}

func (h *history) write(t *rapid.T, refresh shardsmith.Option) ([]index.Action, []index.Result) {
	h.generator.Choose = choose(t)
	actions := make([]index.Action, []int{1, 1, 2, 7, max(25, 3*h.generator.IDs)}[h.generator.Choose(5)])
	want := make([]index.Result, len(actions))
	for i := range actions {
		actions[i] = h.generator.Action()
		want[i] = h.shard(actions[i].ID, actions[i].Routing).Write(actions[i])
		t.Log(describeAction(actions[i]))
	}
	got, err := model.Write(ctx, h.ix, actions, refresh)
	must(t, err)
	checkResults(t, actions, got, want)
	for _, a := range actions {
		h.checkGet(t, h.ix, a.ID, a.Routing)
	}
	return actions, got
}

func (h *history) checkGet(t *rapid.T, ix *shardsmith.Index, id, routing string) {
	var option shardsmith.Option
	if routing != "" {
		option = shardsmith.Routing(routing)
	}
	doc, err := ix.Get(ctx, id, option)
	checkGet(t, h.shard(id, routing), id, doc, err)
}

func (h *history) checkGets(t *rapid.T, ix *shardsmith.Index) {
	for n := range h.generator.IDs {
		for _, routing := range h.generator.Routings {
			h.checkGet(t, ix, model.ID(n), routing)
		}
	}
}

func (h *history) writeSome(t *rapid.T) { h.write(t, shardsmith.Option{}) }

func (h *history) writeAndRefresh(t *rapid.T) { h.writeAndShow(t, shardsmith.Refresh()) }

func (h *history) waitForRefresh(t *rapid.T) { h.writeAndShow(t, shardsmith.WaitForRefresh()) }

// writeAndShow checks that searches see each shard that has been written to. Others may lag, so it then refreshes them.
func (h *history) writeAndShow(t *rapid.T, refresh shardsmith.Option) {
	actions, results := h.write(t, refresh)
	found := map[*model.Shard][]string{}
	for _, hit := range list(ask(t, h.ix, `"sort": "_doc"`), "hits.hits") {
		doc := documentOf(hit)
		found[h.shard(doc.ID, doc.Routing)] = append(found[h.shard(doc.ID, doc.Routing)], describeDocument(doc))
	}
	for i, a := range actions {
		if results[i].Outcome == index.Failed || results[i].Outcome == index.Unchanged {
			continue
		}
		// Merges keep documents in the order of their writing.
		var want []string
		shard := h.shard(a.ID, a.Routing)
		for _, doc := range slices.SortedFunc(maps.Values(shard.Docs), func(a, b index.Document) int { return cmp.Compare(a.SeqNo, b.SeqNo) }) {
			want = append(want, describeDocument(doc))
		}
		if !slices.Equal(found[shard], want) {
			t.Fatalf("after %s\n got %v\nwant %v", describeAction(a), found[shard], want)
		}
	}
	must(t, h.ix.Refresh(ctx))
	h.current.docs = documents(h.shards...)
}

func (h *history) refresh(t *rapid.T) {
	must(t, h.ix.Refresh(ctx))
	h.checkShown(t)
}

func (h *history) checkShown(t *rapid.T) {
	h.current.docs = documents(h.shards...)
	checkSearches(t, "the index", h.ix, h.current.docs)
	if stats := h.ix.Stats(); stats.Documents != len(h.current.docs) || stats.MergeError != nil {
		t.Fatalf("got %+v, want %d documents", stats, len(h.current.docs))
	}
}

// sleep lets a refresh and a commit happen by themselves, and perhaps deletes be forgotten.
func (h *history) sleep(t *rapid.T) {
	pause := []time.Duration{1100 * time.Millisecond, 5100 * time.Millisecond, 35 * time.Second, 61 * time.Second}[choose(t)(4)]
	time.Sleep(pause)
	synctest.Wait()
	if h.checkShown(t); pause > 5*time.Second {
		h.checkCommitted(t)
	}
}

func (h *history) commit(t *rapid.T) {
	must(t, h.ix.Commit(ctx))
	h.checkCommitted(t)
}

func (h *history) checkCommitted(t *rapid.T) {
	if h.path == "" {
		return
	}
	follower, isOpen := h.follower.searcher.(*shardsmith.Index)
	if isOpen {
		must(t, follower.Refresh(ctx))
	} else {
		var err error
		follower, err = shardsmith.Open(h.path, &shardsmith.Options{ReadOnly: true, RefreshInterval: -1})
		must(t, err)
	}
	h.follower = view{follower, documents(h.shards...)}
	checkSearches(t, "the read-only index", follower, h.follower.docs)
	h.checkGets(t, follower)
}

func (h *history) forceMerge(t *rapid.T) {
	segments := choose(t)(3)
	if segments == 0 {
		must(t, h.ix.ReclaimDeleted(ctx))
	} else {
		must(t, h.ix.ForceMerge(ctx, segments))
	}
	h.checkShown(t)
	for _, stats := range h.ix.Stats().Shards {
		if segments > 0 && stats.Segments > segments || segments < 2 && stats.Deleted > 0 {
			t.Fatalf("a merge down to %d has left %+v", segments, stats)
		}
	}
}

func (h *history) reopen(t *rapid.T) {
	if h.path == "" {
		t.Skip("in memory")
	}
	must(t, h.ix.Close())
	ix, err := shardsmith.Open(h.path, &h.options)
	must(t, err)
	h.ix, h.current.searcher = ix, ix
	h.checkShown(t)
}

func (h *history) pin(t *rapid.T) {
	reader, err := h.ix.Reader(ctx)
	must(t, err)
	if h.pinned = append(h.pinned, view{reader, h.current.docs}); len(h.pinned) > 2 {
		must(t, h.pinned[0].searcher.Close())
		h.pinned = h.pinned[1:]
	}
}

// search checks that nothing has changed that was not refreshed.
func (h *history) search(t *rapid.T) {
	for i, v := range h.views() {
		checkSearches(t, fmt.Sprintf("view %d, a %T", i, v.searcher), v.searcher, v.docs)
	}
	h.checkGets(t, h.ix)
}

// checkScores shows that a forced merge leaves no trace of the history in the statistics.
func (h *history) checkScores(t *rapid.T) {
	must(t, h.ix.ForceMerge(ctx, 1))
	fresh, err := shardsmith.InMemory(&shardsmith.Options{Config: config, Shards: h.options.Shards})
	must(t, err)
	h.pinned = append(h.pinned, view{searcher: fresh})
	var puts []index.Action
	for _, doc := range h.current.docs {
		puts = append(puts, index.Action{ID: doc.ID, Routing: doc.Routing, Source: doc.Source})
	}
	_, err = model.Write(ctx, fresh, puts, shardsmith.Refresh())
	must(t, err)
	scores := func(s searcher) map[string]any {
		byID := map[string]any{}
		for _, hit := range list(ask(t, s, `"query": {"bool": {"should": [{"match": {"text": "red blue"}}, {"match_phrase": {"text": "grey grey"}},
			{"term": {"tag": "green"}}, {"match": {"o.s1": "red"}}, {"nested": {"path": "kids", "query": {"term": {"kids.tag": "blue"}}}}]}}`), "hits.hits") {
			byID[fmt.Sprint(at(hit, "_id"), "@", at(hit, "_routing"))] = at(hit, "_score")
		}
		return byID
	}
	if got, want := scores(h.ix), scores(fresh); !maps.Equal(got, want) {
		t.Fatalf("the scores are %v, and in a fresh index %v", got, want)
	}
}

func TestAHitShowsTheVersionZero(t *testing.T) {
	ix, err := shardsmith.InMemory(nil)
	must(t, err)
	defer func() { must(t, ix.Close()) }()
	_, err = ix.Put(ctx, "1", "{}", shardsmith.ExternalVersion(0), shardsmith.Refresh())
	must(t, err)
	if hit := list(ask(t, ix, `"from": 0`), "hits.hits")[0]; fmt.Sprint(at(hit, "_version")) != "0" {
		t.Errorf("got %v", hit)
	}
}
