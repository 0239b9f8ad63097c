package search

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// atLeast is those matches of a weight that reach a score.
type atLeast struct {
	plan.Weight
	least float32
}

func (w atLeast) Open(seg *plan.Segment) plan.Scorer {
	if scorer := w.Weight.Open(seg); scorer != nil {
		return &atLeastScorer{scorer, w.least, seg.Scratch()}
	}
	return nil
}

type atLeastScorer struct {
	plan.Scorer
	least float32
	mem   *window.Scratch
}

func (s *atLeastScorer) Match(in window.Set) window.Set { return in.OfList(s.Score(in, 0).Docs) }

func (s *atLeastScorer) Score(in window.Set, floor float32) plan.Hits {
	if s.Bound(int(in.Window)) < s.least {
		return plan.Hits{}
	}
	all := s.Scorer.Score(in, max(floor, s.least))
	kept := plan.Hits{Docs: window.Make[uint16](s.mem, len(all.Docs))[:0], Scores: all.Scores[:0]}
	for i, score := range all.Scores {
		if score >= s.least {
			kept.Docs, kept.Scores = append(kept.Docs, all.Docs[i]), append(kept.Scores, score)
		}
	}
	return kept
}

// endAfter returns the document at which a search stops that may take only n matches, if it does stop.
// Like the server, it stops at one match more, or else at the start of the next segment.
func endAfter(shard *plan.Shard, weight plan.Weight, n int) (end int, stops bool) {
	shard.Each(func(seg *plan.Segment) {
		if n == 0 && !stops {
			end, stops = seg.Base, true
		}
		if stops {
			return
		}
		scorer := weight.Open(seg)
		if scorer == nil {
			return
		}
		for in := range seg.Candidates(scorer) {
			matches := scorer.Match(in)
			if matches.N > n {
				end, stops = seg.Base+in.Base()+int(seg.Scratch().List(matches)[n]), true
				return
			}
			n -= matches.N
		}
	})
	return end, stops
}

// before returns the weight of the matches that come before one of the shard's documents.
func before(shard *plan.Shard, weight plan.Weight, scored bool, end int) plan.Weight {
	return plan.Restrict(shard, weight, scored, func(seg *plan.Segment) func(window.Set) window.Set {
		if seg.Base >= end {
			return nil
		}
		return func(in window.Set) window.Set {
			switch offset := end - seg.Base - in.Base(); {
			case offset >= int(in.To):
				return in
			case offset <= int(in.From):
				return in.Empty()
			default:
				docs := seg.Scratch().List(in)
				return in.OfList(docs[:window.Search(docs, uint16(offset))])
			}
		}
	})
}
