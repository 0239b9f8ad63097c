package native

import (
	"iter"
	"math/bits"
	"sync"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/internal/window"
)

// holders is the documents that have a value. The rank of a document is the number of holders below it.
//
// The directory has their count. Unless that is none or all, two sections follow. The first has, for
// each window and for the end, the rank and the offset into the second as two uint32. The second has
// nothing for a full window, and for any other the smaller of: each holder as a uint16; or a bitmap,
// and the rank within the window of each of its words as a uint16.
type holders struct {
	docs, count int
	table, data section
}

const rankedWordSize = 8 + 2

// windowSize returns the bytes that a window of docs documents takes, and whether it is a bitmap.
func windowSize(holders, docs int) (size int, isBitmap bool) {
	if holders == docs {
		return 0, false
	}
	bitmap := ceilDiv(docs, 64) * rankedWordSize
	return min(2*holders, bitmap), bitmap < 2*holders
}

// holders adds count of a segment's docs documents. Unless they are none or all, list has them.
func (l *layout) holders(list []uint32, count, docs int, mem *scratch.Arena) {
	if l.int(count); count == 0 || count == docs {
		return
	}
	windows := window.Count(docs)
	table := scratch.Make[[2]uint32](mem, windows+1)
	for _, doc := range list {
		table[doc/window.Size+1][0]++
	}
	for w := range windows {
		size, _ := windowSize(int(table[w+1][0]), window.SpanOf(w, docs).Len())
		table[w+1] = [2]uint32{table[w][0] + table[w+1][0], table[w][1] + uint32(size)}
	}
	data := scratch.Make[byte](mem, int(table[windows][1]))
	for w := range windows {
		held := list[table[w][0]:table[w+1][0]]
		viewWindow(data[table[w][1]:table[w+1][1]], len(held), window.SpanOf(w, docs).Len()).fill(held)
	}
	l.section(cast[byte](table))
	l.section(data)
}

func (h *holders) read(d *directory, docs int) {
	if h.docs, h.count = docs, d.upTo(docs); h.count != 0 && h.count != docs {
		h.table, h.data = d.sized(8*(window.Count(docs)+1)), d.section()
	}
}

// windowHolders is the holders in one window. If there are some, it is full or has a list or words.
type windowHolders struct {
	before, count int
	full          bool
	list          []uint16
	words         []uint64
	ranks         []uint16
}

func viewWindow(data []byte, count, docs int) windowHolders {
	w := windowHolders{count: count, full: count == docs}
	if size, isBitmap := windowSize(count, docs); isBitmap {
		split := size / rankedWordSize * 8
		w.words, w.ranks = cast[uint64](data[:split]), cast[uint16](data[split:size])
	} else {
		w.list = cast[uint16](data[:size])
	}
	return w
}

func (w windowHolders) fill(held []uint32) {
	for i := range w.list {
		w.list[i] = uint16(held[i])
	}
	if w.words == nil {
		return
	}
	for _, doc := range held {
		w.words[uint16(doc)/64] |= 1 << (doc % 64)
	}
	for i, word := range w.words[:len(w.words)-1] {
		w.ranks[i+1] = w.ranks[i] + uint16(bits.OnesCount64(word))
	}
}

func (h *holders) window(index int) windowHolders {
	if h.count == 0 {
		return windowHolders{}
	}
	docs := window.SpanOf(index, h.docs).Len()
	if h.count == h.docs {
		return windowHolders{before: index * window.Size, count: docs, full: true}
	}
	ends := elements[[2]uint32](&h.table, index, index+2)
	count, data := int(ends[1][0]-ends[0][0]), h.data.bytes(int(ends[0][1]), int(ends[1][1]))
	h.data.require(count <= docs, "a list of documents")
	w := viewWindow(data[:len(data):len(data)], count, docs)
	w.before = int(ends[0][0])
	return w
}

// rank returns the rank of a document within its window, and whether it is a holder.
func (w *windowHolders) rank(doc uint16) (int, bool) {
	switch {
	case w.full:
		return int(doc), true
	case w.words != nil:
		word := w.words[doc/64]
		return int(w.ranks[doc/64]) + bits.OnesCount64(word&(1<<(doc%64)-1)), word>>(doc%64)&1 != 0
	}
	i := window.Search(w.list, doc)
	return i, i < len(w.list) && w.list[i] == doc
}

