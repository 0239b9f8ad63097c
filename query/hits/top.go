package hits

import (
	"cmp"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Top returns a shard's From+Size first matches, with only what they are merged by, and counts the matches
// as [plan.Ranking.CountTo] says. The weight is scored if the plan [Plan.NeedsScores].
func (p *Plan) Top(shard *plan.Shard, origin Origin, weight plan.Weight, countTo int) Page {
	ranking := plan.Ranking{CountTo: countTo}
	leadsByScore := p.order[0].basis == byScore && p.order[0].flip != 0
	switch {
	case p.window == 0:
	case p.byScore && p.collapse == nil:
		ranking.Size = p.depth()
	case p.options.TrackScores && !leadsByScore:
		ranking.Size = 1 // for the best score
	}
	skip := 0
	if p.alone && !leadsByScore {
		skip = p.options.From
	}
	ranked, total := shard.Rank(weight, ranking)
	page := PageOf(ranked, total, origin, nil)
	switch {
	case p.window == 0:
		return page
	case p.collapse != nil:
		page.Hits = p.collapsed(shard, origin, weight)
	case !p.byScore:
		page.Hits = p.sorted(shard, origin, weight, p.window, skip)
	case p.rescores != nil:
		page.Hits = p.rescorer(shard).apply(page.Hits)
	}
	if leadsByScore && len(page.Hits) > 0 {
		page.MaxScore = page.Hits[0].Score
	}
	switch showsScores := slices.ContainsFunc(p.order, func(c criterion) bool { return c.basis == byScore }); {
	case p.options.TrackScores && !p.sortsByScores:
		eachScore(shard, weight, page.Hits, func(at int, score float32) { page.Hits[at].Score = score })
	case !p.options.TrackScores && !showsScores:
		page.hideScores()
	}
	return page
}

// Alone promises that the page of [Plan.Top] will be merged with no other. The hits that From skips
// may then be in any order, and lack their sort values.
func (p *Plan) Alone() { p.alone = true }

func (p *Page) hideScores() {
	for i := range p.Hits {
		p.Hits[i].Score = NoScore
	}
}

// PageOf returns the page of what a shard has ranked by score. The hits share one content.
func PageOf(ranked []plan.Hit, total int, origin Origin, content *Content) Page {
	page := Page{Total{total, Exact}, NoScore, nil}
	if len(ranked) > 0 {
		page.MaxScore, page.Hits = ranked[0].Score, make([]Hit, len(ranked))
	}
	for i, hit := range ranked {
		page.Hits[i] = Hit{origin, int32(hit.Doc), hit.Score, content}
	}
	return page
}

// eachScore calls visit with the index and the score of each of the hits that match a weight.
func eachScore(shard *plan.Shard, weight plan.Weight, hits []Hit, visit func(at int, score float32)) {
	rest := make([]int, len(hits))
	for i := range rest {
		rest[i] = i
	}
	slices.SortFunc(rest, func(a, b int) int { return cmp.Compare(hits[a].Doc, hits[b].Doc) })
	shard.Each(func(seg *plan.Segment) {
		first := func() int { return int(hits[rest[0]].Doc) - seg.Base }
		if len(rest) == 0 || first() >= seg.Docs() {
			return
		}
		scorer, mem := weight.Open(seg), seg.Scratch()
		defer mem.Release(mem.Mark())
		for len(rest) > 0 && first() < seg.Docs() {
			span, indexes := seg.Span(first()/window.Size), rest
			docs := window.Make[uint16](mem, len(rest))[:0]
			for ; len(rest) > 0 && first() < span.Base()+span.Len(); rest = rest[1:] {
				docs = append(docs, uint16(first()))
			}
			if scorer == nil {
				continue
			}
			shard.CheckContext()
			scored := scorer.Score(span.OfList(docs), 0)
			for i, doc := range scored.Docs {
				visit(indexes[window.Search(docs, doc)], scored.Scores[i])
			}
		}
	})
}
