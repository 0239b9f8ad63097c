package automaton

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/segment/native"
)

// walk is one pass through a dictionary. Its offsets count from the end of the prefix, and its moves
// report whether the cursor is at a term that has the prefix.
type walk struct {
	*Automaton
	cursor *native.Cursor
	states []state // at each offset in the term
	known  int     // the last offset whose state holds for the term
	target []byte

	open            []native.Bytes // at each offset in the whole term
	far             bool           // the last pass gave up
	stride, siftsTo int            // how many terms are sifted between tries to skip, and up to which ordinal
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

// move leaves a term that the machine survives up to an offset.
func (w *walk) move(rest []byte, end int, accepted bool) bool {
	switch {
	case w.machine == nil || accepted && w.sieve != nil && w.sieve.Anywhere:
		return w.cursor.Next() && w.arrive(end)
	case w.sieve != nil:
		return w.sift(rest, end)
	}
	return w.pass(rest, end)
}

// pass goes by the bytes that each state takes, and skips once that has passed many terms in vain.
func (w *walk) pass(rest []byte, end int) (more bool) {
	open := w.open[:len(w.prefix)+w.known]
	for at := w.known; at <= end; at++ {
		if at == len(rest) || utf8.RuneStart(rest[at]) {
			open = append(open, w.machine.takes(w.states[at]))
		} else {
			open = append(open, anyByte)
		}
	}
	if w.open = open; end < len(rest) {
		if w.far {
			w.far = false
			return w.skip(rest, end)
		}
		// A character that starts like the one that failed may do.
		alike := open[len(open)-1]&native.BytesOf(rest[end]) != 0
		for at := end + 1; alike && at < len(rest) && !utf8.RuneStart(rest[at]); at++ {
			open = append(open, anyByte)
		}
	}
	more, w.far = w.cursor.Pass(open, w.shortest)
	return more && w.arrive(end)
}

// sift is cheap for each term, but a skip may pass thousands at once. So it tries one now and then, and
// goes on for twice as long each time that that gains little.
func (w *walk) sift(rest []byte, end int) (more bool) {
	const shortest, longest = 16, 1024
	c, from := w.cursor, w.cursor.Ordinal()
	if from < w.siftsTo {
		return c.Sift(w.sieve, w.siftsTo) && w.arrive(end)
	}
	if end < len(rest) {
		more = w.skip(rest, end)
	} else {
		more = c.Next() && w.arrive(end)
	}
	if w.stride = min(2*w.stride+shortest, longest); c.Ordinal()-from > shortest {
		w.stride = 0
	}
	w.siftsTo = c.Ordinal() + w.stride
	return more
}

// arrive follows a move of the cursor from a term whose states were known up to an offset.
func (w *walk) arrive(known int) bool {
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
			return w.cursor.Next() && w.arrive(0)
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
