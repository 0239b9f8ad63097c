package plan

import (
	"math"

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
	stride := 0
	s.Each(func(seg *Segment) {
		counts := func() bool { return r.Matches != nil || r.CountTo > 0 && total <= r.CountTo }
		if r.Size == 0 && !counts() {
			return
		}
		scorer := weight.Open(seg)
		if scorer == nil {
			return
		}
		if stride == 0 {
			stride = firstStride(r.Size, scorer.Cost(), seg.Docs())
		}
		for in := range seg.Candidates(scorer) {
			if counts() {
				matches := scorer.Match(in)
				if total += matches.N; matches.N == 0 {
					continue
				}
				if r.Matches != nil {
					r.Matches(seg, matches)
				}
				if matches.Bits == nil {
					in = matches
				}
			} else if r.Size == 0 {
				return
			}
			// The floor rises only between calls, so they start short and grow.
			for part := (window.Span{Window: in.Window}); r.Size > 0 && part.To < in.To; {
				if best.floor > 0 && scorer.Bound(int(in.Window)) < best.floor {
					break
				}
				if part.From, part.To = part.To, min(part.To+int32(stride), in.To); in.N <= fewCandidates {
					part.To = in.To
				}
				mark := s.Scratch.Mark()
				if candidates := in.Part(part); candidates.N > 0 {
					best.add(seg.Base+in.Base(), scorer.Score(candidates, best.floor))
				}
				s.Scratch.Release(mark)
				stride = min(stride*strideGrowth, window.Size)
			}
		}
	})
	hits, s.keys = best.hits(), best.keys
	return hits, total
}

const (
	strideGrowth  = 4
	fewCandidates = 128
)

// firstStride returns a length of span that should hold a few times the hits that are wanted.
func firstStride(size, cost, docs int) int {
	wanted := float64(max(2*size, fewCandidates))
	return int(math.Min(wanted*float64(docs)/float64(max(cost, 1)), window.Size-1))&^63 + 64
}
