package snapshot

import (
	"cmp"
	"fmt"
)

// Record is one document on its way into a build. The builder copies what it needs, so the caller
// may reuse the bytes for the next record.
type Record struct {
	// Source is a JSON object. Its members _id, _index, _routing and _version are metadata: they
	// leave the stored document, and stand in for the fields below where those are empty.
	Source []byte

	ID      string
	Index   string
	Routing string
	// Type becomes the keyword field "type", as do the members _type and _mapping.
	Type string
	// Hit says that the record is a search hit. Then those members are plain fields, and Index is where it has come from.
	Hit bool
	// Version, if not nil, is the document's version. The highest version of an id wins.
	Version *int64

	// Place says where the record came from, for messages and for the id of a record without one.
	// The default is its place in the sequence.
	Place Place
	// Err marks input that could not be read as a document. Source then holds its raw text, and
	// the record is rejected with this cause.
	Err error
}

// Place is the position of a record in its input.
type Place struct {
	Input  string // a file's name
	Line   int64  // where the record starts, from 1; 0 if that is unknown
	Offset int64  // of the record's first byte, after decompression
}

// String returns the place as "input:line", or with its offset if the line is unknown.
func (p Place) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d", p.name(), p.Line)
	case p.Offset > 0:
		return fmt.Sprintf("%s, byte %d", p.name(), p.Offset)
	}
	return p.name()
}

func (p Place) name() string { return cmp.Or(p.Input, "record") }

// MaxRecordBytes is the size of the largest record, which is also the most that a server takes in
// one request by default.
const MaxRecordBytes = 100 << 20
