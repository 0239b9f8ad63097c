package plan

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// MaxClauses is how many clauses a [Bool] may have, and about how many leaves a whole query may.
const MaxClauses = 1024

// CheckClauses raises an error if n clauses are too many.
func CheckClauses(n int) {
	if n > MaxClauses {
		fault.Refuse(fault.TooManyClauses, "the query has too many clauses: the limit is %d", MaxClauses)
	}
}

// Simplify returns the node that the server would run in place of n. The matches are the same, but the
// shape decides how sums and boosts are rounded, and how a score is explained.
//
// The tree is changed in rounds, in each of which every node takes at most one step, because the order
// in which boosts meet shows in their product.
func Simplify(n Node) Node {
	var s simplifier
	return s.simplify(n)
}

// Simplifier is for nodes that may be parts of each other. It works out each bool's step only once.
type Simplifier struct{ steps map[*Bool]step }

// step is the result of a bool's round.
type step struct {
	next                Node
	changed, needsShard bool
}

// Simplify is like the function [Simplify].
func (r *Simplifier) Simplify(n Node) Node {
	if r.steps == nil {
		r.steps = map[*Bool]step{}
	}
	s := simplifier{steps: r.steps}
	return s.simplify(n)
}

func (s *simplifier) simplify(n Node) Node {
	simple, changed := s.round(n)
	if s.needsShard {
		return &Simplified{Written: n}
	}
	if !changed {
		checkLeaves(n)
		return n
	}
	switch simple = s.settle(simple); simple.(type) {
	case All, None:
		return simple
	}
	if s.needsShard {
		simple = nil
	}
	return &Simplified{n, simple}
}

// Simplified is a node that runs in a simpler shape than it was written in. Its only child is the
// written one, whose terms are all still there to be highlighted.
type Simplified struct {
	Written Node
	// Simple is nil if it depends on the shard.
	Simple Node
}

// For returns the shape that runs on a shard.
func (n *Simplified) For(shard *Shard) Node {
	if n.Simple != nil {
		return n.Simple
	}
	s := simplifier{shard: shard}
	return s.settle(n.Written)
}

// Weigh implements [Node].
func (n *Simplified) Weigh(shard *Shard, boost float32, scored bool) Weight {
	return n.For(shard).Weigh(shard, boost, scored)
}

// Children implements [Parent].
func (n *Simplified) Children() []Node { return []Node{n.Written} }

func (n *Simplified) String() string {
	if n.Simple != nil {
		return n.Simple.String()
	}
	return n.Written.String()
}

// simplifier never changes a node, but makes new ones.
type simplifier struct {
	shard      *Shard
	needsShard bool           // there is no shard, and an [Expander] has been met
	steps      map[*Bool]step // nil if none are remembered
}

// recall is ofBool, unless the step is known.
func (s *simplifier) recall(b *Bool) (next Node, changed bool) {
	known, found := s.steps[b]
	if !found {
		own := simplifier{steps: s.steps}
		known.next, known.changed = own.ofBool(b)
		known.needsShard = own.needsShard
		s.steps[b] = known
	}
	s.needsShard = s.needsShard || known.needsShard
	return known.next, known.changed
}

func (s *simplifier) settle(n Node) Node {
	for changed := true; changed; {
		n, changed = s.round(n)
	}
	checkLeaves(n)
	return n
}

func (s *simplifier) round(node Node) (next Node, changed bool) {
	switch n := node.(type) {
	case *Term, *Phrase:
	case *Bool:
		if s.steps != nil {
			return s.recall(n)
		}
		return s.ofBool(n)
	case *Boost:
		return s.ofBoost(n)
	case *DisMax:
		return s.ofDisMax(n)
	case *Constant:
		inner, changed := s.ofFilter(n.Node)
		if isNone(inner) {
			return inner, true
		} else if changed {
			return &Constant{inner}, true
		}
	case Boost:
		return &n, true
	case Constant:
		return &n, true
	case *Simplified:
		next, _ = s.round(n.Written)
		return next, true
	case Expander:
		if s.shard != nil {
			return n.Expand(s.shard), true
		}
		s.needsShard = true
	}
	return node, false
}

