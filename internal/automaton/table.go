package automaton

import (
	"slices"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/regular"
	"github.com/shardsmith/shardsmith/segment/native"
)

// table is a machine whose moves have been worked out. A state is the offset of its row.
type table struct {
	// Characters that the pattern treats alike form a class. firsts has the least of each.
	firsts  []rune
	classes [utf8.RuneSelf]uint8 // of ASCII
	// A row has the next state for each class, then 1 if the state accepts, and then the bytes that it takes.
	rows  []uint32
	first state
}

func newTable(d *regular.DFA) *table {
	t := &table{firsts: d.Firsts}
	for class, first := range t.firsts {
		for c := first; c < utf8.RuneSelf; c++ {
			t.classes[c] = uint8(class)
		}
	}
	leads := make([]native.Bytes, len(t.firsts))
	for class, first := range t.firsts {
		leads[class] = leadsOf(first, t.last(class))
	}
	width := uint32(t.width())
	t.first, t.rows = state(d.Start*width), make([]uint32, 0, len(d.Accepts)*t.width())
	for i, accepts := range d.Accepts {
		var takes native.Bytes
		for class, next := range d.Row(i) {
			if t.rows = append(t.rows, next*width); state(next) != dead {
				takes |= leads[class]
			}
		}
		t.rows = append(t.rows, uint32(bit(accepts)), uint32(takes))
	}
	return t
}

// automaton splits off the characters that every accepted text starts with.
func (t *table) automaton() *Automaton {
	var prefix []byte
	for range len(t.rows) / t.width() { // which ends a loop that accepts nothing
		c, next := t.above(t.first, -1)
		if _, other := t.above(t.first, c); t.edits(t.first) >= 0 || next == dead || other != dead || !utf8.ValidRune(c) {
			break
		}
		prefix, t.first = utf8.AppendRune(prefix, c), next
	}
	leaves := func(next uint32) bool { return state(next) != t.first }
	if t.edits(t.first) >= 0 && !slices.ContainsFunc(t.rows[t.first:][:len(t.firsts)], leaves) {
		return &Automaton{prefix: prefix}
	}
	return &Automaton{prefix: prefix, machine: t, sieve: t.sieve()}
}

func (t *table) width() int { return len(t.firsts) + 2 }

func (t *table) class(c rune) int {
	if c < utf8.RuneSelf {
		return int(t.classes[c])
	}
	above, _ := slices.BinarySearch(t.firsts, c+1)
	return above - 1
}

func (t *table) start() state { return t.first }

func (t *table) run(states []state, text []byte, at int) int {
	for s := states[at]; at < len(text); {
		class, size := int(t.classes[text[at]%utf8.RuneSelf]), 1
		if text[at] >= utf8.RuneSelf {
			var c rune
			c, size = utf8.DecodeRune(text[at:])
			class = t.class(c)
		}
		if s = state(t.rows[int(s)+class]); s == dead {
			break
		}
		at += size
		states[at] = s
	}
	return at
}

func (t *table) above(s state, c rune) (rune, state) {
	if c < utf8.MaxRune {
		for class := t.class(c + 1); class < len(t.firsts); class++ {
			if next := state(t.rows[int(s)+class]); next != dead {
				return max(c+1, t.firsts[class]), next
			}
		}
	}
	return 0, dead
}

func (t *table) takes(s state) native.Bytes { return native.Bytes(t.rows[int(s)+len(t.firsts)+1]) }

func (t *table) edits(s state) int { return int(t.rows[int(s)+len(t.firsts)]) - 1 }
