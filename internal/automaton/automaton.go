// Package automaton answers: which of a segment's terms fit a pattern?
package automaton

import (
	"iter"

	"github.com/shardsmith/shardsmith/segment/native"
)

// Automaton accepts some terms. It is safe for concurrent use.
type Automaton struct{}

// Prefix accepts the terms that start with prefix. fold ignores the case of ASCII letters.
func Prefix(prefix string, fold bool) *Automaton { panic("unwritten") }

// Accepts reports whether the automaton accepts a term.
func (a *Automaton) Accepts(term []byte) bool { panic("unwritten") }

// Terms yields a cursor at each accepted term, in order. The caller must not move it.
// check is called now and then, and may raise an error.
func (a *Automaton) Terms(terms *native.Terms, check func()) iter.Seq[*native.Cursor] {
	panic("unwritten")
}

// Fuzzy accepts the terms that start with a word's first prefix characters, and whose rest is at most
// edits, which is 0 to 2, from the word's rest. With transpositions, swapping neighbours is one edit.
func Fuzzy(word string, edits, prefix int, transpositions bool) *Automaton { panic("unwritten") }

// Near is like [Automaton.Terms], and also yields the edits that each term of a [Fuzzy] needs.
func (a *Automaton) Near(terms *native.Terms, check func()) iter.Seq2[*native.Cursor, int] {
	panic("unwritten")
}
