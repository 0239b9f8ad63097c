package scoring

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// rescorer gives the matches of a query other scores.
type rescorer struct {
	plan.Scorer
	mem *window.Scratch
	// usesScore says that rewrite reads the query's scores, which are 0 otherwise.
	usesScore bool
	// rewrite replaces the scores of a set's documents.
	rewrite func(in window.Set, scores []float32)
	// most returns the highest score that can come of the query's. It does not descend.
	most func(score float32) float32
	// promising, unless nil, drops candidates that stay below floor if the query gives them at most score.
	promising func(in window.Set, score, floor float32) window.Set
	minScore  *float32

	floor, queryFloor float32 // the last floor, and what the query's score must reach for it
}

func unbounded(float32) float32 { return float32(math.Inf(1)) }

// Narrow makes the scorer [plan.Costly], also since a function may fail for a document that other clauses exclude.
func (r *rescorer) Narrow(in window.Set) window.Set {
	if costly, ok := r.Scorer.(plan.Costly); ok {
		return costly.Narrow(in)
	}
	return r.Scorer.Match(in)
}

func (r *rescorer) Match(in window.Set) window.Set {
	if r.minScore == nil {
		return r.Scorer.Match(in)
	}
	return in.OfList(r.Score(in, 0).Docs)
}

func (r *rescorer) Bound(w int) float32 { return r.most(r.queryBound(w)) }

func (r *rescorer) queryBound(w int) float32 {
	if !r.usesScore {
		return 0
	}
	return r.Scorer.Bound(w)
}

func (r *rescorer) Score(in window.Set, floor float32) (hits plan.Hits) {
	if r.minScore != nil {
		floor = max(floor, *r.minScore)
	}
	if floor > 0 && r.promising != nil && min(in.N, r.Cost()) >= worthPruning {
		if in = r.promising(in, r.queryBound(int(in.Window)), floor); in.N == 0 {
			return hits
		}
	}
	if r.usesScore {
		hits = r.Scorer.Score(in, r.floorOfQuery(floor))
		in = in.OfList(hits.Docs)
	} else {
		in = r.Scorer.Match(in)
		hits = plan.Hits{Docs: r.mem.List(in), Scores: window.Zeroes[float32](r.mem, in.N)}
	}
	inParts(in, r.mem, func(part window.Set, from, to int) { r.rewrite(part, hits.Scores[from:to]) })
	return hits.Above(floor, r.mem)
}

// floorOfQuery returns the least score of the query that can lead to floor.
func (r *rescorer) floorOfQuery(floor float32) float32 {
	if floor != r.floor {
		r.floor, r.queryFloor = floor, leastFloat(func(score float32) bool { return r.most(score) >= floor })
	}
	return r.queryFloor
}

// atLeast returns an explanation unless its document scores too little.
func atLeast(minScore *float32, w plan.Weight, seg *plan.Segment, doc int, e *plan.Explanation) *plan.Explanation {
	if minScore != nil && w.Open(seg).Match(seg.Only(doc)).N == 0 {
		return nil
	}
	return e
}
