package plan

import (
	"github.com/shardsmith/shardsmith/internal/window"
)

// Hit is a document of a shard, and its score.
type Hit struct {
	Doc   int
	Score float32
}

// Ranking asks for a weight's best documents: by descending score, and then in order.
type Ranking struct {
	// Size may be 0, and the weight then need not be scored.
	Size int
	// After, unless nil, leaves out the hits up to and including itself.
	After *Hit
	// CountTo is the number of matches up to which the total must be exact. It is 0 if no total is
	// wanted, and math.MaxInt for all.
	CountTo int
	// Matches, unless nil, is given all matches, a window at a time and in order.
	Matches func(*Segment, window.Set)
}

// Rank returns the best hits in order, and the number of matches. A total above CountTo is a lower bound.
//
// Counting and ranking are separate passes over each window, since one needs no scores and the other
// few of the matches.
func (s *Shard) Rank(weight Weight, r Ranking) (hits []Hit, total int) {
	best := newLeaders(r.Size, r.After, s.keys[:0])
	s.Each(func(seg *Segment) {
		known := false // the segment's total, without a pass
		counts := func() bool { return r.Matches != nil || r.CountTo > 0 && total <= r.CountTo && !known }
		if r.Size == 0 && !counts() {
			return
		}
		scorer := weight.Open(seg)
		if scorer == nil {
			return
		}
		if term, ok := scorer.(*termScorer); ok && r.Matches == nil && seg.Live == nil && counts() {
			if total, known = total+term.docs, true; r.Size == 0 {
				return
			}
		}
		for in := range seg.Candidates(scorer) {
			counted := counts()
			if counted {
				matches := scorer.Match(in)
				if total += matches.N; r.Matches != nil && matches.N > 0 {
					r.Matches(seg, matches)
				}
				if matches.Bits() == nil || isConjunction(scorer) || isUniform(scorer) {
					in = matches
				}
			} else if r.Size == 0 {
				return
			}
			if r.Size > 0 && in.N > 0 {
				best.offer(seg, scorer, in, counted)
			}
		}
	})
	hits, s.keys = best.hits(), best.keys
	return hits, total
}

// fewCandidates are not worth dividing or narrowing.
const fewCandidates = 48

// isConjunction reports whether a scorer is likely to match far less than it costs.
func isConjunction(s Scorer) bool {
	sum, ok := s.(*sum)
	return ok && len(sum.needed) > 1 || isCostly(s)
}

// isUniform reports whether all matches of a scorer have one score, which is its bound.
func isUniform(s Scorer) bool {
	switch s := s.(type) {
	case *costlyScorer:
		return isUniform(s.Scorer)
	case *termScorer:
		return !s.hasFreqs && s.lengths == nil
	}
	_, constant := s.(*constantScorer)
	return constant
}

// offer adds the best of a window's candidates. The floor rises only between calls of the scorer, so
// the first calls of a search get few of them, and each further one gets more.
func (l *leaders) offer(seg *Segment, scorer Scorer, in window.Set, narrowed bool) {
	bound, mem := scorer.Bound(int(in.Window)), seg.Scratch()
	firstWin := l.after == 0 && isUniform(scorer)
	switch {
	case bound < l.floor:
		return
	case narrowed && firstWin:
		l.add(seg.Base+in.Base(), uniformHits(mem.First(in, l.size), bound, mem))
		return
	case !narrowed && isConjunction(scorer):
		in = narrow(scorer, in)
	}
	expected := min(in.N, scorer.Cost()*in.Len()/seg.Docs()+1)
	for part := (window.Span{Window: in.Window}); in.N > 0 && part.To < in.To && bound >= l.floor; {
		quota := max(l.offered*(growth-1), 2*l.size, fewCandidates)
		part.From, part.To = part.To, int32(min(int64(part.To)+int64(quota)*int64(in.To)/int64(expected)&^63+64, int64(in.To)))
		if in.To-part.To < int32(part.Len()/2) {
			part.To = in.To
		}
		l.offered += expected * part.Len() / in.Len()
		mark := mem.Mark()
		if candidates := in.Part(part); candidates.N > 0 && firstWin {
			l.add(seg.Base+in.Base(), uniformHits(mem.First(scorer.Match(candidates), l.size), bound, mem))
		} else if candidates.N > 0 {
			l.add(seg.Base+in.Base(), scorer.Score(candidates, l.floor))
		}
		mem.Release(mark)
	}
}

const growth = 4
