package plan

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/window"
)

// Above returns the hits that score at least floor. It overwrites the scores of h.
func (h Hits) Above(floor float32, mem *window.Scratch) Hits {
	if floor <= 0 || len(h.Docs) == 0 {
		return h
	}
	docs := window.Make[uint16](mem, len(h.Docs))
	n := keepScores(docs, h.Docs, h.Scores, floor)
	return Hits{docs[:n], h.Scores[:n]}
}

// Within returns the hits that are in a subset of their documents. It overwrites the scores of h.
func (h Hits) Within(subset window.Set, mem *window.Scratch) Hits {
	if subset.N == len(h.Docs) {
		return h
	}
	docs, indexes := mem.Locate(mem.List(subset), h.Docs)
	for i, index := range indexes {
		h.Scores[i] = h.Scores[index]
	}
	return Hits{docs, h.Scores[:len(docs)]}
}

// indexesIn returns the index of each hit in docs, which holds them all.
func (h Hits) indexesIn(docs []uint16, mem *window.Scratch) []uint16 {
	if len(h.Docs) == len(docs) {
		return window.Offsets(0, len(docs))
	}
	_, indexes := mem.Locate(h.Docs, docs)
	return indexes
}

// uniformHits gives all of a set's documents one score.
func uniformHits(set window.Set, score float32, mem *window.Scratch) Hits {
	scores := window.Make[float32](mem, set.N)
	for i := range scores {
		scores[i] = score
	}
	return Hits{mem.List(set), scores}
}

// match is m.Match, for any number of candidates.
func match(m Matcher, in window.Set) window.Set {
	if in.N == 0 {
		return in
	}
	return m.Match(in)
}

// narrow returns, cheaply, some of any number of candidates, among which are all that match.
func narrow(m Matcher, in window.Set) window.Set {
	if costly, ok := m.(Costly); ok && in.N > 0 {
		return costly.Narrow(in)
	}
	return match(m, in)
}

func isCostly(m Matcher) bool {
	_, costly := m.(Costly)
	return costly
}

// needed returns what the parts of a score must add up to, before any rounding, if it is to reach floor.
func needed(floor float32) float64 { return float64(floor) * (1 - 1.0/(1<<21)) }

// floorOf returns a floor that lets every score from least on pass.
func floorOf(least float64) float32 {
	if !(least > 0) {
		return 0
	}
	return float32(min(least*(1-1.0/(1<<22)), math.MaxFloat32))
}

// scoreOf returns a document's score, and whether it matches.
func scoreOf(w Weight, seg *Segment, doc int) (score float32, matches bool) {
	seg.Shard.CheckContext()
	defer seg.Scratch().Release(seg.Scratch().Mark())
	if scorer := w.Open(seg); scorer != nil {
		if hits := scorer.Score(seg.Only(doc), 0); len(hits.Docs) > 0 {
			return hits.Scores[0], true
		}
	}
	return 0, false
}
