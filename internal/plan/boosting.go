package plan

import (
	"fmt"
	"math"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Boosting matches what Positive does. Its scores are multiplied by Factor where Negative matches too.
type Boosting struct {
	Positive, Negative Node
	Factor             float32
}

func (b *Boosting) String() string {
	return fmt.Sprintf("FunctionScoreQuery(%v, scored by boost(queryboost(score(%v))^%s))", b.Positive, b.Negative, java.Float(b.Factor))
}

// Children implements [Parent].
func (b *Boosting) Children() []Node { return []Node{b.Positive} }

// Weigh implements [Node].
func (b *Boosting) Weigh(shard *Shard, boost float32, scored bool) Weight {
	positive := b.Positive.Weigh(shard, 1, scored)
	if !scored {
		return positive
	}
	return &boostingWeight{b, positive, b.Negative.Weigh(shard, 1, false), boost}
}

type boostingWeight struct {
	node               *Boosting
	positive, negative Weight
	boost              float32
}

func (w *boostingWeight) Open(seg *Segment) Scorer {
	positive := w.positive.Open(seg)
	if positive == nil {
		return nil
	}
	s := &boostingScorer{positive, w.negative.Open(seg), float64(w.node.Factor), float64(w.boost), seg.Scratch()}
	return asCostlyAs(s, positive)
}

func (w *boostingWeight) Explain(seg *Segment, doc int) *Explanation {
	e := w.positive.Explain(seg, doc)
	if e == nil {
		return nil
	}
	if w.negative.Explain(seg, doc) != nil {
		factor := Explain(w.node.Factor, fmt.Sprintf("Matched boosting query score(%v)", w.node.Negative))
		e = Explain(e.Value*factor.Value, "product of:", e, factor)
	}
	if w.boost == 1 {
		return Explain(e.Value, fmt.Sprintf("weight(%v), result of:", w.node), e)
	}
	score, _ := scoreOf(w, seg, doc)
	return Explain(score, fmt.Sprintf("weight(%v), product of:", w.node), Explain(w.boost, "boost"), e)
}

type boostingScorer struct {
	Scorer
	negative      Matcher // or nil
	factor, boost float64
	mem           *window.Scratch
}

// most is the greatest factor of any score.
func (s *boostingScorer) most() float64 { return max(s.factor, 1) * s.boost }

func (s *boostingScorer) Bound(w int) float32 {
	return float32(float64(min(s.Scorer.Bound(w), math.MaxFloat32)) * max(s.factor, 1) * s.boost)
}

func (s *boostingScorer) Score(in window.Set, floor float32) Hits {
	hits := s.Scorer.Score(in, floorOf(needed(floor)/s.most()))
	var demoted []uint16
	if s.negative != nil {
		demoted = s.mem.List(match(s.negative, in.OfList(hits.Docs)))
	}
	for i, doc := range hits.Docs {
		score := float64(hits.Scores[i])
		if len(demoted) > 0 && demoted[0] == doc {
			score, demoted = score*s.factor, demoted[1:]
		}
		hits.Scores[i] = float32(score * s.boost)
	}
	return hits.Above(floor, s.mem)
}
