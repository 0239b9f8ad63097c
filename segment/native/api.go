// Package native answers: how is a segment laid out, so that searches skip work?
//
// [Write] stores any [segment.Source], and [Open] reads it in place. Bytes are verified when they are
// first touched. The methods that searches use raise an error that names the file when they meet
// damage, so they run under [Segment.Guard].
package native

import (
	"context"
	"errors"
	"io"

	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// ErrCorrupt is the cause of every error about a damaged segment.
var ErrCorrupt = errors.New("the segment is damaged")

// Options tunes [Write]. The zero value writes on the calling goroutine, with the Go heap.
type Options struct {
	Workers int
	Scratch *scratch.Pool
	// BeforeStored, if set, makes the stored values come last, and is called when only they remain.
	BeforeStored func()
}

// Write writes src to w. It reads each stored document once.
func Write(ctx context.Context, w io.Writer, src segment.Source, opts Options) error {
	panic("unwritten")
}

// Segment is an open segment. It is safe for concurrent use.
type Segment struct{}

// Open returns the segment whose file holds data, which must not change while it is in use.
// It reads only the metadata. Errors mention name.
func Open(name string, data []byte) (*Segment, error) { panic("unwritten") }

// OpenFile maps a file and opens it.
func OpenFile(path string) (*Segment, error) { panic("unwritten") }

// Close unmaps the file, if there is one. Nothing that the segment has returned may be used afterwards.
func (s *Segment) Close() error { panic("unwritten") }

// Name returns the file's name.
func (s *Segment) Name() string { panic("unwritten") }

// Docs returns the number of documents, nested ones included.
func (s *Segment) Docs() int { panic("unwritten") }

// Guard runs work, which reads the segment. If that indexes out of range or touches memory that the
// disk cannot supply, Guard raises an error that names the file.
func (s *Segment) Guard(work func()) { panic("unwritten") }

// Verify checks every byte of the file.
func (s *Segment) Verify() error { panic("unwritten") }

// Source returns the segment's content, with the IDs that schema gives to its fields' names.
func (s *Segment) Source(schema segment.Schema) segment.Source { panic("unwritten") }

// Field returns a field, or nil if no document gave it a value.
func (s *Segment) Field(name string) *Field { panic("unwritten") }

// Fields returns all fields, ordered by name.
func (s *Segment) Fields() []*Field { panic("unwritten") }

// FieldByID returns the field that a stored value names.
func (s *Segment) FieldByID(id int) *Field { panic("unwritten") }

// StoredBuffer is memory for [Segment.Stored], and remembers what it has last decompressed.
// Its zero value is ready.
type StoredBuffer struct{}

// Stored returns a document's stored values. They are valid until the buffer's next use.
func (s *Segment) Stored(doc int, buffer *StoredBuffer) []segment.StoredValue { panic("unwritten") }

// Field is one field of a segment. Its ID is the one that it had when the segment was written,
// except that those of the metadata fields never change.
type Field struct {
	segment.Field
	// Stats are those of the postings.
	Stats Stats
	// MeanLength is what the score bounds of the postings assume.
	MeanLength float32
}

// Stats describes a field's postings.
type Stats struct {
	Docs     int   // that have a term
	Postings int64 // the sum of the terms' documents
	Tokens   int64 // the sum of the terms' occurrences
}

// Terms returns the indexed terms, of which there may be none.
func (f *Field) Terms() *Terms { panic("unwritten") }

// Lengths returns the encoded length of each of the segment's documents, which is 0 where it lacks
// the field, or nil if the field has no norms. Its capacity is at least 4 bytes more.
func (f *Field) Lengths() []byte { panic("unwritten") }

// Values returns the field's column, which may be empty.
func (f *Field) Values() *Column { panic("unwritten") }

// Present returns the documents of in that have a value in the column, or else a norm.
func (f *Field) Present(in window.Set, mem *window.Scratch) window.Set { panic("unwritten") }

// Terms is a list of distinct terms in byte order. A term's index is its ordinal.
type Terms struct{}

// Len returns the number of terms.
func (t *Terms) Len() int { panic("unwritten") }

// Find returns a term's postings, whose Docs is 0 if there is no such term. It does not allocate.
func (t *Terms) Find(term []byte) postings.List { panic("unwritten") }

// Cursor returns a cursor before the first term.
func (t *Terms) Cursor() *Cursor { panic("unwritten") }

// Cursor walks [Terms]. Its moves report whether it is at a term.
type Cursor struct{}

// Next moves to the next term.
func (c *Cursor) Next() bool { panic("unwritten") }

// Seek moves to the first term that is not below target. A short move forward is the fastest.
func (c *Cursor) Seek(target []byte) bool { panic("unwritten") }

// SeekOrdinal moves to the term with that ordinal.
func (c *Cursor) SeekOrdinal(ordinal int) bool { panic("unwritten") }

// Term returns the term, which is valid until the next move.
func (c *Cursor) Term() []byte { panic("unwritten") }

// Shared returns, after Next, a length of prefix that the term shares with the one before it.
func (c *Cursor) Shared() int { panic("unwritten") }

// Ordinal returns the term's index, or the number of terms past the end.
func (c *Cursor) Ordinal() int { panic("unwritten") }

// Docs returns how many documents have the term, without touching its postings.
func (c *Cursor) Docs() int { panic("unwritten") }

// Postings returns the term's postings. Only the terms of [Field.Terms] have any.
func (c *Cursor) Postings() postings.List { panic("unwritten") }

// Column holds a field's values by document, as in [segment.Column]: integers, or ordinals of [Column.Terms].
// A document's values ascend, and keep repeats.
type Column struct{}

// Len returns the number of values.
func (c *Column) Len() int { panic("unwritten") }

// Single reports whether no document has several values.
func (c *Column) Single() bool { panic("unwritten") }

// Dense reports whether every document has exactly one value.
func (c *Column) Dense() bool { panic("unwritten") }

// Bounds returns the least and the greatest value.
func (c *Column) Bounds() (least, most int64) { panic("unwritten") }

// Terms returns the terms that the values of a column of terms or byte strings stand for.
func (c *Column) Terms() *Terms { panic("unwritten") }

// Append appends the values of one document.
func (c *Column) Append(dst []int64, doc int) []int64 { panic("unwritten") }

// Read returns the values of a set's documents in order, and the document of each.
// The caller may overwrite values, but not docs.
func (c *Column) Read(in window.Set, mem *window.Scratch) (docs []uint16, values []int64) {
	panic("unwritten")
}

// Between returns the documents of in that have a value from least to most, both included.
func (c *Column) Between(least, most int64, in window.Set, mem *window.Scratch) window.Set {
	panic("unwritten")
}

// ZoneSize is the number of documents in a zone.
const ZoneSize = 1024

// Zone returns bounds on the values of the documents from zone*ZoneSize on. If those have no values,
// least is above most.
func (c *Column) Zone(zone int) (least, most int64) { panic("unwritten") }

// Ordered returns the column's values in ascending order, or nil if the field has no points.
func (c *Column) Ordered() *Ordered { panic("unwritten") }

// Ordered is a column's values in ascending order, and among equal ones in order of document.
type Ordered struct{}

// Rank returns how many values are below value.
func (o *Ordered) Rank(value int64) int { panic("unwritten") }

// Value returns the value of a rank.
func (o *Ordered) Value(rank int) int64 { panic("unwritten") }

// AppendDocs appends the documents of the ranks [from, to).
func (o *Ordered) AppendDocs(dst []uint32, from, to int) []uint32 { panic("unwritten") }
