package automaton

import (
	"slices"

	"github.com/shardsmith/shardsmith/segment/native"
)

// With two edits, a walk has to enter nearly every branch down to the third character. It is faster to
// compare the word's outline with that of every term, and to read only those that look alike.
const (
	worthOutlines = 256 // terms
	walkedPerRead = 40  // terms that a walk passes in the time that it takes to look at one on the shortlist
)

// shortlist returns some ordinals, among which are those of all accepted terms, unless a walk is faster.
func (w *walk) shortlist(terms *native.Terms, check func()) (ordinals []int32, ok bool) {
	m, isFuzzy := w.machine.(*levenshtein)
	if !isFuzzy || m.most < 2*lane || terms.Len() < worthOutlines {
		return nil, false
	}
	from, to := 0, terms.Len()
	if len(w.prefix) > 0 {
		w.cursor.Seek(w.prefix)
		from = w.cursor.Ordinal()
		end := slices.Clone(w.prefix)
		end[len(end)-1]++ // UTF-8 has no byte 0xFF
		w.cursor.Seek(end)
		to = w.cursor.Ordinal()
	}
	outlines := terms.Outlines(to-from, check)
	if outlines == nil {
		return nil, false
	}
	return outlines.NearTwo([]byte(w.source.text), from, to, (to-from)/walkedPerRead)
}

// visit yields the accepted ones among some terms that have the prefix.
func (w *walk) visit(ordinals []int32, check func(), yield func(*native.Cursor, int) bool) {
	for i, ordinal := range ordinals {
		if i%checkTerms == 0 {
			check()
		}
		w.cursor.SeekOrdinal(int(ordinal))
		if _, edits := w.read(w.cursor.Term()[len(w.prefix):]); edits >= 0 && !yield(w.cursor, edits) {
			return
		}
	}
}
