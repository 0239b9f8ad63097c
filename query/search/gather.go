package search

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/routing"
)

// MaxIndices is the most indices that one search may have.
const MaxIndices = 1 << 15

// task is one shard's share of a search.
type task struct {
	*indexPlan
	origin hits.Origin
}

// gather runs the phases of a search on all of its shards.
func gather(ctx context.Context, r *Request, now time.Time, indices []*Index) *Response {
	if len(indices) == 1 && indices[0].isSimple() && len(r.Routing) == 0 && r.Timeout <= 0 && r.Collapse == nil {
		return indices[0].lower(ctx, r, now, 1).answer(ctx)
	}
	queryCtx, cancel := r.withTimeout(ctx)
	defer cancel()
	tasks, docs := scatter(queryCtx, r, now, indices)
	partials := make([]*Partial, len(tasks))
	const manyDocs = 1 << 16
	spread(queryCtx, len(tasks), len(r.Aggs) > 0 && docs > manyDocs, func(ctx context.Context, i int) {
		partials[i] = tasks[i].query(ctx, tasks[i].origin)
	})
	response := r.reduce(partials)
	// Fetching has a time of its own, or one slow shard would cost the others their hits.
	if r.timesOut(ctx, func(ctx context.Context) {
		fetch(ctx, tasks, response.Hits.Hits)
		if r.Collapse != nil && len(r.Collapse.InnerHits) > 0 {
			r.Collapse.expand(ctx, r, now, indices, response.Hits.Hits)
		}
	}) {
		response.Hits.Hits, response.TimedOut = nil, true
	}
	return response
}

// answer runs the phases on an index's only shard, with nothing around them.
func (p *indexPlan) answer(ctx context.Context) *Response {
	response := p.request.reduce([]*Partial{p.run(ctx, p.index.Shards[0], hits.Origin{})})
	p.fetch(ctx, response.Hits.Hits)
	return response
}

// scatter returns the tasks in the order of their origins, and how many documents their shards hold.
func scatter(ctx context.Context, r *Request, now time.Time, indices []*Index) (tasks []task, docs int) {
	indices = inOrder(indices)
	places := make([]int, len(indices)+1) // of each index's first shard
	for rank, ix := range indices {
		places[rank+1] = places[rank] + len(ix.Shards)
		for shard, views := range ix.Shards {
			if !ix.visits(r, shard) {
				continue
			}
			tasks = append(tasks, task{origin: hits.Origin{Shard: uint16(shard), IndexRank: uint16(rank)}})
			for _, view := range views {
				docs += view.Docs()
			}
		}
	}
	corpus := r.corpus(indices)
	for i := range tasks {
		if rank := tasks[i].origin.IndexRank; i > 0 && rank == tasks[i-1].origin.IndexRank {
			tasks[i].indexPlan = tasks[i-1].indexPlan
		} else if p := indices[rank].plan(ctx, r, now, len(tasks)); p != nil {
			tasks[i].indexPlan, p.corpus, p.firstPlace = p, corpus, places[rank]
		}
	}
	slices.SortFunc(tasks, func(a, b task) int { return a.origin.Compare(b.origin) })
	return tasks, docs
}

// inOrder returns indices in the order of their ranks.
func inOrder(indices []*Index) []*Index {
	if len(indices) > MaxIndices {
		fault.Refuse(fault.IllegalArgument, "a search has %d indices, and may have at most %d", len(indices), MaxIndices)
	}
	indices = slices.Clone(indices)
	slices.SortStableFunc(indices, func(a, b *Index) int { return strings.Compare(a.Name, b.Name) })
	return indices
}

// corpus returns the shards whose statistics each of them scores by, or nil if each has its own.
func (r *Request) corpus(indices []*Index) (shards [][]View) {
	if !r.SharedStatistics {
		return nil
	}
	for _, ix := range indices {
		for shard, views := range ix.Shards {
			if ix.visits(r, shard) {
				shards = append(shards, views)
			}
		}
	}
	if len(shards) == 1 {
		return nil
	}
	return shards
}

// Visits reports whether [Request.Routing] lets the search into a shard.
func (r *Request) Visits(table routing.Table, shard int) bool {
	return len(r.Routing) == 0 || slices.ContainsFunc(r.Routing, func(value string) bool { return table.Reaches([]byte(value), shard) })
}

// fetch has each shard fill in its own hits.
func fetch(ctx context.Context, tasks []task, page []hits.Hit) {
	if len(page) == 0 {
		return
	}
	if len(tasks) == 1 {
		tasks[0].fetch(ctx, page)
		return
	}
	byShard, owners := make([][]hits.Hit, len(tasks)), make([]int, len(page))
	for i, hit := range page {
		owners[i], _ = slices.BinarySearchFunc(tasks, hit.Origin, func(t task, o hits.Origin) int { return t.origin.Compare(o) })
		byShard[owners[i]] = append(byShard[owners[i]], hit)
	}
	const manyHits = 100
	spread(ctx, len(tasks), len(page) > manyHits, func(ctx context.Context, i int) { tasks[i].fetch(ctx, byShard[i]) })
	for i, owner := range owners {
		page[i], byShard[owner] = byShard[owner][0], byShard[owner][1:]
	}
}

// spread does n pieces of work. It starts goroutines only if they are known to be long, or once they
// have proved to be.
func spread(ctx context.Context, n int, long bool, work func(context.Context, int)) {
	const worthStarting = 100 * time.Microsecond
	cores, next := runtime.GOMAXPROCS(0), 0
	for start := time.Now(); next < n && (next == n-1 || cores == 1 || !long && time.Since(start) < worthStarting); next++ {
		work(ctx, next)
	}
	if next == n {
		return
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for i := next; i < n; i++ {
		group.Go(func() (err error) {
			defer fault.Contain(&err, "the search")
			work(ctx, i)
			return nil
		})
	}
	fault.Check(group.Wait())
}
