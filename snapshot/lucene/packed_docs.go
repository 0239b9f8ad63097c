package lucene

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// A document set says which documents have a value. Its metadata is
//
//	offset int64 (-1 for all documents, -2 for none), length int64, jumps int16, rank shift byte
//
// Its data has a block for each range of 65536 documents that has any: the range's number and its
// count less one, both int16, and then
//
//	for up to 4095   the low half of each document, int16
//	for all 65536    nothing
//	otherwise        the count before every 512th document as a big-endian int16, then a bit set
//
// A last block holds only document 2^31-1. Then comes a jump for each range up to one past the
// last in use: the count before it and the offset of the next block, both int32.
const (
	docRangeShift = 16
	docRangeSize  = 1 << docRangeShift
	maxListedDocs = 4095
	docRankShift  = 9
)

// writeDocSet writes a set of count documents. It reads docs only if that is some but not all.
func (p *packer) writeDocSet(docs []uint32, count, segmentDocs int) {
	if count == 0 || count == segmentDocs {
		p.meta.putInt64(int64(min(count, 1) - 2))
		p.meta.putInt64(0)
		p.meta.putInt16(-1)
		p.meta.putByte(0xff)
		return
	}
	start := p.data.offset()
	var jumps []byte
	before := 0
	jumpHere := func(lastRange int) {
		for len(jumps)/8 <= lastRange {
			jumps = binary.LittleEndian.AppendUint32(jumps, uint32(before))
			jumps = binary.LittleEndian.AppendUint32(jumps, uint32(p.data.offset()-start))
		}
	}
	for before < count {
		number := docs[before] >> docRangeShift
		n, _ := slices.BinarySearch(docs[before:min(before+docRangeSize, count)], (number+1)<<docRangeShift)
		jumpHere(int(number))
		writeDocRange(p.data, docs[before:][:n])
		before += n
	}
	jumpHere(len(jumps) / 8)
	writeDocRange(p.data, []uint32{math.MaxInt32})
	// One range needs no jumps. The count of jumps is a signed 16-bit number, and a reader that
	// has none walks from block to block.
	if n := len(jumps) / 8; n == 2 || n > math.MaxInt16 {
		jumps = nil
	}
	p.data.write(jumps)
	p.meta.putExtent(p.data, start)
	p.meta.putInt16(len(jumps) / 8)
	p.meta.putByte(docRankShift)
}

func writeDocRange(o *output, docs []uint32) {
	o.putInt16(int(docs[0] >> docRangeShift))
	o.putInt16(len(docs) - 1)
	if len(docs) <= maxListedDocs {
		for _, doc := range docs {
			o.putInt16(int(doc))
		}
	} else if len(docs) < docRangeSize {
		var words [docRangeSize / 64]uint64
		for _, doc := range docs {
			words[doc%docRangeSize/64] |= 1 << (doc % 64)
		}
		rank := 0
		for i := range words {
			if i*64%(1<<docRankShift) == 0 {
				o.buf = binary.BigEndian.AppendUint16(o.buf, uint16(rank))
			}
			rank += bits.OnesCount64(words[i])
		}
		o.buf = appendPacked(o.buf, words[:], 64)
	}
	o.drain()
}
