package shardsmith_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestFormsOfADocument(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", nil)
	const source = `{"n":9007199254740993,"s":"<b>"}`
	type doc struct {
		N int64  `json:"n"`
		S string `json:"s"`
	}
	value := doc{1<<53 + 1, "<b>"}
	for _, form := range []any{source, []byte(source), shardsmith.JSON(source), value, &value, map[string]any{"n": value.N, "s": value.S}} {
		id := must(ix.Put(ctx, "", form)).ID
		if got := must(ix.Get(ctx, id)); string(got.Source) != source || len(id) != 20 {
			t.Errorf("%T: got %s with the id %q", form, got.Source, id)
		}
		if got, _, err := shardsmith.Get[map[string]any](ctx, ix, id); err != nil || got["n"] != json.Number("9007199254740993") {
			t.Errorf("got %v (%v)", got, err)
		}
		expect.Error(t, errorOf(ix.Update(ctx, id, `[]`)))
	}
	for _, wrong := range []any{nil, "", "words", 7, []int{1}, (*doc)(nil), make(chan int)} {
		if r, err := ix.Put(ctx, "1", wrong); err == nil || r.Outcome != shardsmith.Failed || !errors.Is(r.Err, err) {
			t.Errorf("%#v: got %+v (%v)", wrong, r, err)
		}
	}
	expect.Error(t, errorOf(ix.Put(ctx, "1", `{"_id": "1"}`)), `"_id"`, `json:"-"`)
	wantIs(t, errorOf(ix.Get(ctx, "1")), shardsmith.ErrNotFound)
}

func TestDecodingOneSourceLeavesNothingForTheNext(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", nil)
	for i := range 50 {
		padding := strings.Repeat(" \n", i*i)
		must(ix.Put(ctx, "1", fmt.Sprintf(`%s{"year": %d}%[1]s`, padding, i)))
		if i%3 == 0 {
			_, _, err := shardsmith.Get[[]int](ctx, ix, "1")
			expect.Error(t, err, "[1]")
		}
		if book, _, err := shardsmith.Get[Book](ctx, ix, "1"); err != nil || book.Year != i {
			t.Fatalf("got %+v (%v)", book, err)
		}
	}
}

