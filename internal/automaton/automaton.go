// Package automaton answers: which of a segment's terms fit a pattern?
//
// An [Automaton] is deterministic, and reads the characters of UTF-8, whose order is that of their bytes.
// So when it rejects a term it can name the next text worth trying, and the dictionary seeks there.
// Between seeks, the dictionary itself passes the terms that end wrongly, or that branch off in vain.
// What is wrong with a pattern is raised: see package fault.
package automaton

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/shardsmith/shardsmith/segment/native"
)

// Automaton accepts some terms. It is safe for concurrent use.
type Automaton struct {
	prefix   []byte        // of every accepted term
	machine  machine       // reads what follows the prefix; nil takes anything
	sieve    *native.Sieve // that accepted terms pass, or nil
	shortest int           // no accepted term has fewer bytes
	source   source
}

// source is what an automaton was made of.
type source struct {
	before, text, after string // in Lucene's query syntax
	options             [3]int
}

func (a *Automaton) madeOf(before, text, after string, options ...int) *Automaton {
	a.source = source{before: before, text: text, after: after}
	copy(a.source.options[:], options)
	return a
}

// String returns the pattern in Lucene's query syntax.
func (a *Automaton) String() string { return a.source.before + a.source.text + a.source.after }

// Key returns a text that only automata with the same pattern and options have.
func (a *Automaton) Key() string {
	s := &a.source
	return fmt.Sprintf("%s%q%s%d", s.before, s.text, s.after, s.options)
}

// state is a machine's memory of the characters that it has read.
type state uint64

// dead is the state from which no text is accepted.
const dead state = 0

// checkTerms is how many terms are read between two checks.
const checkTerms = 4096

const anyByte = ^native.Bytes(0)

type machine interface {
	start() state
	// run reads text from the offset at, whose state is known. It notes the state at each character's end,
	// and returns the offset of the character that leads to dead, or else the text's length.
	run(states []state, text []byte, at int) int
	// above returns the least character above c that does not lead to dead, and its state, or else dead.
	above(s state, c rune) (rune, state)
	// takes returns at least the first bytes of the characters that do not lead to dead.
	takes(s state) native.Bytes
	// edits returns how far the text is from the pattern, or -1 if it is not accepted.
	edits(s state) int
}

// Start returns what every accepted term starts with, and whether all terms that do are accepted.
func (a *Automaton) Start() (prefix []byte, suffices bool) { return a.prefix, a.machine == nil }

// Accepts reports whether the automaton accepts a term.
func (a *Automaton) Accepts(term []byte) bool {
	rest, ok := bytes.CutPrefix(term, a.prefix)
	if !ok || a.machine == nil {
		return ok
	}
	states := make([]state, len(rest)+1)
	states[0] = a.machine.start()
	return a.machine.run(states, rest, 0) == len(rest) && a.machine.edits(states[len(rest)]) >= 0
}

// Terms yields a cursor at each accepted term, in order. The caller must not move it.
// check is called now and then, and may raise an error.
func (a *Automaton) Terms(terms *native.Terms, check func()) iter.Seq[*native.Cursor] {
	return func(yield func(*native.Cursor) bool) {
		a.Near(terms, check)(func(c *native.Cursor, _ int) bool { return yield(c) })
	}
}

// Near is like [Automaton.Terms], and also yields the edits that each term of a [Fuzzy] needs.
func (a *Automaton) Near(terms *native.Terms, check func()) iter.Seq2[*native.Cursor, int] {
	return func(yield func(*native.Cursor, int) bool) {
		w := walk{Automaton: a, cursor: terms.Cursor()}
		if a.machine != nil {
			w.states = append(make([]state, 0, 32), a.machine.start())
			w.open = slices.Repeat([]native.Bytes{anyByte}, len(a.prefix))
		}
		if ordinals, ok := w.shortlist(terms, check); ok {
			w.visit(ordinals, check, yield)
			return
		}
		for more, checked := w.seek(a.prefix, 0), 0; more; {
			if ordinal := w.cursor.Ordinal(); ordinal-checked >= checkTerms {
				checked = ordinal
				check()
			}
			rest := w.cursor.Term()[len(a.prefix):]
			end, edits := w.read(rest)
			more = (edits < 0 || yield(w.cursor, edits)) && w.move(rest, end, edits >= 0)
		}
	}
}
