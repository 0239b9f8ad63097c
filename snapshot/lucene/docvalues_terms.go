package lucene

import (
	"encoding/binary"
	"sync"

	"github.com/shardsmith/shardsmith/internal/lz4"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// The terms of a SORTED_SET field come in blocks of 64. A block has its first term (vint length,
// bytes) and, if there are more, their size as a vint and their LZ4 form against the first. Each of
// them is the length it shares with the one before and the length of the rest less one, in the low
// and high half of a byte, each continued by a vint if it is 15; and then the rest.
//
// An index has, for every 1024th term, the shortest prefix that sorts after the term before it.
// The metadata is
//
//	count vint, block shift int32, monotonic offsets of the blocks, longest term int32,
//	largest block before compression int32, offset and length of the blocks and of their offsets,
//	index shift int32, monotonic offsets of the prefixes, offset and length of the same two
const (
	dictionaryBlockTerms = 64
	dictionaryIndexShift = 10
)

var dictionaryCompressors = sync.Pool{New: func() any { return new(lz4.Compressor) }}

func (p *packer) writeDictionary(terms *segment.Dictionary, mem *scratch.Arena) {
	compressor := dictionaryCompressors.Get().(*lz4.Compressor)
	defer dictionaryCompressors.Put(compressor)
	start, n := p.data.offset(), terms.Len()
	offsets := scratch.Make[int64](mem, (n+dictionaryBlockTerms-1)/dictionaryBlockTerms)
	var block []byte
	var longestTerm, largestBlock int
	for i := range offsets {
		offsets[i] = p.data.offset() - start
		from := i * dictionaryBlockTerms
		first := terms.Term(from)
		p.data.putVint(len(first))
		p.data.write(first)
		block, longestTerm = block[:0], max(longestTerm, len(first))
		for j, previous := from+1, first; j < min(from+dictionaryBlockTerms, n); j++ {
			term := terms.Term(j)
			block = appendFrontCoded(block, previous, term)
			previous, longestTerm = term, max(longestTerm, len(term))
		}
		if len(block) > 0 {
			largestBlock = max(largestBlock, len(block))
			p.data.putVint(len(block))
			p.data.buf, _ = compressor.AppendBlocks(p.data.buf, first, block, len(block))
		}
	}
	p.meta.putVint(n)
	p.meta.putInt32(addressShift)
	p.writeOffsets(start, offsets, longestTerm, largestBlock)
	p.writeDictionaryIndex(terms, mem)
}

func appendFrontCoded(dst, previous, term []byte) []byte {
	shared := sharedBytes(previous, term)
	more := len(term) - shared - 1
	dst = append(dst, byte(min(shared, 15)|min(more, 15)<<4))
	if shared >= 15 {
		dst = binary.AppendUvarint(dst, uint64(shared-15))
	}
	if more >= 15 {
		dst = binary.AppendUvarint(dst, uint64(more-15))
	}
	return append(dst, term[shared:]...)
}

func (p *packer) writeDictionaryIndex(terms *segment.Dictionary, mem *scratch.Arena) {
	start := p.data.offset()
	offsets := scratch.Make[int64](mem, (terms.Len()+1<<dictionaryIndexShift-1)>>dictionaryIndexShift+1)
	for i := 1; i < len(offsets)-1; i++ { // The first prefix is empty.
		previous, term := terms.Term(i<<dictionaryIndexShift-1), terms.Term(i<<dictionaryIndexShift)
		p.data.write(term[:sharedBytes(previous, term)+1])
		offsets[i+1] = p.data.offset() - start
	}
	p.meta.putInt32(dictionaryIndexShift)
	p.writeOffsets(start, offsets)
}

// writeOffsets writes offsets into the data from start to here. In the metadata, the sizes come
// between the monotonic array and the extents of the data and of the offsets.
func (p *packer) writeOffsets(start int64, offsets []int64, sizes ...int) {
	end := p.data.offset()
	p.writeMonotonic(offsets, addressShift)
	for _, size := range sizes {
		p.meta.putInt32(size)
	}
	p.meta.putInt64(start)
	p.meta.putInt64(end - start)
	p.meta.putExtent(p.data, end)
}

func sharedBytes(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