func TestWritesAndTheirOptions(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", &options{Shards: 2})
	add := shardsmith.Script{Source: "ctx._source.n += 1"}
	want := func(want string) func(shardsmith.Result, error) {
		return func(r shardsmith.Result, err error) {
			t.Helper()
			if got := fmt.Sprintf("%v %d %s%v", r.Outcome, r.Version, r.Source, err); !strings.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	want("missing")(ix.Update(ctx, "a", add))
	want(`created 1 {"n":1}`)(ix.Update(ctx, "a", add, shardsmith.Upsert(`{"n":1}`)))
	want(`created 1 {"n":2}`)(ix.Update(ctx, "b", &add, shardsmith.ScriptedUpsert(map[string]int{"n": 1})))
	want(`created 1 {"n":3}`)(ix.Update(ctx, "c", `{"n":3}`, shardsmith.DocAsUpsert()))
	want(`noop 1`)(ix.Update(ctx, "c", map[string]int{"n": 3}, shardsmith.Upsert(map[string]int{"n": 4})))
	want(`updated 2`)(ix.Update(ctx, "c", `{"n":3}`, shardsmith.AlwaysWrite(), shardsmith.Option{}))
	want(`conflict`)(ix.Create(ctx, "c", `{}`))
	want(`conflict`)(ix.Put(ctx, "c", `{}`, shardsmith.ExternalVersion(2)))
	want(`updated 2`)(ix.Put(ctx, "c", `{}`, shardsmith.ExternalVersionGTE(2)))
	want(`deleted 3`)(ix.Delete(ctx, "c", shardsmith.IfRevision(must(ix.Get(ctx, "c")).Revision)))

	want(`Upsert does not suit this Put`)(ix.Put(ctx, "a", `{}`, shardsmith.Upsert(`{}`)))
	want(`WaitForRefresh cannot follow Refresh`)(ix.Delete(ctx, "a", shardsmith.Refresh(), shardsmith.WaitForRefresh()))
	want(`IfRevision is empty`)(ix.Delete(ctx, "a", shardsmith.IfRevision(shardsmith.Revision{})))
	want(`id is empty`)(ix.Delete(ctx, ""))
	want(`id is empty`)(ix.Put(ctx, "", `{}`, shardsmith.ExternalVersion(1)))
	want(`failed`)(ix.Update(ctx, "a", (*shardsmith.Script)(nil)))
	if conflict, ok := errors.AsType[*shardsmith.ConflictError](errorOf(ix.Create(ctx, "a", `{}`))); !ok || conflict.Version != 1 {
		t.Errorf("got %v", conflict)
	}
}

func TestBulkItemsFailSinglyAndInOrder(t *testing.T) {
	for _, shards := range []int{1, 4} {
		ctx, ix := t.Context(), openAt(t, "", &options{Shards: shards})
		var batch shardsmith.Batch
		var want []string
		for i := range 20 {
			id := fmt.Sprint(i)
			batch.Create(id, Book{Year: i})
			batch.Create(id, `{}`)
			batch.Put(id, func() {})
			batch.Update(id, Book{Title: "new"})
			batch.Delete(id, shardsmith.Refresh())
			want = append(want, id+" created", id+" failed", id+" failed", id+" updated", id+" failed")
		}
		results, err := ix.Bulk(ctx, &batch, shardsmith.Refresh())
		var got []string
		for _, r := range results {
			got = append(got, fmt.Sprint(r.ID, " ", r.Outcome))
		}
		if wantIs(t, err, shardsmith.ErrConflict, "60 of 100", "[0]"); !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
		wantCount(t, ix, "title:new", 20)
		if batch.Reset(); len(must(ix.Bulk(ctx, &batch))) != 0 {
			t.Error("an empty batch has results")
		}
	}
}

func TestLoadCopiesDocumentsAndStopsAtAFailure(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", &options{Shards: 2})
	const docs = 10_500
	var text strings.Builder
	for i := range docs {
		fmt.Fprintf(&text, "{\"year\": %d}\n", i)
	}
	lines := func(text string) func(func(string, []byte) bool) {
		return func(yield func(string, []byte) bool) {
			for scanner, i := bufio.NewScanner(strings.NewReader(text)), 0; scanner.Scan() && yield(fmt.Sprint(i), scanner.Bytes()); i++ {
			}
		}
	}
	if n := must(shardsmith.Load(ctx, ix, lines(text.String()), shardsmith.Refresh())); n != docs {
		t.Errorf("wrote %d", n)
	}
	seen := 0
	for hit, err := range shardsmith.All[Book](ctx, ix, nil) {
		if seen++; err != nil || hit.ID != fmt.Sprint(hit.Doc.Year) {
			t.Fatalf("got %+v (%v)", hit, err)
		}
	}
	n, err := shardsmith.Load(ctx, ix, lines("{\n"+text.String()))
	if expect.Error(t, err, "[0]"); n != 9_999 && n != docs || seen != docs {
		t.Errorf("wrote %d, and saw %d", n, seen)
	}
	cancelled, cancel := context.WithCancel(ctx)
	wantIs(t, errorOf(shardsmith.Load(cancelled, ix, func(yield func(string, string) bool) {
		for cancel(); yield("", `{}`); {
		}
	})), context.Canceled)
}

// byInitial routes by a key's first byte.
type byInitial struct{ name string }

func (s byInitial) Name() string                    { return s.name }
func (byInitial) Routing(_, key []byte) []byte      { return key[:1] }
func (byInitial) SearchRouting(key string) []string { return []string{key[:1]} }

func TestRouting(t *testing.T) {
	for wantShards, opts := range map[int]*options{1: {Strategy: byInitial{"initial"}}, 3: {ShardsPerKey: 3}} {
		opts.Shards, opts.Config = 4, `{"mappings": {"_routing": {"required": true}}}`
		ctx, path, acme := t.Context(), t.TempDir(), shardsmith.Routing("acme")
		ix := openAt(t, path, opts)
		must(shardsmith.Load(ctx, ix, func(yield func(string, Book) bool) {
			for i := 0; i < 40 && yield(fmt.Sprint(i), Book{}); i++ {
			}
		}, acme))
		expect.Success(t, ix.Close())
		if opts.Strategy != nil {
			expect.Error(t, errorOf(shardsmith.Open(path, nil)), `"initial", which Options.Strategy must supply`)
		}

		ix = openAt(t, path, &options{Strategy: opts.Strategy})
		if r := must(ix.Search(ctx, nil, acme)); r.Shards != wantShards || r.Hits.Total.Value != 40 {
			t.Errorf("got %d hits in %d shards", r.Hits.Total.Value, r.Shards)
		}
		for hit, err := range shardsmith.All[Book](ctx, ix, nil, acme) {
			expect.Success(t, err)
			must(ix.Get(ctx, hit.ID, acme))
			must(ix.Get(ctx, hit.ID, shardsmith.StoredRouting(hit.Routing)))
		}
		for _, err := range []error{errorOf(ix.Get(ctx, "1")), errorOf(ix.Put(ctx, "1", `{}`)), errorOf(ix.Update(ctx, "1", `{}`)), errorOf(ix.Delete(ctx, "1"))} {
			expect.Error(t, err, "requires _routing")
		}
	}
}

func TestForcedMergesReclaimDeletes(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, t.TempDir(), &options{Async: true})
	for round := range 3 {
		var batch shardsmith.Batch
		for i := range 20 {
			batch.Put(fmt.Sprint(19*round+i), `{}`)
		}
		must(ix.Bulk(ctx, &batch, shardsmith.Refresh()))
	}
	before := ix.Stats()
	expect.Success(t, ix.ReclaimDeleted(ctx))
	reclaimed := ix.Stats()
	expect.Success(t, ix.ForceMerge(ctx, 1))
	if after := ix.Stats(); before.Deleted != 2 || reclaimed.Deleted != 0 || after.Segments != 1 || after.Documents != 58 {
		t.Errorf("got %+v, %+v and %+v", before, reclaimed, after)
	}
	expect.Error(t, ix.ForceMerge(ctx, 0), "0 segments")
}

func TestTheSourceOfAnUpsertIsTheCallersOwn(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", nil)
	var results []shardsmith.Result
	for n := range 10 {
		results = append(results, must(ix.Update(ctx, fmt.Sprint(n), `{}`, shardsmith.Upsert(map[string]int{"n": n}))))
	}
	for n, r := range results {
		if want := fmt.Sprintf(`{"n":%d}`, n); string(r.Source) != want {
			t.Errorf("got %s, want %s", r.Source, want)
		}
	}
}

func TestScriptParametersAreWhatTheyWouldBeInADocument(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", nil)
	for _, param := range []any{time.Unix(1e9, 0).UTC(), netip.MustParseAddr("10.0.0.1"), []byte("hi"), new(7), (*int)(nil), struct{ N int64 }{1<<53 + 1}, shardsmith.JSON(`[1]`)} {
		script := shardsmith.Script{Source: "ctx._source.p = params.p", Params: object{"p": param}}
		ix := openAt(t, "", nil)
		must(ix.Put(ctx, "1", `{}`))
		if got, want := must(ix.Update(ctx, "1", script)).Source, must(json.Marshal(script.Params)); string(got) != string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	must(ix.Put(ctx, "1", `{}`))
	expect.Error(t, errorOf(ix.Update(ctx, "1", shardsmith.Script{Source: "ctx.op = 'noop'", Params: object{"p": new(func() {})}})), "cannot hold this *func()")
}
