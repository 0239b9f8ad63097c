package highlight

import (
	"bytes"
	"slices"
)

// lexicon says which slots of some clauses a term fills.
type lexicon struct {
	clauses []clause
	slots   int
	// ids numbers the terms that fill any slot, and fills has the slots of each. They grow with the
	// terms that tests accept.
	ids   map[string]int32
	terms [][]byte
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
			x.tests = append(x.tests, test{int32(c.slot), c.accepts})
		}
		for j, word := range c.words {
			if c.holdsPrefixes(j) {
				x.tests = append(x.tests, test{int32(c.slot + j), func(term []byte) bool {
					return slices.ContainsFunc(word.Terms, func(prefix []byte) bool { return bytes.HasPrefix(term, prefix) })
				}})
			}
		}
	}
	for _, c := range clauses {
		for i, word := range c.words {
			if !c.holdsPrefixes(i) {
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
	x.lengths[initial(term)] |= 1 << (len(term) % 16)
	if id := x.find(term); id == noTerm {
		x.add(term, []int32{slot})
	} else if !slices.Contains(x.fills[id], slot) {
		x.fills[id] = append(x.fills[id], slot)
	}
}

func initial(term []byte) byte {
	if len(term) == 0 {
		return 0
	}
	return term[0] % 64
}

func (x *lexicon) add(term []byte, slots []int32) int32 {
	id := int32(len(x.fills))
	x.terms, x.fills = append(x.terms, bytes.Clone(term)), append(x.fills, slots)
	x.ids[string(term)] = id
	return id
}

// find returns the number of a term, or noTerm if it fills no slot.
func (x *lexicon) find(term []byte) int32 {
	if x.lengths[initial(term)]>>(len(term)%16)&1 != 0 {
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
