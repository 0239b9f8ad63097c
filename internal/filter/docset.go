package filter

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// docSet is some of a segment's documents. It is immutable.
type docSet struct {
	windows []window.Set
	total   int
	room    [1]window.Set // for the windows of a small segment
}

// listRoom is how many documents a kernel may load past the end of a list.
const listRoom = postings.Padding / 2

func (d *docSet) Cost() int { return d.total }

func (d *docSet) Next(w int) int {
	for w < len(d.windows) && d.windows[w].N == 0 {
		w++
	}
	return w
}

func (d *docSet) match(in window.Set, mem *window.Scratch) window.Set {
	return mem.And(in, d.windows[in.Window].Part(in.Span))
}

// matcher returns nil if the set is empty.
func (d *docSet) matcher(seg *plan.Segment) plan.Matcher {
	if d.total == 0 {
		return nil
	}
	return setMatcher{d, seg.Scratch()}
}

type setMatcher struct {
	*docSet
	mem *window.Scratch
}

func (m setMatcher) Match(in window.Set) window.Set { return m.match(in, m.mem) }

// gatherer takes a segment's documents in any order, and with repeats. It lists them while they are few.
type gatherer struct {
	seg    *plan.Segment
	list   []uint32
	bitmap []window.Bits
	words  []uint64   // of the bitmap
	room   [32]uint32 // for a short list
}

// lists reports whether n more documents belong in the list. If not, there is a bitmap.
func (g *gatherer) lists(n int) bool {
	if g.bitmap == nil && len(g.list)+n > g.seg.Docs()/1024+8 {
		g.bitmap = g.seg.NewBitmap()
		g.words = wordsOf(g.bitmap)
		g.mark(g.list)
	}
	return g.bitmap == nil
}

func (g *gatherer) mark(docs []uint32) {
	words := g.words
	for _, doc := range docs {
		words[doc>>6] |= 1 << (doc & 63)
	}
}

func (g *gatherer) addPostings(list postings.List) {
	if g.lists(list.Docs) {
		g.list = list.AppendDocs(g.list)
	} else {
		list.AddTo(g.words)
	}
}

func (g *gatherer) addRanks(ordered *native.Ordered, from, to int) {
	const batch = 2048
	if g.lists(to - from) {
		g.list = ordered.AppendDocs(g.list, from, to)
		return
	}
	mem := g.seg.Scratch()
	defer mem.Release(mem.Mark())
	for room := window.Make[uint32](mem, batch)[:0]; from < to; from += batch {
		g.mark(ordered.AppendDocs(room, from, min(from+batch, to)))
	}
}

func (g *gatherer) finish() *docSet {
	d := new(docSet)
	d.windows = append(d.room[:0], make([]window.Set, window.Count(g.seg.Docs()))...)
	if g.bitmap != nil {
		for w := range d.windows {
			d.windows[w] = g.seg.Span(w).OfBits(&g.bitmap[w])
			d.total += d.windows[w].N
		}
		return d
	}
	slices.Sort(g.list)
	docs := slices.Compact(g.list)
	offsets := make([]uint16, len(docs)+listRoom)
	for w := range d.windows {
		start := d.total
		for ; d.total < len(docs) && int(docs[d.total]/window.Size) == w; d.total++ {
			offsets[d.total] = uint16(docs[d.total])
		}
		d.windows[w] = g.seg.Span(w).OfList(offsets[start:d.total])
	}
	return d
}
