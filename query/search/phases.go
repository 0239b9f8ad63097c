package search

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// The functions here are the steps of [Search], for shards that lie in several processes. Each process
// reads the request from the same JSON, and gives it the same [Request.Now].

// Partial is what one shard has found. It is plain data, which encoding/gob can carry.
type Partial struct {
	Hits                      hits.Page
	Aggs                      *aggs.Partial
	Suggest                   suggest.Result
	TimedOut, TerminatedEarly bool
}

// Query is the first step of a search: it finds the matches in one shard, of so many in all.
func (ix *Index) Query(ctx context.Context, r *Request, origin hits.Origin, shards int) (partial *Partial, err error) {
	defer fault.Catch(&err)
	ix.enter()
	defer ix.leave()
	ix.checkShard(origin)
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	if r.SharedStatistics && shards > 1 {
		fault.Refuse(fault.IllegalArgument, "[dfs_query_then_fetch] needs all shards in one process")
	}
	p := ix.plan(ctx, r, r.Now, shards)
	if p != nil {
		p.firstPlace = origin.Number() - int(origin.Shard)
	}
	return p.query(ctx, origin), nil
}

// Reduce is the second step: it joins the partials of all shards, in the order of their origins.
// The response lacks the content of its hits.
func Reduce(r *Request, partials []*Partial) (response *Response, err error) {
	defer fault.Catch(&err)
	return r.reduce(partials), nil
}

// Fetch is the third step: it fills in those of a response's hits that are of one shard, which must be as
// [Index.Query] saw it. The inner hits of a [Collapse] take further searches, which only [Search] makes.
// Only the context limits its time.
func (ix *Index) Fetch(ctx context.Context, r *Request, page []hits.Hit) (err error) {
	defer fault.Catch(&err)
	if len(page) == 0 {
		return nil
	}
	ix.enter()
	defer ix.leave()
	origin, docs := page[0].Origin, 0
	ix.checkShard(origin)
	for _, view := range ix.Shards[origin.Shard] {
		docs += view.Docs()
	}
	if slices.ContainsFunc(page, func(hit hits.Hit) bool { return hit.Origin != origin || hit.Doc < 0 || int(hit.Doc) >= docs }) {
		fault.Refuse(fault.IllegalArgument, "a hit is not of shard %d of the index [%s]", origin.Shard, ix.Name)
	}
	ix.lower(ctx, r, r.Now, 1).fetch(ctx, page)
	return nil
}

func (ix *Index) checkShard(origin hits.Origin) {
	if int(origin.Shard) >= len(ix.Shards) {
		fault.Refuse(fault.IllegalArgument, "the index [%s] has no shard %d", ix.Name, origin.Shard)
	}
}

func (r *Request) reduce(partials []*Partial) *Response {
	response, terminated := &Response{Shards: len(partials)}, false
	pages := make([]hits.Page, 0, 1)
	for _, p := range partials {
		response.TimedOut, terminated = response.TimedOut || p.TimedOut, terminated || p.TerminatedEarly
		pages = append(pages, p.Hits)
	}
	response.Hits = r.Merge(pages, hits.DefaultSize)
	r.finish(&response.Hits)
	if r.Collapse != nil && len(r.Sort) == 1 && r.Sort[0].Field == hits.ByScore {
		for _, hit := range response.Hits.Hits {
			hit.Sort = nil // in either direction, as on the server
		}
	}
	if r.TerminateAfter > 0 && !r.onlySuggests() {
		response.TerminatedEarly = new(terminated)
	}
	if response.TimedOut {
		partials = slices.DeleteFunc(slices.Clone(partials), func(p *Partial) bool { return p.Aggs == nil && p.Suggest == nil })
	}
	if len(r.Aggs) > 0 && len(partials) > 0 {
		response.Aggregations = r.Aggs.Reduce(collect(partials, func(p *Partial) *aggs.Partial { return p.Aggs }))
	}
	if len(r.Suggest) > 0 && len(partials) > 0 {
		response.Suggest = r.Suggest.Reduce(collect(partials, func(p *Partial) suggest.Result { return p.Suggest }))
	}
	return response
}

func collect[T any](partials []*Partial, part func(*Partial) T) []T {
	parts := make([]T, len(partials))
	for i, partial := range partials {
		parts[i] = part(partial)
	}
	return parts
}
