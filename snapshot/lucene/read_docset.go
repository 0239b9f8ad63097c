package lucene

import (
	"encoding/binary"
	"math/bits"
)

// docSet is a set that writeDocSet wrote, of some documents but not all.
type docSet struct {
	data   file
	ranges []docRange
}

// docRange is a block of a docSet.
type docRange struct {
	number, before, count int
	offset                int64 // of what follows its count
}

const (
	docRankBytes = 2 * docRangeSize >> docRankShift
	docBitsBytes = docRangeSize / 8
)

// readDocSet finds the blocks of a set of count documents.
func readDocSet(data file, offset, count int64) *docSet {
	s := &docSet{data: data}
	for before := 0; int64(before) < count; {
		head := data.read(nil, offset, 4).take(4)
		r := docRange{int(binary.LittleEndian.Uint16(head)), before, int(binary.LittleEndian.Uint16(head[2:])) + 1, offset + 4}
		s.ranges, before, offset = append(s.ranges, r), before+r.count, r.offset+r.size()
	}
	return s
}

func (r docRange) size() int64 {
	switch {
	case r.count <= maxListedDocs:
		return 2 * int64(r.count)
	case r.count < docRangeSize:
		return docRankBytes + docBitsBytes
	}
	return 0
}

// rank returns how many of the set's documents come before doc. The nil set has them all.
func (s *docSet) rank(doc int, buffer *[]byte) (rank int) {
	if s == nil {
		return doc
	}
	for _, r := range s.ranges {
		if r.number < doc>>docRangeShift {
			rank = r.before + r.count
		} else if r.number == doc>>docRangeShift {
			*buffer = s.data.read(*buffer, r.offset, r.size()).rest
			return r.before + r.rank(*buffer, doc%docRangeSize)
		}
	}
	return rank
}

func (r docRange) rank(block []byte, low int) (rank int) {
	switch {
	case r.count <= maxListedDocs:
		for rank < r.count && int(binary.LittleEndian.Uint16(block[2*rank:])) < low {
			rank++
		}
		return rank
	case r.count < docRangeSize:
		set := block[docRankBytes:]
		for _, b := range set[:low/8] {
			rank += bits.OnesCount8(b)
		}
		return rank + bits.OnesCount8(set[low/8]&(1<<(low%8)-1))
	}
	return low
}
