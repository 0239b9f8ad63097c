package automaton

import (
	"slices"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/segment/native"
)

// sieve follows the table back from its accepting states, to find the bytes that accepted terms end in.
// If whatever follows an accepted text is accepted too, it finds those that lead up to the acceptance.
// It returns nil if that rules out no letter, and so little.
func (t *table) sieve() *native.Sieve {
	width := t.width()
	s := &native.Sieve{Anywhere: true}
	away := make([]uint8, len(t.rows)) // for a state, bit i is set if it accepts after i more bytes
	for row := 0; row < len(t.rows); row += width {
		if t.edits(state(row)) >= 0 {
			away[row] = 1
			s.Anywhere = s.Anywhere && !slices.ContainsFunc(t.rows[row:][:len(t.firsts)], func(next uint32) bool { return t.edits(state(next)) < 0 })
		}
	}
	ends := make([]uint8, len(t.firsts)) // for a class, bit i is set if i bytes may follow it
	for range native.SieveBytes {
		for row := 0; row < len(t.rows); row += width {
			if s.Anywhere && away[row]&1 != 0 {
				continue
			}
			for class, next := range t.rows[row:][:len(t.firsts)] {
				ends[class] |= away[next]
				away[row] |= away[next] << t.size(class)
			}
		}
	}
	for class, places := range ends {
		t.mark(s, class, places)
	}
	if !slices.ContainsFunc(s.Ends['a':'z'+1], func(places uint8) bool { return ^places&(1<<native.SieveBytes-1) != 0 }) {
		return nil
	}
	return s
}

// last returns the greatest character of a class.
func (t *table) last(class int) rune {
	if class+1 < len(t.firsts) {
		return t.firsts[class+1] - 1
	}
	return utf8.MaxRune
}

// size returns the bytes of the least character of a class.
func (t *table) size(class int) int { return max(utf8.RuneLen(t.firsts[class]), 1) }

// mark lets the characters of a class end at some places.
func (t *table) mark(s *native.Sieve, class int, places uint8) {
	first, last := t.firsts[class], t.last(class)
	switch {
	case places == 0:
	case last < utf8.RuneSelf:
		for c := first; c <= last; c++ {
			s.Ends[c] |= places
		}
	case first == last && first != utf8.RuneError: // which also stands for a stray byte
		for _, b := range slices.Backward([]byte(string(first))) {
			s.Ends[b] |= places
			places <<= 1
		}
	default: // its sizes vary, so that any byte may come before
		for b := range s.Ends {
			if s.Ends[b] |= places ^ -places; rune(b) >= min(first, utf8.RuneSelf) {
				s.Ends[b] |= places
			}
		}
	}
}

// leadsOf returns at least the first bytes of some characters. A negative one has none.
func leadsOf(first, last rune) (leads native.Bytes) {
	if last-first >= 32 || first <= utf8.RuneError && utf8.RuneError <= last {
		return anyByte
	}
	for c := max(first, 0); c <= last; c++ {
		leads |= native.BytesOf(string(c)[0])
	}
	return leads
}
