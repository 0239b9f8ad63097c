package stored

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/simd"
	"github.com/shardsmith/shardsmith/segment"
)

// stretch is the head of a stretch, ready for use.
type stretch struct {
	reader                   *Reader
	offset, firstDoc, endDoc int
	groups, offsets          []byte
	dict                     []byte // and maxLength more bytes, or nil if the blocks are plain
	tables                   *tables
}

func (r *Reader) openStretch(offset, firstDoc, endDoc int) *stretch {
	head := r.bytes(offset, headBytes)
	s := &stretch{reader: r, offset: offset, firstDoc: firstDoc, endDoc: endDoc}
	s.groups = r.bytes(offset+headBytes, (endDoc-firstDoc+groupDocs-1)/groupDocs*groupBytes)
	s.offsets = r.bytes(offset+headBytes+len(s.groups), 4*uint32At(head, 0)+4)
	if dictSize := uint32At(head, 4); dictSize > 0 {
		r.require(dictSize <= maxDictionary)
		shared := r.bytes(offset+headBytes+len(s.groups)+len(s.offsets), dictSize+codedStreams*packedLengths)
		s.dict, s.tables = shared[:dictSize+maxLength], new(tables)
		for i, limit := range codeBits {
			lengths := unpackLengths(shared[dictSize+i*packedLengths:], limit)
			if i == literals {
				fillTable(s.tables.literals[:], &lengths)
			} else {
				fillTable(s.tables.sequences[i-runs][:], &lengths)
			}
		}
	}
	return s
}

// blockOf returns the bytes of a document's block with padding, and the first document in it.
func (s *stretch) blockOf(doc int) (block []byte, first int) {
	group := s.groups[doc/groupDocs*groupBytes:]
	starts := binary.LittleEndian.Uint64(group) << (groupDocs - 1 - doc%groupDocs)
	number := uint32At(group, 8) + bits.OnesCount64(starts) - 1
	s.reader.require(starts != 0 && 4*number+8 <= len(s.offsets))
	from, to := uint32At(s.offsets, 4*number), uint32At(s.offsets, 4*number+4)
	s.reader.require(from < to)
	return s.reader.bytes(s.offset+from, to-from+paddingBytes), doc - bits.LeadingZeros64(starts)
}

// Buffer is memory for [Reader.Document], and remembers what it has last decompressed.
// Its zero value is ready, and it may serve several readers in turn.
type Buffer struct {
	stretch *stretch
	first   int    // the document that starts the block
	plain   []byte // the start of the block
	rest    []byte // what is still compressed of it, with padding
	doc, at int    // a document of the block, and where in plain it starts

	values []segment.StoredValue
}

// document returns a document of s, without its size, or only its start if it has more than most bytes.
func (b *Buffer) document(s *stretch, doc, most int) (_ []byte, whole bool) {
	if block, first := s.blockOf(doc); b.stretch != s || b.first != first {
		simd.Prefetch(block[:min(len(block), 1024)])
		b.stretch, b.first, b.plain, b.rest, b.doc, b.at = s, first, b.plain[:0], block, first, 0
	} else if doc < b.doc {
		b.doc, b.at = first, 0
	}
	for {
		size, n := binary.Uvarint(b.plain[min(b.at, len(b.plain)):])
		if n == 0 {
			b.extend()
			continue
		}
		s.reader.require(n > 0 && size <= maxDocumentBytes)
		start, end := b.at+n, b.at+n+int(size)
		if b.doc == doc {
			b.extendTo(min(end, start+most))
			return b.plain[start:min(end, start+most)], int(size) <= most
		}
		b.doc, b.at = b.doc+1, end
	}
}

func (b *Buffer) extendTo(size int) {
	if size > cap(b.plain) {
		b.plain = slices.Grow(b.plain, min(size-len(b.plain), len(b.rest)/sliceHeadSize*sliceBytes)+sliceBytes)
	}
	for len(b.plain) < size {
		b.extend()
	}
}

// extend appends the block's next slice.
func (b *Buffer) extend() {
	s := b.stretch
	s.reader.require(len(b.rest) > paddingBytes)
	if s.dict == nil {
		b.plain, b.rest = append(b.plain, b.rest[:len(b.rest)-paddingBytes]...), nil
		return
	}
	e := expanders.Get().(*expander)
	size, read := e.expand(b.rest, s.dict, s.tables)
	s.reader.require(size > 0 && size <= sliceBytes)
	b.plain, b.rest = append(b.plain, e.room[:size]...), b.rest[read:]
	expanders.Put(e)
}