// rank returns the rank of a document, which may be past the last, and whether it is a holder.
func (h *holders) rank(doc int) (int, bool) {
	switch {
	case doc >= h.docs:
		return h.count, false
	case h.count == h.docs:
		return doc, true
	}
	w := h.window(doc / window.Size)
	rank, held := w.rank(uint16(doc))
	return w.before + rank, held
}

// set returns the holders in a span.
func (w *windowHolders) set(span window.Span, mem *window.Scratch) window.Set {
	switch {
	case w.full:
		return span.All()
	case w.words != nil:
		b := newBits(mem)
		copy(span.Words(b), w.words[span.From/64:])
		return span.OfBits(b)
	}
	from, to := span.Clip(w.list)
	return span.OfList(w.list[from:to])
}

// among returns the holders in a set.
func (h *holders) among(in window.Set, mem *window.Scratch) window.Set {
	switch w := h.window(int(in.Window)); {
	case w.full:
		return in
	case w.words != nil && isShort(in):
		docs, _ := w.rankAll(in.List(), mem)
		return in.OfList(docs)
	default:
		return mem.And(in, w.set(in.Span, mem))
	}
}

// isShort reports whether a set is a list that is quicker to walk than its span's bitmap.
func isShort(in window.Set) bool { return len(in.List()) == in.N && in.N < in.Len()/32 }

// locate returns the holders in a set. The rank of each is first plus its entry in ranks.
func (h *holders) locate(in window.Set, mem *window.Scratch) (docs []uint16, first int, ranks []uint16) {
	w := h.window(int(in.Window))
	switch {
	case w.count == 0 || in.N == 0:
	case w.full:
		docs = listOf(in, mem)
		ranks = docs
	case w.words != nil && isShort(in):
		docs, ranks = w.rankAll(in.List(), mem)
	case w.list != nil && !in.IsAll() && in.Bits() == nil:
		docs, ranks = mem.Locate(in.List(), w.list)
	default:
		held := w.set(in.Span, mem)
		switch docs = listOf(mem.And(held, in), mem); {
		case len(docs) == held.N:
			from, _ := w.rank(uint16(in.From))
			ranks = counting()[from:][:len(docs)]
		case w.words != nil:
			docs, ranks = w.rankAll(docs, mem)
		default:
			docs, ranks = mem.Locate(docs, w.list)
		}
	}
	return docs, w.before, ranks
}

// rankAll returns those of candidates that are in the bitmap, and their ranks.
func (w *windowHolders) rankAll(candidates []uint16, mem *window.Scratch) (docs, ranks []uint16) {
	docs, ranks = window.Make[uint16](mem, len(candidates)), window.Make[uint16](mem, len(candidates))
	words, before, n := w.words, w.ranks[:len(w.words)], 0
	for _, doc := range candidates {
		upTo := words[doc/64] << (^doc % 64)
		docs[n], ranks[n] = doc, before[doc/64]+uint16(bits.OnesCount64(upTo))-1
		n += int(upTo >> 63)
	}
	return docs[:n], ranks[:n]
}

// all yields the rank and the number of each holder.
func (h *holders) all() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var mem window.Scratch
		for index := range window.Count(h.docs) {
			w, span := h.window(index), window.SpanOf(index, h.docs)
			for i, doc := range listOf(w.set(span, &mem), &mem) {
				if !yield(w.before+i, span.Base()+int(doc)) {
					return
				}
			}
			mem.Release(window.Mark{})
		}
	}
}

// counting returns the numbers from 0 on.
var counting = sync.OnceValue(func() *[window.Size]uint16 {
	numbers := new([window.Size]uint16)
	for i := range numbers {
		numbers[i] = uint16(i)
	}
	return numbers
})

// listOf returns a set's documents, which are read-only.
func listOf(in window.Set, mem *window.Scratch) []uint16 {
	if in.IsAll() {
		return counting()[in.From:in.To]
	}
	return mem.List(in)
}

// newBits returns a bitmap with any content.
func newBits(mem *window.Scratch) *window.Bits {
	return (*window.Bits)(window.Make[uint64](mem, len(window.Bits{})))
}
