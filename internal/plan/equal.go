package plan

import (
	"bytes"
	"reflect"
	"slices"
)

// equal reports whether two nodes are the same query. The order of clauses does not count.
func equal(x, y Node) bool {
	switch a := x.(type) {
	case *Term:
		b, alike := y.(*Term)
		return alike && a.equals(b)
	case *Boost:
		b, alike := y.(*Boost)
		return alike && a.By == b.By && equal(a.Node, b.Node)
	case *Constant:
		b, alike := y.(*Constant)
		return alike && equal(a.Node, b.Node)
	case *DisMax:
		b, alike := y.(*DisMax)
		return alike && a.TieBreaker == b.TieBreaker && equalInAnyOrder(a.Nodes, b.Nodes)
	case *Bool:
		b, alike := y.(*Bool)
		return alike && a.MinShould == b.MinShould && equalInAnyOrder(a.Must, b.Must) &&
			equalInAnyOrder(a.Should, b.Should) && equalInAnyOrder(a.Filter, b.Filter) && equalInAnyOrder(a.MustNot, b.MustNot)
	}
	return reflect.DeepEqual(x, y)
}

// equals disregards Docs, as the server does. So of a term that two fuzzy words reach, one's rarity counts.
func (t *Term) equals(other *Term) bool {
	return bytes.Equal(t.Term, other.Term) && t.Field == other.Field
}

func equalInAnyOrder(a, b []Node) bool {
	if len(a) != len(b) {
		return false
	}
	unmatched := append(make([]Node, 0, 8), b...)
	for _, node := range a {
		i := slices.IndexFunc(unmatched, func(other Node) bool { return equal(node, other) })
		if i < 0 {
			return false
		}
		unmatched[i] = unmatched[0]
		unmatched = unmatched[1:]
	}
	return true
}

// nodeSet finds a node in a list.
type nodeSet struct {
	nodes  []Node
	byText map[string][]int // only for a long list
}

func newNodeSet(nodes []Node) nodeSet {
	const long = 64
	s := nodeSet{nodes: nodes}
	if len(nodes) > long {
		s.byText = make(map[string][]int, len(nodes))
		for i, node := range nodes {
			text := node.String()
			s.byText[text] = append(s.byText[text], i)
		}
	}
	return s
}

// indexBelow returns the first place before end of a node that equals n, or else end.
func (s nodeSet) indexBelow(n Node, end int) int {
	if s.byText != nil {
		for _, i := range s.byText[n.String()] {
			if i < end && equal(s.nodes[i], n) {
				return i
			}
		}
		return end
	}
	for i, node := range s.nodes[:end] {
		if equal(node, n) {
			return i
		}
	}
	return end
}

func (s nodeSet) has(n Node) bool { return s.indexBelow(n, len(s.nodes)) < len(s.nodes) }

// distinct returns the nodes without their repeats.
func distinct(nodes []Node) []Node {
	if len(nodes) < 2 {
		return nodes
	}
	set, kept := newNodeSet(nodes), make([]Node, 0, len(nodes))
	for i, node := range nodes {
		if set.indexBelow(node, i) == i {
			kept = append(kept, node)
		}
	}
	return kept
}
