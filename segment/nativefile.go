package segment

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
)

// Write writes src to w in the native format. It borrows mem, and releases it after each field.
func Write(w io.Writer, src Source, mem *Arena) error {
	blocks := newBlockWriter(w)
	storedIndex, err := writeStored(blocks, src)
	if err != nil {
		return err
	}
	var directory encoder
	directory.int(src.Docs())
	directory.int(int(src.StoredSize()))
	directory.ref(storedIndex)
	directory.int(len(src.Fields()))
	for _, f := range src.Fields() {
		directory.int(f.ID)
		directory.bytes([]byte(f.Name))
		directory.int(int(f.Postings))
		directory.bool(f.Norms)
		directory.int(int(f.Column))
		directory.bool(f.DocValues)
		directory.int(int(f.Points))
		termIndex, err := writeTerms(blocks, src.Terms(f, nil, nil))
		if err != nil {
			return err
		}
		directory.ref(termIndex)
		for _, read := range []func(*Field, *Arena) (Column, error){src.Norms, src.Column} {
			column, err := read(f, mem)
			if err != nil {
				return err
			}
			directory.ref(writeColumn(blocks, &column))
			mem.Release()
		}
	}
	_, _ = blocks.Write(binary.LittleEndian.AppendUint64(nil, uint64(blocks.finish(&directory).offset)))
	return blocks.Flush()
}

// Open returns the segment whose file holds data, which must not change while it is in use. Open
// reads the directory alone; every other block is checked as it is read. Errors mention name.
func Open(name string, data []byte) (Source, error) {
	s := &nativeSegment{name: name, data: data, byID: map[int]nativeField{}}
	if len(data) < headerSize+checksumSize+trailerSize || string(data[:len(nativeMagic)]) != nativeMagic {
		return nil, s.corrupt("its header")
	}
	if version := binary.LittleEndian.Uint32(data[len(nativeMagic):]); version != nativeVersion {
		return nil, fmt.Errorf("%s: this release reads segment format %d, not %d", name, nativeVersion, version)
	}
	end := len(data) - trailerSize
	offset := int(min(binary.LittleEndian.Uint64(data[end:]), uint64(end)))
	d := s.block(blockRef{offset, end - checksumSize - offset})
	s.docs, s.storedSize, s.storedIndex = d.upTo(MaxDocs), int64(d.int()), d.ref()
	for range d.count() {
		f := &Field{
			ID: d.int(), Name: string(d.bytes()), Postings: Detail(d.upTo(int(Positions))), Norms: d.bool(),
			Column: ColumnKind(d.upTo(int(BinaryColumn))), DocValues: d.bool(), Points: PointShape(d.upTo(int(Term16Points))),
		}
		s.fields, s.byID[f.ID] = append(s.fields, f), nativeField{f.Postings, d.ref(), d.ref(), d.ref()}
	}
	if d.bad {
		return nil, s.corrupt("its directory")
	}
	return s, nil
}

type nativeSegment struct {
	name        string
	data        []byte
	docs        int
	storedSize  int64
	storedIndex blockRef
	fields      []*Field
	byID        map[int]nativeField
}

type nativeField struct {
	detail                   Detail
	termIndex, norms, column blockRef
}

func (s *nativeSegment) Docs() int         { return s.docs }
func (s *nativeSegment) Fields() []*Field  { return s.fields }
func (s *nativeSegment) StoredSize() int64 { return s.storedSize }

// block returns a decoder of a block's payload, which is bad if the block is.
// The zero blockRef, which a missing field has, is empty.
func (s *nativeSegment) block(ref blockRef) decoder {
	if ref == (blockRef{}) {
		return decoder{}
	}
	if ref.size < 0 || ref.offset > len(s.data)-checksumSize-ref.size {
		return decoder{bad: true}
	}
	payload := s.data[ref.offset : ref.offset+ref.size]
	if xxhash.Sum64(payload) != binary.LittleEndian.Uint64(s.data[ref.offset+ref.size:]) {
		return decoder{bad: true}
	}
	return decoder{rest: payload}
}

func (s *nativeSegment) corrupt(where string) error {
	return fmt.Errorf("%s: %w in %s", s.name, ErrCorrupt, where)
}
