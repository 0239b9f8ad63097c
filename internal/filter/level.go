package filter

import (
	"iter"
	"math/bits"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Level is a segment's documents of one nested path, or its roots, whether they are deleted or not.
// A nested document comes before the one that holds it, perhaps in an earlier window.
// Documents are numbered as in the segment. A Level is immutable.
type Level struct {
	windows []window.Bits
	counts  []int // of each window
	total   int
	docs    int // of the segment
}

var levels Memo[*Level]

// LevelOf returns the documents of a nested path, or the roots if that is empty.
func LevelOf(seg *plan.Segment, path string) *Level {
	return levels.Get(seg, path, func() *Level { return newLevel(seg, path) })
}

func newLevel(seg *plan.Segment, path string) *Level {
	l := &Level{windows: make([]window.Bits, window.Count(seg.Docs())), docs: seg.Docs()}
	words := wordsOf(l.windows)
	if field := seg.Field("_nested_path"); field != nil {
		for c := field.Terms().Cursor(); c.Next(); {
			if path == "" || path == string(c.Term()) {
				list := c.Postings()
				list.AddTo(words)
			}
		}
	}
	if path == "" {
		for i := range (l.docs + 63) / 64 {
			words[i] ^= ^uint64(0) >> max(0, (i+1)*64-l.docs)
		}
	}
	for w := range l.windows {
		l.counts = append(l.counts, seg.Span(w).OfBits(&l.windows[w]).N)
		l.total += l.counts[w]
	}
	return l
}

// wordsOf returns the bitmaps of consecutive windows as one.
func wordsOf(windows []window.Bits) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(windows))), len(windows)*len(window.Bits{}))
}

// Len returns the number of the level's documents.
func (l *Level) Len() int { return l.total }

// In returns the level's documents in a span.
func (l *Level) In(span window.Span) window.Set {
	if span == window.SpanOf(int(span.Window), l.docs) {
		return span.OfCounted(&l.windows[span.Window], l.counts[span.Window])
	}
	return span.OfBits(&l.windows[span.Window])
}

// Parent returns the level's first document from doc on, which holds doc if that is of a deeper level.
// If there is none, it returns the number of the segment's documents.
func (l *Level) Parent(doc int) int {
	words := wordsOf(l.windows)
	for ; doc < l.docs; doc = doc | 63 + 1 {
		if word := words[doc>>6] >> (doc & 63); word != 0 {
			return doc + bits.TrailingZeros64(word)
		}
	}
	return l.docs
}

// Start returns the document after the level's last one before parent. The documents of deeper levels
// in [Start(parent), parent) are those that parent holds.
func (l *Level) Start(parent int) int {
	words := wordsOf(l.windows)
	for doc := parent - 1; doc >= 0; doc = doc&^63 - 1 {
		if word := words[doc>>6] << (63 - doc&63); word != 0 {
			return doc + 1 - bits.LeadingZeros64(word)
		}
	}
	return 0
}

// Parents returns the [Level.Parent] of each of a set's documents. They may lie in later windows.
func (l *Level) Parents(children window.Set, mem *window.Scratch) []int32 {
	parents, base := window.Make[int32](mem, children.N), children.Base()
	for i, child := range mem.List(children) {
		parents[i] = int32(l.Parent(base + int(child)))
	}
	return parents
}

// Children yields the documents of the deeper level that parents, which are of this level, hold.
// The sets are not empty. They are of the parents' window and those before it, in ascending order.
func (l *Level) Children(parents window.Set, deeper *Level, mem *window.Scratch) iter.Seq[window.Set] {
	return func(yield func(window.Set) bool) {
		if parents.N == 0 {
			return
		}
		base, first := parents.Base(), firstOf(parents)
		start := l.Start(base + first)
		for w := start / window.Size; w <= int(parents.Window); w++ {
			span := window.SpanOf(w, l.docs)
			from := max(start-span.Base(), 0)
			span.From = int32(from &^ 63)
			var held *window.Bits
			if w == int(parents.Window) {
				span.To = parents.To
				held = l.blocks(span, parents, mem)
			} else {
				held = mem.NewBits(span)
				held.AddRange(from, int(span.To))
			}
			if children := mem.And(span.OfBits(held), deeper.In(span)); children.N > 0 && !yield(children) {
				return
			}
		}
	}
}

// blocks returns each parent and the documents before it, back to the level's previous one.
func (l *Level) blocks(span window.Span, parents window.Set, mem *window.Scratch) *window.Bits {
	held, base := mem.NewBits(span), span.Base()
	if parents.N == l.In(parents.Span).N {
		held.AddRange(max(l.Start(base+int(parents.From))-base, int(span.From)), l.Start(base+int(parents.To))-base)
		return held
	}
	if parents.N < span.Len()/64 {
		for _, parent := range mem.List(parents) {
			held.AddRange(max(l.Start(base+int(parent))-base, 0), int(parent)+1)
		}
		return held
	}
	// With the bits reversed a block follows its parent, and a carry runs through it.
	held.AddAll(parents)
	words, level := span.Words(held), span.Words(&l.windows[span.Window])
	var carry, previous uint64
	for i := len(words) - 1; i >= 0; i-- {
		chosen, others := bits.Reverse64(words[i]), ^bits.Reverse64(level[i])
		var sum uint64
		sum, carry = bits.Add64(others, chosen<<1|previous>>63, carry)
		words[i], previous = bits.Reverse64(chosen|others&^sum), chosen
	}
	return held
}

// addHolders adds to parents, which is a bitmap of their window, the level's documents there that hold
// any of children.
func (l *Level) addHolders(parents *window.Bits, children window.Set, mem *window.Scratch) {
	level := children.Words(&l.windows[children.Window])
	words, out := children.Words(mem.Bits(children))[:len(level)], children.Words(parents)[:len(level)]
	var sum, carry uint64
	for i, parent := range level { // a child's bit carries through its block, into the parent's
		sum, carry = bits.Add64(^parent, words[i], carry)
		out[i] |= sum & parent
	}
}

// firstOf returns the first document of a set that has one.
func firstOf(s window.Set) int {
	if s.Bits() == nil && s.IsAll() {
		return int(s.From)
	} else if s.Bits() == nil {
		return int(s.List()[0])
	}
	i := int(s.From >> 6)
	for s.Bits()[i] == 0 {
		i++
	}
	return i<<6 + bits.TrailingZeros64(s.Bits()[i])
}
