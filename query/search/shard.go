package search

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// indexPlan is a request resolved against one index. It is safe for concurrent use.
type indexPlan struct {
	index   *Index
	request *Request
	env     query.Env
	outer   *hits.Outer
	hits    *hits.Plan
	aggs    *aggs.Plan
	suggest *suggest.Plan
	// matching is the query as it runs, and scored says whether anything needs its scores.
	matching plan.Node
	scored   bool
	// corpus is that of [plan.Shard], and firstPlace the place of the index's first shard.
	corpus     plan.Corpus
	firstPlace int
}

// plan resolves a request, whose results will be joined with those of so many shards.
// It returns nil if the request's time runs out.
func (ix *Index) plan(ctx context.Context, r *Request, now time.Time, shards int) (p *indexPlan) {
	r.endsInTimeout(func() { p = ix.lower(ctx, r, now, shards) })
	return p
}

func (ix *Index) lower(ctx context.Context, r *Request, now time.Time, shards int) *indexPlan {
	if now.IsZero() {
		now = time.Now()
	}
	p := &indexPlan{index: ix, request: r, env: query.Env{Context: ctx, Index: ix.Name, Config: ix.Config, Instant: now, Host: r.Host}}
	env := &p.env
	if ix.scope.Filter != nil {
		env.Bound = env.Lower(ix.scope.Filter)
		env.Names, env.InnerHits = nil, nil // the request has not asked for these
	}
	p.outer = hits.NewOuter(env, env.Lower(ix.scope.boosted(r.Query)), r.PostFilter, r.Rescore)
	if p.hits = r.LowerOuter(env, p.outer, r.SearchAfter); r.Collapse != nil {
		p.hits.CollapseBy(env, r.Collapse.Field)
		r.Collapse.check(env)
	}
	if shards == 1 {
		p.hits.Alone()
	}
	if len(r.Aggs) > 0 {
		p.aggs = r.Aggs.Lower(env, p.outer, shards)
	}
	if len(r.Suggest) > 0 {
		p.suggest = r.Suggest.Lower(env)
	}
	p.scored = r.MinScore > 0 || r.SizeOr(1) > 0 && p.hits.NeedsScores() || p.aggs != nil && p.aggs.NeedsScores()
	if p.matching = p.outer.Node; env.Bound != nil {
		p.matching = plan.Simplify(&plan.Bool{Must: []plan.Node{p.matching}, Filter: []plan.Node{env.Bound}})
	}
	if !p.scored {
		p.matching = env.Unscored(p.matching)
	}
	return p
}

// newShard starts a pass over one of the index's shards.
func (p *indexPlan) newShard(ctx context.Context, views []View, origin hits.Origin) *plan.Shard {
	shard := p.index.newShard(ctx, views)
	shard.Number, shard.Place, shard.Corpus = int(origin.Shard), p.firstPlace+int(origin.Shard), p.corpus
	return shard
}

// query finds one shard's matches. If the request's time runs out, it answers as if the shard were empty,
// and without a plan it has no aggregations or suggestions either.
func (p *indexPlan) query(ctx context.Context, origin hits.Origin) (partial *Partial) {
	if p != nil && !p.request.endsInTimeout(func() { partial = p.run(ctx, p.index.Shards[origin.Shard], origin) }) {
		return partial
	}
	if p == nil || p.request.timesOut(context.WithoutCancel(ctx), func(ctx context.Context) { partial = p.run(ctx, nil, origin) }) {
		partial = &Partial{Hits: hits.Page{MaxScore: hits.NoScore}}
	}
	partial.TimedOut = true
	return partial
}

func (p *indexPlan) run(ctx context.Context, views []View, origin hits.Origin) *Partial {
	shard := p.newShard(ctx, views, origin)
	defer shard.Close()
	shard.CheckContext()
	r, partial := p.request, &Partial{Hits: hits.Page{MaxScore: hits.NoScore}}
	if p.suggest != nil {
		partial.Suggest = p.suggest.Run(shard)
	}
	if r.onlySuggests() {
		return partial
	}
	matches, scored := p.matching.Weigh(shard, 1, p.scored), p.scored
	if lacks(p.corpus) {
		return partial
	}
	if r.MinScore > 0 {
		matches = atLeast{matches, r.MinScore}
	}
	shown := matches
	if p.outer.PostFilter != nil {
		shown = plan.Filtered(shard, matches, scored, p.outer.PostFilter)
	}
	if r.TerminateAfter > 0 {
		var end int
		if end, partial.TerminatedEarly = endAfter(shard, shown, r.TerminateAfter); partial.TerminatedEarly {
			matches, shown = before(shard, matches, scored, end), before(shard, shown, scored, end)
		}
	}
	countTo, total := r.countTo(), 0
	if p.aggs != nil {
		if partial.Aggs, total = p.aggregate(shard, matches, origin); p.outer.PostFilter == nil {
			countTo = 0
		}
	}
	if partial.Hits = p.hits.Top(shard, origin, shown, countTo); countTo == 0 {
		partial.Hits.Total.Value = total
	}
	return partial
}

// aggregate also returns the number of matches.
func (p *indexPlan) aggregate(shard *plan.Shard, weight plan.Weight, origin hits.Origin) (partial *aggs.Partial, total int) {
	collector, scored := p.aggs.Collector(shard, origin.Number()), p.aggs.NeedsScores()
	shard.Each(func(seg *plan.Segment) {
		scorer := weight.Open(seg)
		if scorer == nil {
			return
		}
		for matches := range seg.Candidates(scorer) {
			var found plan.Hits
			if scored {
				found = scorer.Score(matches, 0)
				matches = matches.OfList(found.Docs)
			} else {
				matches = scorer.Match(matches)
			}
			if total += matches.N; matches.N > 0 {
				collector.Collect(seg, matches, found.Scores)
			}
		}
	})
	return collector.Finish(), total
}

// fetch fills in hits, which are of one shard. There is no plan if the request's time has run out.
func (p *indexPlan) fetch(ctx context.Context, page []hits.Hit) {
	if p == nil {
		fault.Raise(errTimeout)
	}
	if len(page) > 0 && !p.hits.FetchBare(page) {
		shard := p.newShard(ctx, p.index.Shards[page[0].Shard], page[0].Origin)
		defer shard.Close()
		p.hits.Fetcher(shard).Fetch(page)
	}
}
