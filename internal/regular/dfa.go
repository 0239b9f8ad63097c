// Package regular answers: which deterministic automaton reads what one of Lucene's patterns accepts?
//
// What is wrong with a pattern is raised: see package fault.
package regular

// DFA has all the moves of an automaton. State 0 accepts nothing, whatever follows.
type DFA struct {
	// Characters that the pattern treats alike form a class. Firsts has the least of each.
	Firsts []rune
	// Moves has, for one state after another, the next state for each class.
	Moves   []uint32
	Accepts []bool
	Start   uint32
}

// dfa works out every state of an expression.
func (b *builder) dfa(root expr) *DFA {
	d := &DFA{Firsts: b.classify()}
	numbers := map[expr]uint32{}
	var queue []expr
	state := func(e expr) uint32 {
		number, known := numbers[e]
		if !known {
			number = uint32(len(queue))
			numbers[e], queue = number, append(queue, e)
			b.countState(e)
		}
		return number
	}
	state(nothing)
	d.Start = state(root)
	for i := 0; i < len(queue); i++ {
		for class := range d.Firsts {
			d.Moves = append(d.Moves, state(b.derive(queue[i], class)))
		}
		d.Accepts = append(d.Accepts, b.nodes[queue[i]].acceptsEmpty)
	}
	return d
}

// Row returns the moves from a state.
func (d *DFA) Row(state int) []uint32 { return d.Moves[state*len(d.Firsts):][:len(d.Firsts)] }

// Wildcard accepts the texts that fit a pattern in which * stands for any characters, ? for one, and
// \ takes the next exactly as it is. fold ignores the case of ASCII letters.
func Wildcard(pattern string, fold bool) *DFA {
	b := newBuilder(pattern, DefaultStates)
	var parts []expr
	escaped := false
	for i, c := range pattern {
		switch lower := c | 0x20; {
		case escaped:
			parts, escaped = append(parts, b.char(c)), false
		case c == '\\' && i+1 < len(pattern):
			escaped = true
		case c == '*':
			parts = append(parts, anyText)
		case c == '?':
			parts = append(parts, anyChar)
		case fold && 'a' <= lower && lower <= 'z':
			parts = append(parts, b.or(b.char(c), b.char(c^0x20)))
		default:
			parts = append(parts, b.char(c))
		}
	}
	return b.dfa(b.sequence(parts...))
}
