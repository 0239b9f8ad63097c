package segment

import (
	"github.com/shardsmith/shardsmith/internal/scratch"
)

// Arena supplies memory whose size follows the segment's. A nil *Arena is the Go heap.
type Arena = scratch.Arena

// Source is one segment's content in sorted order. Documents are numbered from 0.
//
// All of it can be read any number of times, from many goroutines at once. What it returns is
// read-only. A field that the Source lacks, or a structure that the field lacks, reads as empty.
type Source interface {
	// Docs returns the number of documents, nested ones included.
	Docs() int
	// Fields returns the fields that were given a value, ordered by name. Any structure of one may
	// still be empty: a text can lack terms, and a merge can drop every document that had the field.
	Fields() []*Field

	// Terms reads the terms t with from <= t < to. A nil bound is open.
	Terms(f *Field, from, to []byte) TermCursor
	// Sample returns, in order, the terms at which a running count of the field's occurrences
	// passes first, first+step, and so on. The count may be an estimate. See [Split].
	Sample(f *Field, first, step int) [][]byte

	// Norms returns the encoded length, from 0 to 255, of each document that has the field.
	// The result is valid as long as both the Source and mem are.
	Norms(f *Field, mem *Arena) (Column, error)
	// Column returns the field's values. The result is valid as long as both the Source and mem are.
	Column(f *Field, mem *Arena) (Column, error)

	// Stored calls visit with the stored values of each document in [from, to), in order, even
	// if it has none. The values are valid only during the call.
	Stored(from, to int, visit func([]StoredValue) error) error
	// StoredSize estimates the total size in bytes of all stored values.
	StoredSize() int64
}

// TermCursor walks a field's terms in byte order.
type TermCursor interface {
	// Next moves to the next term, and reports false at the end or on an error.
	// After a merge that drops documents, a term may turn out to have no postings.
	Next() bool
	// Term returns the current term, valid until the next call of Next.
	Term() []byte
	// Read appends the current term's next postings to p, whole documents only, at most a few
	// thousand of them, and possibly none. It reports whether more remain.
	Read(p *Postings) (more bool)
	// Err returns the error that ended the walk, if any.
	Err() error
}

// readBatch is about how many postings one Read returns.
const readBatch = 2048

// Postings is a batch of one term's occurrences.
type Postings struct {
	// Docs ascends.
	Docs []uint32
	// Freqs counts the occurrences in each of Docs, if the field records at least [Freqs].
	Freqs []uint32
	// Positions has an entry for each occurrence, if the field records [Positions]: the distance
	// from the previous occurrence in the same document, or from 0 for the first.
	Positions []uint32
	// Offsets has an entry for each position, if WantOffsets is set and the Source has them.
	Offsets     []Offset
	WantOffsets bool
}

// Reset empties p and keeps its memory.
func (p *Postings) Reset() {
	p.Docs, p.Freqs, p.Positions, p.Offsets = p.Docs[:0], p.Freqs[:0], p.Positions[:0], p.Offsets[:0]
}

// Column holds a field's values in document order.
type Column struct {
	// Docs holds the document of each value. It is nil if there are no values, or if every document
	// of the segment has exactly one.
	Docs []uint32
	// Values ascends within each document, and keeps repeats. In a [TermsColumn] or a
	// [BinaryColumn], a value is an index into Terms.
	Values []int64
	// Terms holds exactly the terms that Values refers to.
	Terms Dictionary
}

// Doc returns the document of value i.
func (c *Column) Doc(i int) uint32 {
	if c.Docs == nil {
		return uint32(i)
	}
	return c.Docs[i]
}

// Dictionary is a list of distinct byte strings in byte order.
type Dictionary struct {
	Bytes []byte
	// Offsets has one entry more than there are terms, or none: term i is Bytes[Offsets[i]:Offsets[i+1]].
	Offsets []uint64
}

// Len returns the number of terms.
func (d *Dictionary) Len() int { return max(len(d.Offsets)-1, 0) }

// Term returns term i.
func (d *Dictionary) Term(i int) []byte { return d.Bytes[d.Offsets[i]:d.Offsets[i+1]] }

// StoredValue is a value that is kept to be returned with its document.
type StoredValue struct {
	Field int // a [Field.ID]
	Kind  StoredKind
	Bytes []byte // for StoredBytes and StoredString
	Bits  int64  // an integer, or the IEEE 754 bits of a float
}

// StoredKind is the type of a [StoredValue].
type StoredKind uint8

// The kinds of stored value.
const (
	StoredBytes StoredKind = iota
	StoredString
	StoredInt32
	StoredInt64
	StoredFloat32
	StoredFloat64
)
