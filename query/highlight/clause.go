package highlight

import (
	"bytes"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/scoring"
)

// clause is a part of a query that tokens can match: a pattern, or one or more words.
type clause struct {
	field   string
	boost   float32
	pattern plan.Pattern
	words   []plan.Word
	slop    int
	// phrase is false for a bare term. prefix says that the last word holds prefixes.
	phrase, prefix bool
	// opaque marks what lies under a node in which the server's unified highlighter seeks no phrases.
	opaque bool

	slot int // the first of its slots in the lexicon, of which it has one for each word, or one for the pattern
}

// collector lists the clauses of a query that seek in some fields, in order.
type collector struct {
	accepts func(field string) bool
	plain   bool
	clauses []clause
}

// collect adds the clauses of a node. c holds what they inherit.
func (k *collector) collect(node plan.Node, c clause) {
	switch n := node.(type) {
	case *plan.Term:
		c.field, c.words = n.Field, []plan.Word{{Terms: [][]byte{n.Term}}}
	case *plan.Phrase:
		c.field, c.words, c.slop, c.phrase = n.Field, n.Words, n.Slop, true
	case *plan.PhrasePrefix:
		c.field, c.words, c.slop, c.phrase, c.prefix = n.Field, n.Words, n.Slop, true, true
	case plan.Pattern:
		c.field, c.pattern = n.FieldName(), n
	case plan.Parent:
		if k.enters(node, &c) {
			for _, child := range n.Children() {
				k.collect(child, c)
			}
		}
		return
	default:
		return
	}
	if k.accepts(c.field) {
		k.clauses = append(k.clauses, c)
	}
}

// enters reports whether the server looks into a parent, and notes in c what its children inherit.
func (k *collector) enters(parent plan.Node, c *clause) bool {
	switch n := parent.(type) {
	case *plan.Boost:
		c.boost *= n.By
	case *scoring.FunctionScore, *scoring.ScriptScore:
		c.opaque = true
	case *plan.Blend:
		c.opaque = true
		return k.plain || !slices.ContainsFunc(n.Terms, func(t plan.Term) bool { return !k.accepts(t.Field) })
	}
	return true
}

// settleOpaque does with opaque clauses what the server's unified highlighter does. Beside a phrase that
// it can see they are lost, and without one their words match anywhere.
func settleOpaque(clauses []clause) (settled []clause) {
	strict := slices.ContainsFunc(clauses, func(c clause) bool { return c.phrase && !c.opaque })
	for _, c := range clauses {
		if c.opaque && c.pattern == nil {
			if strict {
				continue
			}
			if c.prefix {
				c.words = c.words[:len(c.words)-1]
			}
			c.phrase, c.prefix = false, false
		}
		settled = append(settled, c)
	}
	return settled
}

// lexicon says which slots of some clauses a term fills.
type lexicon struct {
	clauses []clause
	slots   int
	// ids numbers the terms that fill any slot, and fills has the slots of each. They grow with the
	// terms that tests accept.
	ids   map[string]int32
	terms []string
	fills [][]int32
	tests []test
	// lengths has, by a hash of the first byte, a bit for the length of each term that a clause names.
	lengths [64]uint16
}

// test fills a slot with the terms that it accepts.
type test struct {
	slot    int32
	accepts func(term []byte) bool
}

const noTerm = -1

func newLexicon(clauses []clause) *lexicon {
	x := &lexicon{clauses: clauses, ids: map[string]int32{}}
	for i := range clauses {
		c := &clauses[i]
		c.slot, x.slots = x.slots, x.slots+max(len(c.words), 1)
		if c.pattern != nil {
			x.tests = append(x.tests, test{int32(c.slot), c.pattern.Accepts})
		} else if c.prefix {
			x.tests = append(x.tests, test{int32(x.slots - 1), func(term []byte) bool {
				return slices.ContainsFunc(c.words[len(c.words)-1].Terms, func(prefix []byte) bool { return bytes.HasPrefix(term, prefix) })
			}})
		}
	}
	for _, c := range clauses {
		for i, word := range c.words {
			if !c.prefix || i < len(c.words)-1 {
				for _, term := range word.Terms {
					x.name(term, int32(c.slot+i))
				}
			}
		}
	}
	return x
}

// name makes a term fill a slot.
func (x *lexicon) name(term []byte, slot int32) {
	if len(term) == 0 {
		return
	}
	x.lengths[term[0]%64] |= 1 << (len(term) % 16)
	if id := x.find(term); id == noTerm {
		x.add(term, []int32{slot})
	} else if !slices.Contains(x.fills[id], slot) {
		x.fills[id] = append(x.fills[id], slot)
	}
}

func (x *lexicon) add(term []byte, slots []int32) int32 {
	id := int32(len(x.fills))
	x.terms, x.fills = append(x.terms, string(term)), append(x.fills, slots)
	x.ids[x.terms[id]] = id
	return id
}

// find returns the number of a term, or noTerm if it fills no slot.
func (x *lexicon) find(term []byte) int32 {
	if len(term) == 0 {
		return noTerm
	}
	named := x.lengths[term[0]%64]>>(len(term)%16)&1 != 0
	if named {
		if id, found := x.ids[string(term)]; found {
			return id
		}
	}
	var room [4]int32
	slots := room[:0]
	for _, t := range x.tests {
		if t.accepts(term) {
			slots = append(slots, t.slot)
		}
	}
	if len(slots) == 0 {
		return noTerm
	}
	if id, found := x.ids[string(term)]; found {
		return id
	}
	return x.add(term, slices.Clone(slots))
}
