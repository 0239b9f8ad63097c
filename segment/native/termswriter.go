package native

import (
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// termsWriter builds [Terms] from terms in order.
type termsWriter struct {
	mem         *scratch.Arena
	hasPostings bool

	count, prefix int
	previous      []byte
	blocks        []byte
	offsets       []int64
	start         int // of the postings of the open block

	// The open block.
	head, terms []byte
	counts      [blockTerms]termCounts
}

// maxPrefix keeps the directory small.
const maxPrefix = 256

// reset starts a list, and keeps the small buffers.
func (w *termsWriter) reset(hasPostings bool, mem *scratch.Arena) {
	*w = termsWriter{mem: mem, hasPostings: hasPostings, previous: w.previous[:0], head: w.head[:0], terms: w.terms[:0]}
}

func (w *termsWriter) add(term []byte, counts termCounts) {
	shared := sharedLength(w.previous, term)
	if w.prefix = min(w.prefix, shared); w.count == 0 {
		w.prefix = min(len(term), maxPrefix)
	}
	w.previous = append(w.previous[:shared], term[shared:]...)
	if w.count%blockTerms == 0 {
		shared = 0
	}
	w.terms, w.counts[w.count%blockTerms] = appendTerm(w.terms, shared, term[shared:]), counts
	if w.count++; w.count%blockTerms == 0 {
		w.closeBlock(blockTerms)
	}
}

func (w *termsWriter) closeBlock(terms int) {
	if w.hasPostings {
		w.head = appendCounts(w.head[:0], w.counts[:terms], w.start)
		for _, c := range w.counts[:terms] {
			w.start += c.size
		}
	}
	w.offsets = append(reserve(w.offsets, 2, w.mem), int64(len(w.blocks)))
	w.blocks = append(append(reserve(w.blocks, len(w.head)+len(w.terms), w.mem), w.head...), w.terms...)
	w.terms = w.terms[:0]
}

// reserve returns s with room for n more elements.
func reserve[T scratch.Plain](s []T, n int, mem *scratch.Arena) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return append(scratch.Make[T](mem, 2*len(s)+n)[:0], s...)
}

// finish adds the list to l.
func (w *termsWriter) finish(l *layout) {
	if l.int(w.count); w.count == 0 {
		return
	}
	if rest := w.count % blockTerms; rest > 0 {
		w.closeBlock(rest)
	}
	keys := scratch.Make[uint64](w.mem, len(w.offsets))
	for i, offset := range w.offsets {
		var b termBlock
		b.open(w.blocks[offset:], w.hasPostings)
		_, first := b.next()
		keys[i] = keyOf(first[w.prefix:])
	}
	l.bytes(w.previous[:w.prefix])
	l.section(cast[byte](keys))
	addNumbers(l, append(w.offsets, int64(len(w.blocks))), w.mem)
	l.section(w.blocks)
}

// dictionary adds a column's own terms to l.
func (w *termsWriter) dictionary(l *layout, terms *segment.Dictionary, mem *scratch.Arena) {
	w.reset(false, mem)
	for i := range terms.Len() {
		w.add(terms.Term(i), termCounts{})
	}
	w.finish(l)
}
