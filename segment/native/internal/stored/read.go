package stored

import (
	"encoding/binary"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/segment"
)

// Section is what [Write] wrote, as part of a file.
type Section struct {
	Data []byte
	Docs int
	// Verify is called before Data[from:to] is used, and raises an error if that is damaged.
	// It should be quick for bytes that it has seen before.
	Verify func(from, to int)
	// Corrupt returns the error to raise when verified bytes make no sense.
	Corrupt func(what string) error
}

// Reader reads a [Section]. It is safe for concurrent use, and raises errors with package fault.
type Reader struct{ section Section }

// Open touches none of the section's bytes.
func Open(section Section) *Reader { return &Reader{section} }

// Buffer is memory for [Reader.Document], and remembers what it has last decompressed.
// Its zero value is ready, and it may serve several readers in turn.
type Buffer struct {
	plain  []byte
	values []segment.StoredValue
}

// Document returns a document's values. They lie in the buffer, and are valid until its next use.
func (r *Reader) Document(doc int, b *Buffer) []segment.StoredValue {
	entry := r.bytes(len(r.section.Data)-8*(r.section.Docs+1-doc), 16)
	from, to := int(binary.LittleEndian.Uint64(entry)), int(binary.LittleEndian.Uint64(entry[8:]))
	b.plain = append(b.plain[:0], r.bytes(from, to-from)...)
	_, n := binary.Uvarint(b.plain)
	var ok bool
	b.values, ok = appendValues(b.values[:0], b.plain[max(n, 0):])
	r.require(ok)
	return b.values
}

// Range calls visit with each document in [from, to), as [segment.Source.Stored] does, and returns its first error.
func (r *Reader) Range(from, to int, visit func([]segment.StoredValue) error) error {
	var b Buffer
	for doc := from; doc < to; doc++ {
		if err := visit(r.Document(doc, &b)); err != nil {
			return err
		}
	}
	return nil
}

// Size returns the size of all documents before compression.
func (r *Reader) Size() int64 { return int64(len(r.section.Data)) }

func (r *Reader) bytes(from, size int) []byte {
	r.require(from >= 0 && size >= 0 && size <= len(r.section.Data)-from)
	r.section.Verify(from, from+size)
	return r.section.Data[from : from+size : from+size]
}

func (r *Reader) require(ok bool) {
	if !ok {
		fault.Raise(r.section.Corrupt("the stored values"))
	}
}
