package regular

import (
	"slices"
	"unicode/utf8"
)

// Scanner finds what a pattern accepts at the start of a text. It is safe for concurrent use.
type Scanner struct {
	firsts  []rune
	classes [utf8.RuneSelf]uint8
	standIn func(rune) rune
	// A state is the offset of its row, which has 1 if it accepts, and then the next state for each class.
	rows  []uint32
	start uint32
}

// Scanner returns a scanner. Unless standIn is nil, the pattern sees its result in place of each character beyond ASCII.
func (d *DFA) Scanner(standIn func(rune) rune) *Scanner {
	s := &Scanner{firsts: d.Firsts, standIn: standIn}
	for class, first := range d.Firsts {
		for c := first; c < utf8.RuneSelf; c++ {
			s.classes[c] = uint8(class)
		}
	}
	offsets := make([]uint32, len(d.Accepts))
	for _, state := range d.hopeful() {
		offsets[state] = state * uint32(len(d.Firsts)+1)
	}
	for state, accepts := range d.Accepts {
		if s.rows = append(s.rows, 0); accepts {
			s.rows[len(s.rows)-1] = 1
		}
		for _, next := range d.Row(state) {
			s.rows = append(s.rows, offsets[next])
		}
	}
	s.start = offsets[d.Start]
	return s
}

// hopeful returns the states from which some text is accepted.
func (d *DFA) hopeful() (states []uint32) {
	sources, found := make([][]uint32, len(d.Accepts)), slices.Clone(d.Accepts)
	for state, accepts := range d.Accepts {
		for _, next := range d.Row(state) {
			sources[next] = append(sources[next], uint32(state))
		}
		if accepts {
			states = append(states, uint32(state))
		}
	}
	for i := 0; i < len(states); i++ {
		for _, source := range sources[states[i]] {
			if !found[source] {
				found[source], states = true, append(states, source)
			}
		}
	}
	return states
}

// Longest returns the length of the longest prefix of text that is accepted and not empty, or 0.
// It also returns that of the longest which could still become accepted.
func (s *Scanner) Longest(text []byte) (length, read int) {
	for state := s.start; read < len(text); {
		class, size := int(s.classes[text[read]%utf8.RuneSelf]), 1
		if text[read] >= utf8.RuneSelf {
			class, size = s.classOf(text[read:])
		}
		if state = s.rows[int(state)+1+class]; state == 0 {
			break
		}
		if read += size; s.rows[state] != 0 {
			length = read
		}
	}
	return length, read
}

// Length is the first result of [Scanner.Longest].
func (s *Scanner) Length(text []byte) int {
	length, _ := s.Longest(text)
	return length
}

func (s *Scanner) classOf(text []byte) (class, size int) {
	c, size := utf8.DecodeRune(text)
	if s.standIn != nil {
		if c = s.standIn(c); c < utf8.RuneSelf {
			return int(s.classes[c]), size
		}
	}
	above, _ := slices.BinarySearch(s.firsts, c+1)
	return above - 1, size
}
