package mapping

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Covered reports whether the scanned document surely adds no field to the mapping. It looks only at
// keys, so it is much cheaper than [Parser.Parse], and does not tell whether that would succeed.
func (p *Parser) Covered() bool {
	if !p.scanned {
		return false
	}
	p.Source() // which applies the edits
	return p.covers(p.mapping.root, jsonscan.Root)
}

func (p *Parser) covers(n *node, value int) bool {
	if !n.isObject() {
		return !slices.ContainsFunc(n.copyTo, func(path string) bool { return p.mapping.nodes[path] == nil })
	}
	t := &p.tape
	kind := t.Kind(value)
	if n.disabled || !kind.IsContainer() {
		return true
	}
	for i, end := value+1, t.Next(value); i < end; i = t.Next(i) {
		child := n
		if kind == jsonscan.Object {
			child = n.child(view(t.Key(i)), t.KeyHash(i))
		}
		if child == nil {
			// A dotted key may lead into an object that takes new fields.
			if n.takesNewFields() || slices.Contains(t.Key(i), '.') {
				return false
			}
		} else if (child.isObject() || child.copyTo != nil) && !p.covers(child, i) {
			return false
		}
	}
	return true
}
