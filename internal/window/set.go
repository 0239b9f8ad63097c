// Package window answers: how are documents matched many at a time?
//
// A segment's documents fall into windows of 65,536. Within one, a document is a 16-bit offset, and a
// [Set] is a sorted list of offsets or a bitmap. Postings are stored in these two forms, so a search
// works on the mapped bytes themselves and decodes nothing.
package window

import (
	"math/bits"
	"slices"
	"unsafe"
)

// Size is the number of documents in a window.
const Size = 1 << 16

// None stands for no window, and is above all others.
const None = 1 << 15

// Bits has a bit for each document of a window.
type Bits [Size / 64]uint64

// Has reports whether the bit of a document is set.
func (b *Bits) Has(doc uint16) bool { return b[doc>>6]>>(doc&63)&1 != 0 }

// Add sets the bit of a document.
func (b *Bits) Add(doc uint16) { b[doc>>6] |= 1 << (doc & 63) }

// Span is the documents of a window at the offsets [From, To).
// From is a multiple of 64, and so is To unless the segment ends there.
type Span struct{ Window, From, To int32 }

// SpanOf returns the whole of a window in a segment of docs documents.
func SpanOf(window, docs int) Span {
	return Span{int32(window), 0, int32(min(docs-window*Size, Size))}
}

// Count returns the number of windows in a segment of docs documents.
func Count(docs int) int { return (docs + Size - 1) / Size }

// Base returns the number, in the segment, of the window's first document.
func (s Span) Base() int { return int(s.Window) * Size }

// Len returns the number of documents in the span.
func (s Span) Len() int { return int(s.To - s.From) }

// Words returns the part of b that covers the span.
func (s Span) Words(b *Bits) []uint64 { return b[s.From>>6 : (s.To+63)>>6] }

// All returns the set of all of the span's documents.
func (s Span) All() Set { return Set{Span: s, N: s.Len()} }

// Empty returns the set of none of the span's documents.
func (s Span) Empty() Set { return Set{Span: s} }

// OfList returns the set of docs, which ascend and lie in the span.
func (s Span) OfList(docs []uint16) Set {
	return Set{Span: s, N: len(docs), at: unsafe.Pointer(unsafe.SliceData(docs))}
}

// OfBits returns the set of the span's documents that are in b. No bit past the segment's end is set.
func (s Span) OfBits(b *Bits) Set { return s.OfCounted(b, countBits(s.Words(b))) }

// OfCounted is [Span.OfBits] for a caller who knows how many there are.
func (s Span) OfCounted(b *Bits, n int) Set { return Set{s, true, n, unsafe.Pointer(b)} }

// Clip returns the range of docs, which ascend, that lies in the span.
func (s Span) Clip(docs []uint16) (from, to int) {
	if to = len(docs); to > 0 && int32(docs[to-1]) >= s.To {
		to = Search(docs, uint16(s.To))
	}
	if to > 0 && int32(docs[0]) < s.From {
		from = Search(docs[:to], uint16(s.From))
	}
	return from, to
}

// Set is N documents of a span, as a bitmap, as a list, or as neither if they are all or none.
// It is read-only. With no more than four fields and four words, the compiler keeps it in registers.
type Set struct {
	Span
	isBits bool
	N      int
	at     unsafe.Pointer
}

// Bits returns the set's bitmap, if it has one. Bits outside the span mean nothing.
func (s Set) Bits() *Bits {
	if !s.isBits {
		return nil
	}
	return (*Bits)(s.at)
}

// List returns the set's list, if it has one.
func (s Set) List() []uint16 {
	if s.isBits || s.at == nil {
		return nil
	}
	return unsafe.Slice((*uint16)(s.at), s.N)
}

// IsAll reports whether the set holds its whole span.
func (s Set) IsAll() bool { return s.N == s.Len() }

// Has reports whether the set holds a document of its span.
func (s Set) Has(doc uint16) bool {
	if s.isBits {
		return s.Bits().Has(doc)
	}
	_, found := slices.BinarySearch(s.List(), doc)
	return found || s.IsAll()
}

// Part returns the documents that lie in a part of the set's span.
func (s Set) Part(part Span) Set {
	switch {
	case part == s.Span:
		return s
	case s.IsAll():
		return part.All()
	case s.isBits:
		return part.OfBits(s.Bits())
	}
	from, to := part.Clip(s.List())
	return part.OfList(s.List()[from:to])
}

// Search returns the index of the first of docs that is not below doc.
func Search(docs []uint16, doc uint16) int {
	at, n := 0, len(docs)
	for n > 0 {
		half := n >> 1
		at += (n - half) & ((int(docs[at+half]) - int(doc)) >> (bits.UintSize - 1))
		n = half
	}
	return at
}
