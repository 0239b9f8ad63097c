package plan

import (
	"fmt"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Boost multiplies the scores of a node.
type Boost struct {
	Node
	By float32
}

func (b Boost) String() string { return fmt.Sprintf("(%v)^%s", b.Node, java.Float(b.By)) }

// Children implements [Parent].
func (b Boost) Children() []Node { return []Node{b.Node} }

// Weigh implements [Node].
func (b Boost) Weigh(shard *Shard, boost float32, scored bool) Weight {
	return b.Node.Weigh(shard, b.By*boost, scored)
}

// Constant matches what Node does, with the score 1.
type Constant struct{ Node }

func (c Constant) String() string { return fmt.Sprintf("ConstantScore(%v)", c.Node) }

// Children implements [Parent].
func (c Constant) Children() []Node { return []Node{c.Node} }

// Weigh implements [Node].
func (c Constant) Weigh(shard *Shard, boost float32, scored bool) Weight {
	inner := c.Node.Weigh(shard, 1, false)
	if !scored {
		return inner
	}
	w := shard.constantWeights.one()
	w.node, w.score, w.inner = c.Node, boost, inner
	return w
}

// All matches every document, with the score 1.
type All struct{}

func (All) String() string { return "*:*" }

// Weigh implements [Node].
func (a All) Weigh(shard *Shard, boost float32, _ bool) Weight {
	return shard.ConstantWeight(a, boost, Everything)
}

// Everything returns the matcher of all documents.
func Everything(seg *Segment) Matcher { return everything{seg} }

type everything struct{ seg *Segment }

// isEverything reports whether a scorer is known to match all documents.
func isEverything(s Scorer) bool {
	constant, ok := s.(*constantScorer)
	if ok {
		_, ok = constant.Matcher.(everything)
	}
	return ok
}

func (e everything) Cost() int                    { return e.seg.Docs() }
func (everything) Next(w int) int                 { return w }
func (everything) Match(in window.Set) window.Set { return in }

// None matches no document.
type None struct{}

func (None) String() string { return `MatchNoDocsQuery("")` }

// Weigh implements [Node].
func (None) Weigh(*Shard, float32, bool) Weight { return nothing{} }

type nothing struct{}

func (nothing) Open(*Segment) Scorer               { return nil }
func (nothing) Explain(*Segment, int) *Explanation { return nil }

// ConstantWeight returns the weight of a node whose matches all have one score. open returns nil if
// nothing in the segment matches.
func (s *Shard) ConstantWeight(node Node, score float32, open func(*Segment) Matcher) Weight {
	w := s.constantWeights.one()
	w.node, w.score, w.open = node, score, open
	return w
}

type constantWeight struct {
	node  Node
	score float32
	open  func(*Segment) Matcher
	inner Weight // in place of open, if this is the weight of a [Constant] of the node
}

func (w *constantWeight) matcher(seg *Segment) Matcher {
	if w.inner != nil {
		return w.inner.Open(seg)
	}
	return w.open(seg)
}

func (w *constantWeight) Open(seg *Segment) Scorer {
	m := w.matcher(seg)
	if m == nil {
		return nil
	}
	s := seg.Shard.constantScorers.one()
	s.Matcher, s.score, s.mem = m, w.score, seg.Scratch()
	return asCostlyAs(s, m)
}

func (w *constantWeight) Explain(seg *Segment, doc int) *Explanation {
	if m := w.matcher(seg); m == nil || m.Match(seg.Only(doc)).N == 0 {
		return nil
	}
	node := w.node
	if w.inner != nil {
		node = Constant{node}
	}
	if w.score == 1 {
		return Explain(1, node.String())
	}
	return Explain(w.score, node.String()+"^"+java.Float(w.score))
}

type constantScorer struct {
	Matcher
	score float32
	mem   *window.Scratch
}

func (c *constantScorer) Bound(int) float32 { return c.score }

func (c *constantScorer) Score(in window.Set, floor float32) Hits {
	if c.score < floor {
		return Hits{}
	}
	return uniformHits(c.Match(in), c.score, c.mem)
}

// costlyScorer makes a scorer [Costly].
type costlyScorer struct {
	Scorer
	narrow func(window.Set) window.Set
}

func (c *costlyScorer) Narrow(in window.Set) window.Set { return c.narrow(in) }

// asCostlyAs returns a scorer that matches what m does, and is [Costly] if that is.
func asCostlyAs(s Scorer, m Matcher) Scorer {
	if costly, ok := m.(Costly); ok {
		return &costlyScorer{s, costly.Narrow}
	}
	return s
}
