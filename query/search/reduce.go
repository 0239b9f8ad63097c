package search

import (
	"slices"

	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// reduce joins the partials of all shards. The response may lack the content of its hits.
func (r *Request) reduce(partials []*Partial, batch int) *Response {
	slices.SortFunc(partials, func(a, b *Partial) int { return a.Origin.Compare(b.Origin) })
	response, terminated := &Response{Shards: len(partials)}, false
	for _, p := range partials {
		response.TimedOut, terminated = response.TimedOut || p.TimedOut, terminated || p.TerminatedEarly
	}
	response.Hits, response.Merges = r.merge(partials, batch)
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

// merge joins the hits of partials, at most batch lists at a time unless that is 0, and counts the merges before the last.
func (r *Request) merge(partials []*Partial, batch int) (_ hits.Page, earlier int) {
	pages := make([]hits.Page, 0, 1)
	for _, p := range partials {
		if batch > 1 && len(pages) == batch {
			pages, earlier = append(pages[:0], r.Merge(pages, hits.DefaultSize)), earlier+1
		}
		pages = append(pages, p.Hits)
	}
	return r.Merge(pages, hits.DefaultSize), earlier
}

func collect[T any](partials []*Partial, part func(*Partial) T) []T {
	parts := make([]T, len(partials))
	for i, partial := range partials {
		parts[i] = part(partial)
	}
	return parts
}
