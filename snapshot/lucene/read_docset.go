package lucene

import (
	"encoding/binary"
	"math/bits"
)

// docSet is a set of a segment's documents.
type docSet struct {
	docs   int
	words  []uint64
	before []int32 // how many come before each run of rankWords words, and then how many there are
}

const rankWords = 16

func newDocSet(docs int) *docSet { return &docSet{docs: docs, words: make([]uint64, (docs+63)/64)} }

func (s *docSet) addRange(from, to int) {
	for from < to {
		n := min(to-from, 64-from%64)
		s.words[from/64] |= (1<<n - 1) << (from % 64)
		from += n
	}
}

func (s *docSet) readWords(in *input, from, to int) {
	for i := range s.words[from:to] {
		s.words[from+i] = uint64(in.int64())
	}
}

// finish makes a set that has changed ready to be asked.
func (s *docSet) finish() *docSet {
	s.words[len(s.words)-1] &= 1<<((s.docs-1)%64+1) - 1
	s.before = s.before[:0]
	count := 0
	for i, word := range s.words {
		if i%rankWords == 0 {
			s.before = append(s.before, int32(count))
		}
		count += bits.OnesCount64(word)
	}
	s.before = append(s.before, int32(count))
	return s
}

func (s *docSet) combine(other *docSet, op func(own, other uint64) uint64) {
	for i, word := range other.words {
		s.words[i] = op(s.words[i], word)
	}
	s.finish()
}

func (s *docSet) count() int       { return int(s.before[len(s.before)-1]) }
func (s *docSet) has(doc int) bool { return s.words[doc>>6]>>(doc&63)&1 != 0 }

// rank returns how many of the set's documents come before doc.
func (s *docSet) rank(doc int) int {
	if doc == s.docs {
		return s.count()
	}
	at := doc / 64
	rank := int(s.before[at/rankWords]) + bits.OnesCount64(s.words[at]&(1<<(doc%64)-1))
	for _, word := range s.words[at-at%rankWords : at] {
		rank += bits.OnesCount64(word)
	}
	return rank
}

// read adds the count documents that writeDocSet wrote at offset.
func (s *docSet) read(data file, offset, count int64) {
	const rankBytes, rangeWords = 2 * docRangeSize >> docRankShift, docRangeSize / 64
	var buffer []byte
	next := func(size int) *input {
		in := data.read(buffer, offset, int64(size))
		buffer, offset = in.rest, offset+int64(size)
		return in
	}
	for count > 0 {
		in := next(4)
		first, held := int(binary.LittleEndian.Uint16(in.rest))<<docRangeShift, int(binary.LittleEndian.Uint16(in.rest[2:]))+1
		in.require(first+held <= s.docs)
		switch count -= int64(held); {
		case held <= maxListedDocs:
			for in = next(2 * held); len(in.rest) > 0; {
				doc := first + int(binary.LittleEndian.Uint16(in.take(2)))
				in.require(doc < s.docs)
				s.words[doc/64] |= 1 << (doc % 64)
			}
		case held < docRangeSize:
			offset += rankBytes
			s.readWords(next(8*rangeWords), first/64, min(first/64+rangeWords, len(s.words)))
		default:
			s.addRange(first, first+held)
		}
	}
}
