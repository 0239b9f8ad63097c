package search

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/routing"
)

// MaxIndices is the most indices that one search may have.
const MaxIndices = 1 << 15

// gather runs the steps of a search on all of its shards, whose indices have been entered.
func gather(ctx context.Context, r *Request, now time.Time, indices []*Index) *Response {
	if len(indices) == 1 && indices[0].isSimple() && len(r.Routing) == 0 && r.Timeout <= 0 && r.Collapse == nil {
		return indices[0].lower(ctx, r, now, 1).answer(ctx)
	}
	spread, share := spreadOver(r, now, indices)
	share.entered = true
	return spread.gather(ctx, Variant{})
}

// answer runs the steps on an index's only shard, with nothing around them.
func (p *indexPlan) answer(ctx context.Context) *Response {
	response := p.request.reduce([]*Partial{p.run(ctx, p.index.Shards[0], hits.Origin{})}, 0)
	p.fetch(ctx, response.Hits.Hits)
	return response
}

// spreadOver returns a search whose shards are all in this process, and which fails with the first of them.
func spreadOver(r *Request, now time.Time, indices []*Index) (*Spread, *Share) {
	fault.Check(CheckIndices(len(indices)))
	ranked := make([]Ranked, len(indices))
	for i, ix := range indices {
		ranked[i].Index = ix
	}
	slices.SortStableFunc(ranked, func(a, b Ranked) int { return strings.Compare(a.Name, b.Name) })
	var origins []hits.Origin
	place := 0
	for rank, ix := range ranked {
		ranked[rank].Rank, ranked[rank].Place, place = rank, place, place+len(ix.Shards)
		for shard := range ix.Shards {
			if ix.visits(r, shard) {
				origins = append(origins, hits.Origin{Shard: uint16(shard), IndexRank: uint16(rank)})
			}
		}
	}
	slices.SortFunc(origins, hits.Origin.Compare)
	share := NewShare(r, ranked, origins, len(origins))
	share.request.Now, share.strict = now, true
	return &Spread{Request: r, Worker: share, Origins: origins}, share
}

// CheckIndices returns an error if a search cannot have so many indices.
func CheckIndices(n int) error {
	if n > MaxIndices {
		return &Error{Type: fault.IllegalArgument, Reason: fmt.Sprintf("a search has %d indices, and may have at most %d", n, MaxIndices)}
	}
	return nil
}

func (ix *Index) checkShard(origin hits.Origin) {
	if int(origin.Shard) >= len(ix.Shards) {
		fault.Refuse(fault.IllegalArgument, "the index [%s] has no shard %d", ix.Name, origin.Shard)
	}
}

// Visits reports whether [Request.Routing] lets the search into a shard.
func (r *Request) Visits(table routing.Table, shard int) bool {
	return len(r.Routing) == 0 || slices.ContainsFunc(r.Routing, func(value string) bool { return table.Reaches([]byte(value), shard) })
}

// sideBySide does n pieces of work. It starts goroutines only if they are known to be long, or once they
// have proved to be.
func sideBySide(ctx context.Context, n int, long bool, work func(context.Context, int)) {
	const worthStarting = 100 * time.Microsecond
	cores, next := runtime.GOMAXPROCS(0), 0
	for start := time.Now(); next < n && (next == n-1 || cores == 1 || !long && time.Since(start) < worthStarting); next++ {
		work(ctx, next)
	}
	if next == n {
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var failed atomic.Bool
	err := parallel.AtMost(cores, n-next, func(i int) (err error) {
		defer func() {
			if err != nil && !failed.Swap(true) {
				cancel(err) // so the others fail with the same error
			}
		}()
		defer fault.Contain(&err, "the search")
		if !failed.Load() {
			work(ctx, next+i)
		}
		return nil
	})
	fault.Check(err)
}
