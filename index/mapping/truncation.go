package mapping

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Truncated returns the first value of the scanned document whose fraction a field of integers would drop, and that field.
// The path is empty if there is none. Like [Parser.Covered], it is much cheaper than [Parser.Parse].
func (p *Parser) Truncated() (path string, text []byte) {
	if !p.scanned {
		return "", nil
	}
	p.Source() // which applies the edits
	return p.truncatedIn(p.mapping.root, jsonscan.Root)
}

func (p *Parser) truncatedIn(n *node, at int) (path string, text []byte) {
	t := &p.tape
	kind := t.Kind(at)
	if !kind.IsContainer() {
		if n.truncates() && (kind == jsonscan.Fraction || kind == jsonscan.String) {
			if f, err := parseJavaFloat(t.Text(at), 64); err == nil && isFinite(f) && f != math.Trunc(f) {
				return n.path, t.Text(at)
			}
		}
		return "", nil
	}
	for i, end := at+1, t.Next(at); i < end && path == ""; i = t.Next(i) {
		child := n
		if kind == jsonscan.Object {
			if !n.isObject() || t.Kind(i) == jsonscan.Integer {
				continue
			}
			if child = n.child(view(t.Key(i)), t.KeyHash(i)); child == nil { // the key may be dotted
				child = p.mapping.nodes[joinPath(n.path, view(t.Key(i)))]
			}
		}
		if child != nil && (child.isObject() && !child.disabled || child.truncates()) {
			path, text = p.truncatedIn(child, i)
		}
	}
	return path, text
}

func (n *node) truncates() bool {
	return (n.typ.class == integerClass || n.typ.class == unsignedClass) && n.coerce && n.counter == nil
}
