package shardsmith_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query"
)

func lastError[T any](seq iter.Seq2[T, error]) (last error) {
	for _, last = range seq {
	}
	return last
}

// everyCall returns the errors of all calls that take a context.
func everyCall(ctx context.Context, ix *shardsmith.Index) []error {
	var batch shardsmith.Batch
	batch.Put("1", `{}`)
	_, _, getErr := shardsmith.Get[Book](ctx, ix, "1")
	r, readerErr := ix.Reader(ctx)
	return []error{
		errorOf(ix.Put(ctx, "1", `{}`)), errorOf(ix.Create(ctx, "", `{}`)), errorOf(ix.Update(ctx, "1", `{}`)), errorOf(ix.Delete(ctx, "2")),
		errorOf(ix.Bulk(ctx, &batch)), errorOf(shardsmith.Load(ctx, ix, maps.All(map[string]Book{"3": {}}), shardsmith.Refresh())),
		getErr, errors.Join(readerErr, r.Close()), errorOf(ix.Search(ctx, nil)), errorOf(ix.Count(ctx, nil)),
		errorOf(shardsmith.Search[Book](ctx, ix, nil)), lastError(shardsmith.All[Book](ctx, ix, nil)),
		ix.Refresh(ctx), ix.Commit(ctx), ix.ForceMerge(ctx, 1), ix.ReclaimDeleted(ctx),
	}
}

