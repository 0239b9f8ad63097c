package mapping

import (
	"iter"
	"math"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Inexact yields the path and the text of each fraction that the scanned document has for a field of integers, and of each
// integer that its double would round. Like [Parser.Covered], it is much cheaper than [Parser.Parse].
func (p *Parser) Inexact() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if p.scanned {
			p.Source() // which applies the edits
			p.inexactIn(p.mapping.root, jsonscan.Root, yield)
		}
	}
}

func (p *Parser) inexactIn(n *node, at int, yield func(string, []byte) bool) (more bool) {
	t := &p.tape
	kind := t.Kind(at)
	if !kind.IsContainer() {
		return !n.changes(value{kind: kind, text: t.Text(at)}) || yield(n.path, t.Text(at))
	}
	for i, end := at+1, t.Next(at); i < end; i = t.Next(i) {
		child := n
		if kind == jsonscan.Object {
			if !n.isObject() {
				break
			}
			if child = n.child(view(t.Key(i)), t.KeyHash(i)); child == nil { // the key may be dotted
				child = p.mapping.nodes[joinPath(n.path, view(t.Key(i)))]
			}
		}
		if child != nil && (child.isObject() && !child.disabled || child.typ.kind == Number) && !p.inexactIn(child, i, yield) {
			return false
		}
	}
	return true
}

// changes reports whether a field takes a single value as another number.
func (n *node) changes(v value) bool {
	switch class := n.typ.class; {
	case class == doubleClass && v.kind == jsonscan.Integer && len(v.text) >= len("9007199254740993"):
		sort, _ := numberSort(v)
		return sort == longOnlySort
	case (class == integerClass || class == unsignedClass) && n.coerce && n.counter == nil && (v.kind == jsonscan.Fraction || v.kind == jsonscan.String):
		f, err := parseJavaFloat(v.text, 64)
		return err == nil && isFinite(f) && f != math.Trunc(f)
	}
	return false
}
