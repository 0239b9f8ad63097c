package automaton

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/regular"
)

// Meter returns a function for one goroutine that gives the edits of a term, or -1 if it is not accepted.
// Unlike [Automaton.Accepts], it does not allocate for each term.
func (a *Automaton) Meter() func(term []byte) int {
	w := walk{Automaton: a}
	if a.machine != nil {
		w.states = append(make([]state, 0, 32), a.machine.start())
	}
	return func(term []byte) int {
		rest, found := bytes.CutPrefix(term, a.prefix)
		if !found {
			return -1
		}
		_, edits := w.read(rest)
		return edits
	}
}

// Only returns the term of an automaton that accepts no other.
func (a *Automaton) Only() (term []byte, only bool) {
	if a.machine == nil {
		return nil, false
	}
	term = slices.Clip(a.prefix)
	for s := a.machine.start(); len(term) <= regular.MaxLength; {
		c, next := a.machine.above(s, -1)
		if accepted := a.machine.edits(s) >= 0; accepted || next == dead {
			return term, accepted && next == dead
		}
		if _, other := a.machine.above(s, c); other != dead {
			break
		}
		term, s = utf8.AppendRune(term, c), next
	}
	return nil, false
}
