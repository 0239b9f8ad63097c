package postings

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/simd"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// Cursor is at one window of a [List]. Within it, a posting is known by its index.
type Cursor struct {
	data   []byte // with its padding
	detail segment.Detail

	// Of the chunk:
	next                          int    // where it ends
	entries, documents            []byte // those after the window's
	postings                      int
	surpluses, anchors, positions packed

	// Of the window:
	window, before int // its number, and that of the window before it or -1
	first, count   int // its postings in the chunk
	level          Level
	levels         []byte // empty if the postings have none of their own
	docs           []uint16
	bits           *window.Bits
	ranks          *[len(window.Bits{})]uint16

	// The postings of a list that lie in the span that was last asked about.
	clipped  window.Span
	from, to int
}

// Expand gives a list in the short form the form that a [Cursor] reads, which it builds in mem.
// Such a list has no bounds on its scores.
func (e *Encoder) Expand(l *List, mem []byte) []byte {
	if !l.isShort() {
		return mem
	}
	var s short
	e.Reset(l.Detail, nil, 0)
	at := len(mem)
	mem = slices.Grow(e.appendChunk(mem, s.decode(l)), Padding)
	l.Data, l.expanded = mem[at:], true
	return mem
}

// Start puts the cursor at the first window of a list that has passed through [Encoder.Expand].
func (c *Cursor) Start(l *List) {
	c.data, c.detail = l.Data[:len(l.Data)+Padding], l.Detail
	c.clipped.Window = -1
	c.rewind()
}

func (c *Cursor) rewind() {
	c.next, c.entries, c.window = 0, nil, -1
	c.step()
}

// Seek moves to the first window from w on that has postings, and returns it, or [window.None].
func (c *Cursor) Seek(w int) int {
	if w > c.window || w <= c.before {
		c.move(w)
	}
	return c.window
}

func (c *Cursor) move(w int) {
	if w <= c.before {
		c.rewind()
	}
	for c.window < min(w, window.None) {
		c.step()
	}
}

func (c *Cursor) step() {
	c.before, c.first = c.window, c.first+c.count
	if len(c.entries) == 0 {
		if c.next >= len(c.data)-Padding {
			c.window = window.None
			return
		}
		c.openChunk()
	}
	entry := c.entries[:entrySize]
	c.entries = c.entries[entrySize:]
	c.window, c.count, c.level = int(binary.LittleEndian.Uint16(entry)), int(binary.LittleEndian.Uint16(entry[2:]))+1, entry[4]
	if c.first+c.count > c.postings { // kernels rely on the window's lying in the chunk
		_ = c.entries[len(c.entries)] // so fail as other damage does
	}
	take := func(size int) []byte {
		taken := c.documents[:size]
		c.documents = c.documents[size:]
		return taken
	}
	if c.docs, c.bits, c.levels = nil, nil, nil; c.count < denseFrom {
		simd.Prefetch(c.documents[:min(len(c.documents), 2*c.count+256, 1024)])
		c.docs = uint16s(take(2*c.count), c.count)
	} else if c.bits = (*window.Bits)(unsafe.Pointer(&take(bitmapSize)[0])); c.detail >= segment.Freqs {
		c.ranks = (*[len(c.ranks)]uint16)(uint16s(take(ranksSize), len(c.ranks)))
	}
	if c.count >= levelsFrom && c.level != noLimit {
		c.levels = take(levelsSize(c.count))
	}
}

func (c *Cursor) openChunk() {
	header, at := c.data[c.next:c.next+headerSize], c.next+headerSize
	take := func(size int) []byte {
		at += size
		return c.data[at-size : at]
	}
	takePacked := func(n int, width byte) packed {
		size := packedSize(n, uint(width))
		return packed{take(size)[:size+8], uint(width)}
	}
	postings, surplus := int(binary.LittleEndian.Uint32(header)), binary.LittleEndian.Uint32(header[8:])
	c.entries = take(entrySize * int(binary.LittleEndian.Uint16(header[12:])))
	c.documents = take(int(binary.LittleEndian.Uint32(header[4:])))
	if c.detail >= segment.Freqs {
		c.surpluses = takePacked(postings+1, header[14])
	}
	if c.detail == segment.Positions {
		c.anchors = takePacked(groups(postings), byte(bits.Len32(surplus)))
		c.positions = takePacked(postings+int(surplus), max(header[15], 1))
	}
	_ = c.data[at+Padding-1] // kernels rely on the padding
	c.next, c.first, c.postings = at, 0, postings
	simd.Prefetch(c.data[at:][:Padding])
}

// Level bounds the impacts of the window's postings.
func (c *Cursor) Level() Level { return c.level }

// Set returns the documents that lie in a span of the window.
func (c *Cursor) Set(span window.Span) window.Set {
	if c.bits == nil {
		from, to := c.postingsIn(span)
		return span.OfList(c.docs[from:to])
	}
	if c.detail == segment.Docs {
		return span.OfBits(c.bits)
	}
	from, to := c.postingsIn(span)
	return span.OfCounted(c.bits, to-from)
}

// postingsIn returns the indexes of the postings that lie in a span.
func (c *Cursor) postingsIn(span window.Span) (from, to int) {
	if c.bits == nil {
		if span != c.clipped {
			c.clip(span)
		}
		return c.from, c.to
	}
	if span.Len() == window.Size {
		return 0, c.count
	}
	last := (span.To - 1) >> 6
	return int(c.ranks[span.From>>6]), int(c.ranks[last]) + bits.OnesCount64(c.bits[last])
}

// clip finds the part of a list that lies in a span, which mostly is the whole window or follows the last.
func (c *Cursor) clip(span window.Span) {
	passed := 0
	if span.Window == c.clipped.Window && span.From >= c.clipped.To {
		passed = c.to
	}
	if span.From == 0 && span.To == window.Size {
		c.from, c.to = 0, len(c.docs)
	} else {
		from, to := span.Clip(c.docs[passed:])
		c.from, c.to = passed+from, passed+to
	}
	c.clipped = span
}

func (c *Cursor) appendDocs(dst []uint32) []uint32 {
	base := uint32(c.window) * window.Size
	dst = slices.Grow(dst, c.count)
	for _, doc := range c.docs {
		dst = append(dst, base+uint32(doc))
	}
	for i := 0; c.bits != nil && i < len(c.bits); i++ {
		for word := c.bits[i]; word != 0; word &= word - 1 {
			dst = append(dst, base+uint32(i<<6+bits.TrailingZeros64(word)))
		}
	}
	return dst
}
