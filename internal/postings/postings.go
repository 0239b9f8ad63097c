// Package postings answers: how are one term's documents, frequencies and positions laid out, so that
// a search reads only what it needs?
package postings

import "github.com/shardsmith/shardsmith/segment"

// Padding is how many bytes a reader may load past the end of a [List]'s Data, within its capacity.
const Padding = 64

// List is one term's encoded postings.
type List struct {
	Data   []byte
	Detail segment.Detail
	Docs   int   // that hold the term
	Tokens int64 // its occurrences; equal to Docs in a field without frequencies
}

// AddTo sets the bit of each of the list's documents. bits has room for all of the segment's.
func (l *List) AddTo(bits []uint64) { panic("unwritten") }

// AppendDocs appends the list's documents.
func (l *List) AppendDocs(dst []uint32) []uint32 { panic("unwritten") }

// Read removes the first postings from the list and appends them to p, as [segment.TermCursor.Read] does.
func (l *List) Read(p *segment.Postings) (more bool) { panic("unwritten") }

// Encoder encodes the terms of a field, one after another. It serves one goroutine.
type Encoder struct{}

// Reset starts a field. norms has a byte for each document, or is nil if the field has no norms.
func (e *Encoder) Reset(detail segment.Detail, norms []byte, meanLength float32) { panic("unwritten") }

// MeanLength returns the length of text that a field's score bounds assume. Readers need the same value.
func MeanLength(norms []byte) float32 { panic("unwritten") }

// Append appends to dst the next part of the cursor's current term, which is at most about a window's
// postings. It is called until it reports that no more remain. A term without postings appends nothing.
func (e *Encoder) Append(dst []byte, terms segment.TermCursor) (out []byte, more bool) {
	panic("unwritten")
}

// Counts returns the [List.Docs] and [List.Tokens] of the term that has just been completed.
func (e *Encoder) Counts() (docs int, tokens int64) { panic("unwritten") }
