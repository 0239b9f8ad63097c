package index_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

func openForRelay(t *testing.T, dir index.Dir, opts index.Options) *index.Shard {
	opts.Mappings = newVolatileMapping(`{"mappings": {"properties": {"n": {"type": "long"}, "pad": {"type": "keyword", "index": false}}}}`)
	if dir == nil {
		dir = vfs.Memory()
		expect.Success(t, index.Init(dir))
	}
	s, err := index.Open(t.Context(), dir, opts)
	expect.Success(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// padded returns operations that take several turns, and several shortcuts of a translog.
func padded(count int64) (ops []index.Operation) {
	for n := range count {
		source := fmt.Appendf(nil, `{"n":%d,"pad":"%s"}`, n, strings.Repeat("x", 2000))
		ops = append(ops, index.Operation{ID: fmt.Sprint(n % 50), Source: source, SeqNo: n, PrimaryTerm: 1, Version: n + 1})
	}
	return ops
}

func TestChangesComeInOrderFromATranslogInAny(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), padded(400)
	s := openForRelay(t, nil, index.Options{Replicated: true})
	for i, group := range random.Perm(len(all) / 10) {
		if expect.Success(t, s.Apply(t.Context(), all[10*group:10*group+10])); i == 25 {
			expect.Success(t, s.Commit(t.Context()))
		}
	}
	for range 100 {
		from := random.IntN(len(all))
		until, bytes := from+random.IntN(len(all)-from), random.IntN(100_000)
		ops, err := s.Changes(t.Context(), int64(from), int64(until), bytes)
		expect.Success(t, err)
		size := 0
		for i, op := range ops {
			if size += len(op.ID) + len(op.Source); op.SeqNo != int64(from+i) || string(op.Source) != string(all[from+i].Source) {
				t.Fatalf("from %d, got %d in place %d", from, op.SeqNo, i)
			}
		}
		if next := from + len(ops); next > until+1 || len(ops) > 1 && size > bytes || next <= until && size+len(all[next].ID)+len(all[next].Source) <= bytes {
			t.Fatalf("from %d to %d in %d bytes, got %d of %d bytes", from, until, bytes, len(ops), size)
		}
	}
}

func TestWantedOperationsOutlastCommitsAndRestarts(t *testing.T) {
	var wanted atomic.Int64
	dir, opts := vfs.Memory(), index.Options{Wanted: wanted.Load}
	expect.Success(t, index.Init(dir))
	s, all := openForRelay(t, dir, opts), padded(20)
	expect.Success(t, errors.Join(s.Relay(t.Context(), all[:10]), s.Forget(t.Context()), s.Relay(t.Context(), all[10:]), s.Close()))
	s = openForRelay(t, dir, opts)
	for _, from := range []int64{0, 10, math.MaxInt64} {
		wanted.Store(from)
		expect.Success(t, s.Commit(t.Context()))
		for _, first := range []int64{0, 10} {
			if ops, err := s.Changes(t.Context(), first, 19, 1<<20); first < from != errors.Is(err, index.ErrHistoryGone) || err == nil && len(ops) != int(20-first) {
				t.Fatalf("with %d wanted, got %d from %d: %v", from, len(ops), first, err)
			}
		}
	}
}

func TestRelayStopsAtTheFirstOperationThatDoesNotFit(t *testing.T) {
	for _, source := range []string{`{"n":"none"}`, `{"unmapped":1}`} {
		for _, bad := range []int64{0, 40, 130, 299} {
			var numbered int64
			s := openForRelay(t, nil, index.Options{Numbered: func(ops []index.Operation) {
				for _, op := range ops {
					if numbered++; op.SeqNo != numbered-1 || op.PrimaryTerm != 1 {
						t.Errorf("%+v is told out of turn", op)
					}
				}
			}})
			ops := padded(300)
			ops[bad].Source, ops[0].PrimaryTerm = []byte(source), 9
			if err := s.Relay(t.Context(), ops); !errors.Is(err, index.ErrUnfit) || s.Standing().Max != bad-1 || numbered != bad {
				t.Fatalf("with %s at %d, got %v, %+v and %d told", source, bad, err, s.Standing(), numbered)
			}
			expect.Error(t, s.Relay(t.Context(), padded(302)[bad+1:]), "is not the next")
			expect.Success(t, errors.Join(s.Relay(t.Context(), padded(300)[bad:]), s.Refresh(t.Context())))
			if doc, _ := s.Get("49"); doc.Version != 300 || s.Stats().Documents != 50 {
				t.Fatalf("got version %d and %+v", doc.Version, s.Stats())
			}
		}
	}
}
