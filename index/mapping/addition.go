package mapping

import (
	"maps"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// ReadsAs reports whether m surely makes the same as old of each document that old takes without growing.
// It may have further fields, where no such document has a value but null. Both have the same settings.
func (m *Mapping) ReadsAs(old *Mapping) bool { return m.root.readsAs(old.root) }

func (n *node) readsAs(old *node) bool {
	if n.typ != old.typ || n.parameters() != old.parameters() {
		return false
	}
	for _, was := range old.children {
		if was != nil && n.childNamed(was.name) == nil {
			return false
		}
	}
	skipsUnmapped := old.dynamic == dynamicFalse || old.dynamic == dynamicTemplatesOrSkip
	for _, child := range n.children {
		if child == nil {
			continue
		}
		if was := old.childNamed(child.name); was != nil && !child.readsAs(was) || was == nil && (skipsUnmapped || !child.ignoresNull()) {
			return false
		}
	}
	return true
}

// parameters shows a definition without an object's members, and without what parsing does not heed.
func (n *node) parameters() string {
	own := maps.Clone(n.definition)
	for _, key := range []string{"type", "properties", "_meta", "meta"} {
		delete(own, key)
	}
	return show(own)
}

// ignoresNull reports whether a null or an empty array leaves no trace in a field, or in any that it contains.
func (n *node) ignoresNull() bool {
	for _, within := range [][]*node{n.children, n.multiFields} {
		for _, inner := range within {
			if inner != nil && !inner.ignoresNull() {
				return false
			}
		}
	}
	if n.isObject() {
		return n.typ != nestedType
	}
	return n.typ.kind != Other && !n.takesObjects() && n.typ.class != constantClass && n.counter == nil && n.copyTo == nil && n.nullValue.kind == jsonscan.Null
}