func (s *simplifier) ofBoost(n *Boost) (next Node, changed bool) {
	inner, changed := s.round(n.Node)
	if n.By == 1 || isNone(inner) {
		return inner, true
	}
	if b, isBoost := inner.(*Boost); isBoost {
		return &Boost{b.Node, n.By * b.By}, true
	}
	if _, isConstant := inner.(*Constant); n.By == 0 && !isConstant {
		inner, changed = &Constant{inner}, true
	}
	if !changed {
		return n, false
	}
	return &Boost{inner, n.By}, true
}

func (s *simplifier) ofDisMax(n *DisMax) (next Node, changed bool) {
	switch {
	case len(n.Nodes) == 0:
		return None{}, true
	case len(n.Nodes) == 1:
		return n.Nodes[0], true
	case n.TieBreaker == 1:
		return &Bool{Should: n.Nodes}, true
	}
	if nodes, changed := s.ofEach(n.Nodes, true); changed {
		return &DisMax{nodes, n.TieBreaker}, true
	}
	return n, false
}

// ofEach gives each of the nodes its round.
func (s *simplifier) ofEach(nodes []Node, scored bool) (next []Node, changed bool) {
	for i, node := range nodes {
		if _, isTerm := node.(*Term); isTerm {
			continue
		}
		var stepped bool
		if scored {
			node, stepped = s.round(node)
		} else {
			node, stepped = s.ofFilter(node)
		}
		if stepped {
			if !changed {
				nodes, changed = slices.Clone(nodes), true
			}
			nodes[i] = node
		}
	}
	return nodes, changed
}

// ofFilter is the round of a node whose scores do not count.
func (s *simplifier) ofFilter(n Node) (next Node, changed bool) {
	n, changed = s.round(n)
	n, stripped := withoutScores(n)
	return n, changed || stripped
}

// withoutScores drops the outermost of what only serves scores. Later rounds reach the rest.
func withoutScores(node Node) (next Node, changed bool) {
	switch n := node.(type) {
	case *Boost:
		return n.Node, true
	case *Constant:
		return n.Node, true
	case *Bool:
		b := Bool{Filter: n.Filter, Should: n.Should, MustNot: n.MustNot, MinShould: n.MinShould}
		if changed = len(n.Must) > 0; changed {
			b.Filter = slices.Concat(n.Must, n.Filter)
		}
		if len(b.Filter) > 0 && len(b.Should) > 0 && b.MinShould == 0 {
			b.Should, changed = nil, true
		}
		for i, clause := range n.Should[:len(b.Should)] {
			if plain, stripped := withoutScores(clause); stripped {
				if &b.Should[0] == &n.Should[0] {
					b.Should = slices.Clone(b.Should)
				}
				b.Should[i], changed = plain, true
			}
		}
		if changed {
			return new(b), true
		}
	}
	return node, false
}

func isNone(n Node) bool { return n == Node(None{}) }
func isAll(n Node) bool  { return n == Node(All{}) }

// checkLeaves allows one leaf more than a bool may have clauses, as the server does.
func checkLeaves(n Node) { CheckClauses(leaves(n) - 1) }

func leaves(nodes ...Node) (count int) {
	for _, node := range nodes {
		switch n := node.(type) {
		case *Term, *Phrase, *Synonyms:
			count++
		case *Bool:
			count += leaves(n.Must...) + leaves(n.Filter...) + leaves(n.Should...) + leaves(n.MustNot...)
		case *Constant:
			count += leaves(n.Node)
		case *Boost:
			count += leaves(n.Node)
		case *Simplified:
			if n.Simple != nil {
				count += leaves(n.Simple)
			}
		case Parent:
			count += leaves(n.Children()...)
		default:
			count++
		}
	}
	return count
}
