// Package automaton answers: which of a segment's terms fit a pattern?
//
// An [Automaton] is deterministic, and reads the characters of UTF-8, whose order is that of their bytes.
// So when it rejects a term it can name the next text worth trying, and the dictionary seeks there.
// What is wrong with a pattern is raised: see package fault.
package automaton

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/segment/native"
)

// Automaton accepts some terms. It is safe for concurrent use.
type Automaton struct {
	prefix  []byte  // of every accepted term
	machine machine // reads what follows the prefix; nil takes anything
	source  source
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

type machine interface {
	start() state
	// run reads text from the offset at, whose state is known. It notes the state at each character's end,
	// and returns the offset of the character that leads to dead, or else the text's length.
	run(states []state, text []byte, at int) int
	// above returns the least character above c that does not lead to dead, and its state, or else dead.
	above(s state, c rune) (rune, state)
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
		}
		for steps, more := 1, w.seek(a.prefix, 0); more; steps++ {
			if steps%4096 == 0 {
				check()
			}
			rest := w.cursor.Term()[len(a.prefix):]
			if end, edits := w.read(rest); end < len(rest) {
				more = w.skip(rest, end)
			} else {
				more = (edits < 0 || yield(w.cursor, edits)) && w.next(end)
			}
		}
	}
}

// walk is one pass through a dictionary. Its offsets count from the end of the prefix, and its moves
// report whether the cursor is at a term that has the prefix.
type walk struct {
	*Automaton
	cursor *native.Cursor
	states []state // at each offset in the term
	known  int     // the last offset whose state holds for the term
	target []byte
}

// read returns how much of a term the machine survives, and the term's edits.
func (w *walk) read(rest []byte) (end, edits int) {
	if w.machine == nil {
		return len(rest), 0
	}
	if len(w.states) <= len(rest) {
		w.states = slices.Grow(w.states, len(rest)+1-len(w.states))
		w.states = w.states[:cap(w.states)]
	}
	for w.known > 0 && w.known < len(rest) && !utf8.RuneStart(rest[w.known]) {
		w.known--
	}
	if end = w.machine.run(w.states, rest, w.known); end < len(rest) {
		return end, -1
	}
	return end, w.machine.edits(w.states[end])
}

// next moves on from a term whose states are known up to an offset.
func (w *walk) next(known int) bool {
	if !w.cursor.Next() {
		return false
	}
	shared := w.cursor.Shared() - len(w.prefix)
	w.known = max(min(known, shared), 0)
	return shared >= 0 || bytes.HasPrefix(w.cursor.Term(), w.prefix)
}

// seek moves to a target whose states are known up to an offset.
func (w *walk) seek(target []byte, known int) bool {
	if !w.cursor.Seek(target) {
		return false
	}
	term, shared := w.cursor.Term(), 0
	for limit := min(len(term), len(w.prefix)+known); shared < limit && term[shared] == target[shared]; {
		shared++
	}
	w.known = shared - len(w.prefix)
	return w.known >= 0
}

// skip moves past all that is rejected for the same reason as a term, which fails at an offset.
func (w *walk) skip(rest []byte, at int) bool {
	for {
		c, size := utf8.DecodeRune(rest[at:])
		if c == utf8.RuneError && size == 1 {
			return w.next(0)
		}
		if c, s := w.above(w.states[at], c); s != dead {
			w.target = utf8.AppendRune(append(append(w.target[:0], w.prefix...), rest[:at]...), c)
			w.extend(s)
			return w.seek(w.target, at)
		}
		if at == 0 {
			return false
		}
		_, size = utf8.DecodeLastRune(rest[:at])
		at -= size
	}
}

// extend adds to the target the least characters that must follow it. More than a few seldom move the seek.
func (w *walk) extend(s state) {
	const most = 2
	for i := 0; i < most && w.machine.edits(s) < 0; i++ {
		var c rune
		if c, s = w.above(s, -1); s == dead || c == 0 {
			return
		}
		w.target = utf8.AppendRune(w.target, c)
	}
}

// above leaves out the surrogates, which UTF-8 cannot hold.
func (w *walk) above(from state, c rune) (rune, state) {
	const lastSurrogate = 0xDFFF
	c, s := w.machine.above(from, c)
	if utf16.IsSurrogate(c) {
		return w.machine.above(from, lastSurrogate)
	}
	return c, s
}
