// Package postings answers: how are one term's documents, frequencies and positions laid out, so that
// a search reads only what it needs?
//
// A term's postings are a series of chunks, each of whole windows. Every part of a chunk can be read
// in place, for any one posting. Numbers are little-endian, and packed ones start at the low bit.
//
//	header     uint32 each: postings, bytes of documents, surplus (occurrences less postings);
//	           uint16 windows; a byte each: the widths of a running surplus and of a position
//	windows    for each: uint16 number, uint16 postings less one, the greatest level (a byte)
//	documents  for each window: below 2,048 postings, a uint16 offset for each; otherwise a bitmap,
//	           and then, if the field has frequencies, the uint16 count of bits before each word.
//	           From 32 postings on, unless the window's [Level] has no limit, there follow the greatest
//	           level of each block of 64 postings, and for each block 32 bytes: how many pairs of levels
//	           each posting is at least below that, in the low halves and then in the high
//	surpluses  with frequencies, packed: the surplus before each posting and after the last,
//	           modulo 2^width, which is above the surplus of any group of 16 postings
//	anchors    with positions, packed: the whole surplus before each group
//	positions  packed, counted from the start of the document
//
// A term with at most 16 postings and 64 occurrences has a short form instead. For each posting it has
// uvarints: the distance from the document before, which with frequencies is doubled and has 1 added
// if the frequency is 1; any other frequency; and the distance of each position from the one before.
package postings

import (
	"encoding/binary"
	"slices"

	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// Padding is how many bytes a reader may load past the end of a [List]'s Data, within its capacity.
const Padding = 64

const (
	headerSize = 16
	entrySize  = 5
	groupSize  = 16
	blockSize  = 64
	// levelsFrom postings in a window each have a level.
	levelsFrom = 32
	// denseFrom postings in a window take a bitmap. That is over twice the size of their list, and
	// in return a test for a document is one load.
	denseFrom  = 2048
	bitmapSize = window.Size / 8
	ranksSize  = window.Size / 64 * 2

	shortDocs, shortTokens = 16, 64
)

// List is one term's encoded postings.
type List struct {
	Data   []byte
	Detail segment.Detail
	Docs   int   // that hold the term
	Tokens int64 // its occurrences; equal to Docs in a field without frequencies

	expanded bool // it has chunks, however few its postings
	read     int  // the windows of the first chunk that Read has passed
}

func isShort(docs int, tokens int64) bool { return docs <= shortDocs && tokens <= shortTokens }

func (l *List) isShort() bool { return !l.expanded && isShort(l.Docs, l.Tokens) }

// AddTo sets the bit of each of the list's documents. bits has room for all of the segment's.
func (l *List) AddTo(bits []uint64) {
	if l.isShort() {
		l.addShort(bits)
		return
	}
	var c Cursor
	for c.Start(l); c.window != window.None; c.step() {
		words := bits[c.window*len(window.Bits{}):]
		if c.bits != nil {
			for i, word := range c.bits[:min(len(words), len(c.bits))] {
				words[i] |= word
			}
		}
		for _, doc := range c.docs {
			words[doc>>6] |= 1 << (doc & 63)
		}
	}
}

// AppendDocs appends the list's documents.
func (l *List) AppendDocs(dst []uint32) []uint32 {
	if l.Docs == 1 && l.Detail < segment.Freqs && l.isShort() { // as with an id
		doc, _ := binary.Uvarint(l.Data)
		return append(dst, uint32(doc))
	}
	if l.isShort() {
		var s short
		return append(dst, s.decode(l).Docs...)
	}
	var c Cursor
	for c.Start(l); c.window != window.None; c.step() {
		dst = c.appendDocs(dst)
	}
	return dst
}

// Read removes the first window's postings from the list and appends them to p, as
// [segment.TermCursor.Read] does.
func (l *List) Read(p *segment.Postings) (more bool) {
	if len(l.Data) == 0 {
		return false
	}
	if l.isShort() {
		var s short
		all := s.decode(l)
		p.Docs, p.Freqs, p.Positions = append(p.Docs, all.Docs...), append(p.Freqs, all.Freqs...), append(p.Positions, all.Positions...)
		l.Data = nil
		return false
	}
	var c Cursor
	c.Start(l)
	for range l.read {
		c.step()
	}
	p.Docs = c.appendDocs(p.Docs)
	for i := 0; i < c.count && l.Detail >= segment.Freqs; i++ {
		p.Freqs = append(p.Freqs, c.Freq(uint16(i)))
	}
	if l.Detail == segment.Positions {
		at := c.Occurrences(0).First
		for _, freq := range p.Freqs[len(p.Freqs)-c.count:] {
			p.Positions = slices.Grow(p.Positions, int(freq))
			for last := uint32(0); freq > 0; freq, at = freq-1, at+1 {
				position := c.Position(at)
				p.Positions, last = append(p.Positions, position-last), position
			}
		}
	}
	if l.read++; len(c.entries) == 0 {
		l.Data, l.read = l.Data[c.next:], 0
	}
	return len(l.Data) > 0
}
