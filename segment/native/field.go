package native

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// Field is one field of a segment. Its ID is the one that it had when the segment was written,
// except that those of the metadata fields never change.
type Field struct {
	segment.Field
	// Stats are those of the postings.
	Stats Stats
	// MeanLength is what the score bounds of the postings assume.
	MeanLength float32

	terms   Terms
	lengths lengths
	column  Column
}

// Stats describes a field's postings.
type Stats struct {
	Docs     int   // that have a term
	Postings int64 // the sum of the terms' documents
	Tokens   int64 // the sum of the terms' occurrences
}

// Terms returns the indexed terms, of which there may be none.
func (f *Field) Terms() *Terms { return &f.terms }

// Lengths returns the encoded length of each of the segment's documents, which is 0 where it lacks
// the field, or nil if the field has no norms. Its capacity is at least 4 bytes more.
func (f *Field) Lengths() []byte {
	if !f.Norms {
		return nil
	}
	return f.lengths.byDoc()
}

// Values returns the field's column, which may be empty.
func (f *Field) Values() *Column { return &f.column }

// Present returns the documents of in that have a value in the column, or else a norm.
func (f *Field) Present(in window.Set, mem *window.Scratch) window.Set {
	if f.column.Len() > 0 {
		return f.column.holders.among(in, mem)
	}
	return f.lengths.holders.among(in, mem)
}

// A field's part of the directory is its description, the section of its postings, its terms, its
// lengths if it has norms, its column, and the column's terms unless they are the indexed ones.

func (l *layout) describe(f *segment.Field, stats Stats, meanLength float32) {
	l.int(f.ID)
	l.bytes([]byte(f.Name))
	l.int(int(f.Postings))
	l.bool(f.Norms)
	l.int(int(f.Column))
	l.bool(f.DocValues)
	l.int(int(f.Points))
	l.int(int(f.Ranges))
	l.int(stats.Docs)
	l.uint64(uint64(stats.Postings))
	l.uint64(uint64(stats.Tokens))
	l.uint64(uint64(math.Float32bits(meanLength)))
}

func (f *Field) read(d *directory, docs int) {
	f.Field = segment.Field{
		ID: d.int(), Name: string(d.bytes()), Postings: segment.Detail(d.upTo(int(segment.Positions))), Norms: d.bool(),
		Column: segment.ColumnKind(d.upTo(int(segment.BinaryColumn))), DocValues: d.bool(),
		Points: segment.PointShape(d.upTo(int(segment.RangePoints))), Ranges: segment.RangeKind(d.upTo(int(segment.Term16Ranges))),
	}
	f.Stats = Stats{d.upTo(docs), int64(d.uint64()), int64(d.uint64())}
	f.MeanLength = math.Float32frombits(uint32(d.uint64()))
	f.terms.postings, f.terms.detail = d.section(), f.Postings
	f.terms.read(d)
	if f.Norms {
		f.lengths.read(d, docs)
	}
	f.column.read(d, &f.Field, docs)
	if f.column.terms = &f.terms; !d.bool() {
		f.column.terms = new(Terms)
		f.column.terms.read(d)
	}
}
