package stored

import (
	"encoding/binary"
	"sort"
	"sync"

	"github.com/shardsmith/shardsmith/segment"
)

// stretch is the head of a stretch, ready for use.
type stretch struct {
	reader                   *Reader
	offset, firstDoc, endDoc int
	plain, blockSize, blocks int
	entries, dict            []byte
	codes                    *[streamCount]decoding // nil if its blocks are plain
}

func (r *Reader) openStretch(offset, firstDoc, endDoc int) *stretch {
	head := r.bytes(offset, headBytes)
	s := &stretch{reader: r, offset: offset, firstDoc: firstDoc, endDoc: endDoc, plain: uint32At(head, 0), blockSize: uint32At(head, 4)}
	r.require(s.blockSize > 0 && s.blockSize <= largeBlock)
	s.blocks = (s.plain + s.blockSize - 1) / s.blockSize
	s.entries = r.bytes(offset+headBytes, (s.blocks+1)*blockEntryBytes)
	r.require(s.blocks > 0 && s.docsBefore(0) == 0)
	if dictSize := uint32At(head, 8); dictSize > 0 {
		r.require(dictSize <= maxDictionary)
		shared := r.bytes(offset+headBytes+len(s.entries), dictSize+streamCount*packedLengths)
		s.dict, s.codes = shared[:dictSize], new([streamCount]decoding)
		for i := range s.codes {
			lengths := unpackLengths(shared[dictSize+i*packedLengths:])
			s.codes[i].init(&lengths)
		}
	}
	return s
}

func (s *stretch) blockOffset(block int) int { return uint32At(s.entries, block*blockEntryBytes) }
func (s *stretch) docsBefore(block int) int  { return uint32At(s.entries, block*blockEntryBytes+4) }

func (s *stretch) firstStart(block int) int {
	return int(binary.LittleEndian.Uint16(s.entries[block*blockEntryBytes+8:]))
}

// Buffer is memory for [Reader.Document], and remembers what it has last decompressed.
// Its zero value is ready, and it may serve several readers in turn.
type Buffer struct {
	stretch    *stretch
	plain      []byte // the blocks [first, end) of stretch
	first, end int
	doc, at    int // a document of stretch, and where in plain it starts

	values []segment.StoredValue
}

// document returns a document of s, without its size.
func (b *Buffer) document(s *stretch, doc int) []byte {
	if b.stretch != s || doc < b.doc || doc >= s.docsBefore(b.first+1) {
		b.seek(s, sort.Search(s.blocks-1, func(block int) bool { return s.docsBefore(block+1) > doc }))
	}
	for {
		size, n := binary.Uvarint(b.plain[min(b.at, len(b.plain)):])
		if n == 0 {
			b.extend()
			continue
		}
		s.reader.require(n > 0 && size <= uint64(s.plain) && b.doc <= doc)
		start, end := b.at+n, b.at+n+int(size)
		if b.doc == doc {
			for len(b.plain) < end {
				b.extend()
			}
			return b.plain[start:end]
		}
		b.doc, b.at = b.doc+1, end
	}
}

// seek moves to the first document of a block, and keeps what it has from there on.
func (b *Buffer) seek(s *stretch, block int) {
	if b.stretch == s && block >= b.first && block < b.end {
		b.plain = b.plain[:copy(b.plain, b.plain[(block-b.first)*s.blockSize:])]
	} else {
		b.stretch, b.plain, b.end = s, b.plain[:0], block
	}
	b.first, b.doc, b.at = block, s.docsBefore(block), s.firstStart(block)
}

// extend appends the next block.
func (b *Buffer) extend() {
	s, r := b.stretch, b.stretch.reader
	r.require(b.end < s.blocks)
	from, size := s.blockOffset(b.end), min(s.blockSize, s.plain-b.end*s.blockSize)
	block := r.bytes(s.offset+from, s.blockOffset(b.end+1)-from+paddingBytes)
	if s.codes == nil {
		r.require(len(block) == size+paddingBytes)
		b.plain, b.end = append(b.plain, block[:size]...), b.end+1
		return
	}
	e := expanders.Get().(*expander)
	defer expanders.Put(e)
	if e.primedFor != s {
		e.primedFor = nil // in case the disk fails
		copy(e.window[maxDictionary-len(s.dict):], s.dict)
		e.primedFor = s
	}
	ok := e.decode(block, s.codes) && e.expand(&e.window, size)
	if !ok {
		e.primedFor = nil
	}
	r.require(ok)
	b.plain, b.end = append(b.plain, e.window[maxDictionary:][:size]...), b.end+1
}

// expander is the memory that decompressing takes. It is too large for each new Buffer to allocate.
type expander struct {
	primedFor *stretch // whose dictionary is in the window
	window    window
	dealtBlock
}

var expanders = sync.Pool{New: func() any { return new(expander) }}
