// Package segment answers: how do documents become an immutable, sorted segment?
//
// A [Builder] inverts documents and seals them into a [Source]. [Merge] joins Sources into another,
// and [Sort] puts the documents of one in an [Order].
// Package native stores any Source, and reads that back as a Source.
package segment

// MaxTermBytes is the length of the longest term that can be indexed or held in a sorted column.
const MaxTermBytes = 32766

// Field says which structures a field's values go into. It never changes once it is in use.
type Field struct {
	// ID is a small number, unique in a schema. Sources that are merged agree on it.
	ID   int
	Name string

	// Postings is what is recorded for each of the field's terms.
	Postings Detail
	// Offsets also records where each occurrence lies in the text. It needs [Positions], and a field that
	// is given text. The native format drops them.
	Offsets bool
	// Norms records the length of each document's text.
	Norms bool
	// LongTerms lifts [MaxTermBytes] from terms that are not analysed. Only the native format holds those.
	LongTerms bool

	// Column is the kind of value that the field holds for each document.
	Column ColumnKind
	// DocValues offers the column for sorting and aggregations.
	DocValues bool
	// Points offers the column for range searches.
	Points PointShape
	// Ranges says that the column's terms are ranges.
	Ranges RangeKind
}

// Detail is how much a field's postings record.
type Detail uint8

// Each Detail includes those before it.
const (
	NoPostings Detail = iota
	Docs
	Freqs
	Positions
)

// ColumnKind is the type and number of the values that a column holds for one document.
type ColumnKind uint8

// The kinds of column.
const (
	NoColumn     ColumnKind = iota
	IntColumn               // at most one integer
	IntsColumn              // any number of integers
	TermsColumn             // any number of terms
	BinaryColumn            // at most one byte string, of any length
)

// PointShape is how a column's values are read as points in space.
type PointShape uint8

// The shapes of point.
const (
	NoPoints     PointShape = iota
	Int16Points             // integers that fit 16 signed bits
	Int32Points             // integers that fit 32 signed bits
	Int64Points             // any integers
	Uint64Points            // integers read as unsigned, and widened to 128 bits
	LatLonPoints            // two signed 32-bit dimensions, the first in the integer's high half
	Term16Points            // terms of exactly 16 bytes
	RangePoints             // ranges, whose ends are two dimensions
)
