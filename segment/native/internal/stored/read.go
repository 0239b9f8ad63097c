package stored

import (
	"encoding/binary"
	"sort"
	"sync/atomic"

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
type Reader struct {
	section Section
	loaded  atomic.Pointer[directory]
}

// maxOpenStretches bounds the decoding tables that a reader keeps, at 6 KiB a stretch.
const maxOpenStretches = 1024

// directory is the end of a section.
type directory struct {
	entries []byte
	plain   int64
	open    []atomic.Pointer[stretch] // by number, modulo its length
}

// Open touches none of the section's bytes.
func Open(section Section) *Reader { return &Reader{section: section} }

// Document returns a document's values. They lie in the buffer, and are valid until its next use.
func (r *Reader) Document(doc int, b *Buffer) []segment.StoredValue {
	bytes, _ := r.start(doc, maxDocumentBytes, b)
	_, ok := b.decode(bytes)
	r.require(ok)
	return b.values
}

// leadingBytes holds an id, and what else usually comes before a source.
const leadingBytes = 1024

// Besides is [Reader.Document] for a caller that does not need one field. It may leave that out, and then spares its decompression.
func (r *Reader) Besides(doc, field int, b *Buffer) []segment.StoredValue {
	bytes, whole := r.start(doc, leadingBytes, b)
	switch open, ok := b.decode(bytes); {
	case ok && whole:
		return b.values
	case ok && open && b.values[len(b.values)-1].Field == field:
		return b.values[:len(b.values)-1]
	}
	return r.Document(doc, b)
}

func (r *Reader) start(doc, most int, b *Buffer) (_ []byte, whole bool) {
	s := b.stretch
	if s == nil || s.reader != r || doc < s.firstDoc || doc >= s.endDoc {
		s = r.stretchOf(doc)
	}
	return b.document(s, doc-s.firstDoc, most)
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
func (r *Reader) Size() int64 { return r.directory().plain }

func (r *Reader) directory() *directory {
	if d := r.loaded.Load(); d != nil {
		return d
	}
	end := len(r.section.Data) - trailerBytes
	trailer := r.bytes(end, trailerBytes)
	stretches := uint32At(trailer, 8)
	size := (stretches + 1) * stretchEntryBytes
	d := &directory{entries: r.bytes(end-size, size), plain: int64(binary.LittleEndian.Uint64(trailer))}
	r.require(d.firstDoc(0) == 0 && d.firstDoc(stretches) == r.section.Docs && d.plain >= 0)
	d.open = make([]atomic.Pointer[stretch], min(stretches, maxOpenStretches))
	r.loaded.Store(d)
	return d
}

func (d *directory) firstDoc(stretch int) int { return uint32At(d.entries, stretch*stretchEntryBytes) }

func (d *directory) offset(stretch int) int {
	return int(binary.LittleEndian.Uint64(d.entries[stretch*stretchEntryBytes+4:]))
}

func (r *Reader) stretchOf(doc int) *stretch {
	r.require(doc >= 0 && doc < r.section.Docs)
	d := r.directory()
	number := sort.Search(len(d.entries)/stretchEntryBytes-1, func(i int) bool { return d.firstDoc(i+1) > doc })
	slot := &d.open[number%len(d.open)]
	s := slot.Load()
	if s == nil || s.offset != d.offset(number) {
		s = r.openStretch(d.offset(number), d.firstDoc(number), d.firstDoc(number+1))
		slot.Store(s)
	}
	r.require(doc >= s.firstDoc && doc < s.endDoc)
	return s
}

// bytes returns verified bytes of the section.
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

func uint32At(b []byte, at int) int { return int(binary.LittleEndian.Uint32(b[at:])) }