func TestNilZeroAndClosedValuesGiveErrors(t *testing.T) {
	ctx, open, closed := t.Context(), openAt(t, "", nil), openAt(t, "", nil)
	expect.Success(t, closed.Close())
	for _, ix := range []*shardsmith.Index{nil, {}, closed} {
		for _, err := range append(everyCall(ctx, ix), errorOf(ix.Config())) {
			wantIs(t, err, shardsmith.ErrClosed)
		}
		if expect.Success(t, ix.Close()); ix.Stats().Shards != nil {
			t.Error("there are statistics")
		}
	}
	for _, s := range []shardsmith.Searcher{nil, (*shardsmith.Reader)(nil), &shardsmith.Reader{}} {
		wantIs(t, errorOf(shardsmith.Search[Book](ctx, s, nil)), shardsmith.ErrClosed)
		wantIs(t, lastError(shardsmith.All[Book](ctx, s, nil)), shardsmith.ErrClosed)
	}
	for _, err := range everyCall(nil, open) { //nolint:staticcheck // the misuse under test
		expect.Error(t, err, "context is nil")
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, err := range everyCall(cancelled, open) {
		wantIs(t, err, context.Canceled)
	}
	var batch *shardsmith.Batch
	batch.Put("1", `{}`)
	expect.Error(t, errorOf(open.Bulk(ctx, batch)), "nil")
	expect.Error(t, errorOf(shardsmith.Load[Book](ctx, open, nil)), "nil")
	expect.Error(t, errorOf(open.Search(ctx, (*query.Match)(nil))))
	if html := (shardsmith.Hit[Book]{}).HTML("title"); html != "" {
		t.Errorf("got %q", html)
	}
}

func TestCloseBesideOtherCalls(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, t.TempDir(), &options{Shards: 2, Async: true})
	must(ix.Put(ctx, "1", `{}`))
	var callers, started sync.WaitGroup
	for range 4 {
		started.Add(1)
		callers.Go(func() {
			for round, closed := 0, false; !closed; round++ {
				for _, err := range everyCall(ctx, ix) {
					if closed = errors.Is(err, shardsmith.ErrClosed); err != nil && !closed && !errors.Is(err, shardsmith.ErrConflict) {
						t.Error(err)
					}
				}
				if round == 0 {
					started.Done()
				}
			}
			if err := ix.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	started.Wait()
	expect.Success(t, ix.Close())
	callers.Wait()
}

// faulty is every kind of code that can be plugged in. It panics once it is armed.
type faulty struct{ armed *atomic.Bool }

func (f faulty) check() {
	if f.armed.Load() {
		panic("boom")
	}
}

func (faulty) Name() string                        { return "faulty" }
func (f faulty) Routing(_, key []byte) []byte      { f.check(); return key }
func (f faulty) SearchRouting(key string) []string { f.check(); return []string{key} }
func (f faulty) Next([]merge.Segment) []int        { f.check(); return nil }
func (faulty) Normalizes() bool                    { return true }
func (faulty) MarshalJSON() ([]byte, error)        { panic("boom") }
func (*faulty) UnmarshalJSON([]byte) error         { panic("boom") }

// Filter writes terms in upper case.
func (f faulty) Filter(t *analysis.Tokens) {
	f.check()
	for i := range t.Terms {
		t.SetTerm(i, bytes.ToUpper(t.Term(i)))
	}
}

func TestPluggedCodeWorksAndItsPanicsBecomeErrors(t *testing.T) {
	ctx, path, f := t.Context(), t.TempDir(), faulty{new(atomic.Bool)}
	opts := &options{
		Shards: 2, Strategy: f, MergePolicy: f,
		Plugins: []analysis.Plugin{{Filters: map[string]func(*analysis.Params) analysis.Filter{
			"shout": func(*analysis.Params) analysis.Filter { f.check(); return f },
		}}},
		Config: `{"settings": {"analysis": {"analyzer": {"loud": {"tokenizer": "standard", "filter": ["shout"]}}, "normalizer": {"loud": {"filter": ["shout"]}}}},
			"mappings": {"properties": {"title": {"type": "text", "analyzer": "loud"}, "tag": {"type": "keyword", "normalizer": "loud"}}}}`,
	}
	ix := openAt(t, path, opts)
	var batch shardsmith.Batch
	for i := range 300 {
		batch.Put(fmt.Sprint(i), Book{Title: "dune"})
	}
	must(ix.Bulk(ctx, &batch, shardsmith.Refresh()))

	f.armed.Store(true)
	must(ix.Put(ctx, "plain", `{"year": 1}`, shardsmith.Refresh()))
	for i, err := range []error{
		errorOf(ix.Put(ctx, "1", f)), errorOf(shardsmith.Search[faulty](ctx, ix, nil)),
		errorOf(ix.Put(ctx, "1", Book{Title: "emma"})), errorOf(ix.Put(ctx, "1", `{"tag": "a"}`)), errorOf(ix.Bulk(ctx, &batch)),
		errorOf(ix.Search(ctx, "title:dune")),
		errorOf(ix.Search(ctx, shardsmith.JSON(`{"size": 300, "query": {"term": {"title": "DUNE"}}, "highlight": {"fields": {"title": {}}}}`))),
		errorOf(ix.Get(ctx, "1", shardsmith.Routing("a"))), errorOf(ix.Search(ctx, nil, shardsmith.Routing("a"))),
		errorOf(shardsmith.InMemory(opts)), ix.Stats().MergeError,
	} {
		if p, ok := errors.AsType[*shardsmith.PanicError](err); !ok || p.Value != "boom" {
			t.Errorf("call %d: got %v", i, err)
		}
	}

	f.armed.Store(false)
	must(ix.Put(ctx, "last", Book{Title: "dune"}))
	expect.Success(t, ix.Close())
	expect.Error(t, errorOf(shardsmith.Open(path, &options{Strategy: f})), "shout", "Options.Plugins")
	wantCount(t, openAt(t, path, opts), query.Term{Field: "title", Value: "DUNE"}, 301)
}

func TestCommonMistakesSayWhatToDo(t *testing.T) {
	ctx, path, repo := t.Context(), t.TempDir(), t.TempDir()
	ix := openAt(t, path, nil)
	type hidden struct{ title string }
	type sparse struct {
		Title string `json:",omitempty"`
	}
	expect.Error(t, errorOf(ix.Put(ctx, "1", &hidden{"Dune"})), "no exported field")
	expect.Success(t, errorOf(ix.Put(ctx, "1", sparse{})))
	expect.Success(t, errorOf(ix.Put(ctx, "2", struct{}{})))
	expect.Error(t, errorOf(ix.Search(ctx, shardsmith.JSON(`{"match":{"a":1}}`))), "inside [query]")
	expect.Error(t, errorOf(shardsmith.Open(path, nil)), "Options.ReadOnly")
	expect.Error(t, errorOf(shardsmith.InMemory(&shardsmith.Options{Config: `{"properties":{}}`})), `inside "mappings"`)
	expect.Success(t, errorOf(ix.Snapshot(ctx, shardsmith.Folder(repo), "one")))
	expect.Error(t, errorOf(shardsmith.Open(repo, nil)), "OpenSnapshot")
}
