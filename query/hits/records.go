package hits

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// recordSetters is a weight that leaves out most of the matches that do not outscore an earlier one of
// their group, and so cannot head it. It serves only a ranking, which scores each document once and in order.
type recordSetters struct {
	plan.Weight
	groups *groups
	size   int // of the ranking
}

func (w recordSetters) Open(seg *plan.Segment) plan.Scorer {
	scorer, column := w.Weight.Open(seg), w.groups.column(seg)
	if scorer == nil || column == nil || !column.Single() {
		return scorer
	}
	// Too few groups would never fill the ranking, which would then skip nothing.
	if least, most := column.Bounds(); uint64(most-least) < uint64(w.size) {
		return scorer
	}
	return &recordScorer{Scorer: scorer, column: column, mem: seg.Scratch()}
}

type recordScorer struct {
	plan.Scorer
	column *native.Column
	mem    *window.Scratch
	// best has the record of the last group that had each slot.
	best [recordSlots]struct {
		group int64
		score float32
		known bool
	}
}

const recordSlots = 128

func (s *recordScorer) Score(in window.Set, floor float32) plan.Hits {
	all := s.Scorer.Score(in, floor)
	if len(all.Docs) == 0 {
		return all
	}
	holders, groups := s.column.Read(in.OfList(all.Docs), s.mem)
	docs, n, next := window.Make[uint16](s.mem, len(all.Docs)), 0, 0
	for i, doc := range all.Docs {
		score := all.Scores[i]
		if next < len(holders) && holders[next] == doc {
			group := groups[next]
			next++
			best := &s.best[hashedBit(group)/(hashedBits/recordSlots)]
			if best.group == group && best.score >= score && best.known {
				continue
			}
			best.group, best.score, best.known = group, score, true
		}
		docs[n], all.Scores[n] = doc, score
		n++
	}
	return plan.Hits{Docs: docs[:n], Scores: all.Scores[:n]}
}
