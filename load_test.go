package shardsmith_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/shardsmith/shardsmith"
)

// loadBatch is the number of documents in a batch of Load.
const loadBatch = 10_000

// numbered yields empty documents, apart from some that have their own id and source.
func numbered(n int, special map[int][2]string) func(func(string, string) bool) {
	return func(yield func(string, string) bool) {
		for i := range n {
			doc, ok := special[i]
			if !ok {
				doc = [2]string{fmt.Sprint(i), `{}`}
			}
			if !yield(doc[0], doc[1]) {
				return
			}
		}
	}
}

func TestLoadKeepsTheOrderThatMatters(t *testing.T) {
	for query, pair := range map[string][2][2]string{
		"n:2":    {{"same", `{"n": 1}`}, {"same", `{"n": 2}`}},
		"new:>1": {{"a", `{"new": 1.5}`}, {"b", `{"new": 1}`}},
	} {
		ix := openAt(t, "", &options{Config: `{"mappings": {"properties": {"n": {"type": "long"}}}}`})
		docs := numbered(loadBatch+1, map[int][2]string{loadBatch - 1: pair[0], loadBatch: pair[1]})
		if n := must(shardsmith.Load(t.Context(), ix, docs, shardsmith.Refresh())); n != loadBatch+1 {
			t.Errorf("wrote %d", n)
		}
		wantCount(t, ix, query, 1)
	}
}

func TestLoadAccountsForEachWriteWhenItStops(t *testing.T) {
	ctx, ix := t.Context(), openAt(t, "", nil)
	n, err := shardsmith.Load(ctx, ix, numbered(1000*loadBatch, map[int][2]string{5: {"bad", `{`}}))
	failure, _ := errors.AsType[*shardsmith.BulkError](err)
	if failure == nil || len(failure.Failed) != 1 || failure.Writes != n+1 || n > 8*loadBatch {
		t.Fatalf("wrote %d (%v)", n, err)
	}
	must(0, ix.Refresh(ctx))
	wantCount(t, ix, nil, n)

	n, err = shardsmith.Load(ctx, ix, func(yield func(string, string) bool) {
		numbered(loadBatch+1, nil)(yield)
		panic("no more")
	})
	if !errors.As(err, new(*shardsmith.PanicError)) || n != loadBatch {
		t.Errorf("wrote %d (%v)", n, err)
	}
}

func TestLoadEndsWhenTheIndexIsClosed(t *testing.T) {
	ix := openAt(t, "", nil)
	wantIs(t, errorOf(shardsmith.Load(t.Context(), ix, func(yield func(string, string) bool) {
		for i := 0; yield("", fmt.Sprintf(`{"f%d": 1}`, i/loadBatch)); i++ {
			if i == 2*loadBatch {
				must(0, ix.Close())
			}
		}
	})), shardsmith.ErrClosed)
}
