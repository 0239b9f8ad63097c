package aggs

import (
	"slices"

	"github.com/shardsmith/shardsmith/query/hits"
)

func (a TopHits) lower(l *lowering) opener {
	p, nested := a.Lower(&l.Env, l.main), l.Scope != ""
	l.plan.scored = l.plan.scored || p.NeedsScores() && !l.global
	return func(c *Collector, in *rows, _ []*node) pass {
		const bytesPerHit = 512
		c.reserve(bytesPerHit * min(in.size, in.owners*(a.From+a.SizeOr(hits.DefaultInnerSize))))
		best := p.Collector(c.shard, c.number)
		return pass{
			collect: func(b *batch) {
				var scores []float32
				if p.NeedsScores() {
					scores = in.origin.scores(b, nested)
				}
				if b.owners == nil {
					best.CollectInto(int(b.owner), b.seg, b.Set, scores)
				} else {
					best.Collect(b.seg, b.Span, c.mem.List(b.Set), scores, b.owners)
				}
			},
			finish: func() Part {
				pages := make([]hits.Page, in.owners)
				var all []hits.Hit
				for owner := range pages {
					pages[owner] = best.Page(owner)
					all = append(all, pages[owner].Hits...)
				}
				p.Fetcher(c.shard).Fetch(all) // at once, so that each block of stored values is read once
				for owner := range pages {
					n := len(pages[owner].Hits)
					pages[owner].Hits, all = slices.Clip(all[:n]), all[n:]
				}
				return Part{Pages: pages}
			},
		}
	}
}

func (a TopHits) reducer(_ *reduction, parts []*Part) reducer {
	return func(owners []ref) Result {
		// Ties go to the shard that comes first among the owners, and so its place stands in for its origin.
		pages, origins := make([]hits.Page, len(owners)), make([]hits.Origin, len(owners))
		for i, o := range owners {
			pages[i] = parts[o.shard].Pages[o.bucket]
			pages[i].Hits = slices.Clone(pages[i].Hits)
			for j := range pages[i].Hits {
				hit := &pages[i].Hits[j]
				origins[i], hit.Origin = hit.Origin, hits.Origin{Shard: uint16(i)}
			}
		}
		result := &Hits{Page: a.Merge(pages, hits.DefaultInnerSize)}
		for i, hit := range result.Hits {
			result.Hits[i].Origin = origins[hit.Shard]
		}
		result.Skip(a.From)
		return result
	}
}
