package segment

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// prefix returns the first 8 bytes of b, padded with zeroes, as a number that sorts as they do.
func prefix(b []byte) uint64 {
	if cap(b) >= 8 {
		return binary.BigEndian.Uint64(b[:8]) &^ (^uint64(0) >> (8 * uint(min(len(b), 8))))
	}
	var padded [8]byte
	copy(padded[:], b)
	return binary.BigEndian.Uint64(padded[:])
}

// termSorter puts a table's terms in byte order, by a most-significant-digit radix sort.
type termSorter struct {
	table        *termTable
	items, spare []sortItem
}

// sortItem stands for a term at some depth. Its key is the term's next keyBytes bytes, then the
// number of bytes that it has left, up to keyBytes+1.
type sortItem struct {
	key uint64
	id  uint32
}

const (
	keyBytes      = 7
	fewSortItems  = 40
	keyLengthMask = 0xff
)

// sort returns an item for each term of t, in order. They are valid until the next call.
func (s *termSorter) sort(t *termTable) []sortItem {
	s.table, s.items, s.spare = t, resize(s.items, t.len()), resize(s.spare, t.len())
	for i := range s.items {
		s.items[i].id = uint32(i)
	}
	s.loadKeys(s.items, 0)
	s.sortFrom(s.items, 0)
	return s.items
}

func (s *termSorter) loadKeys(items []sortItem, depth int) {
	for i := range items {
		rest := s.table.term(items[i].id)[depth:]
		items[i].key = prefix(rest)&^keyLengthMask | uint64(min(len(rest), keyBytes+1))
	}
}

// sortFrom sorts terms that agree in their first depth bytes.
func (s *termSorter) sortFrom(items []sortItem, depth int) {
	if len(items) <= fewSortItems {
		s.insertionSort(items, depth)
		return
	}
	var differing uint64
	for {
		for _, item := range items {
			differing |= item.key ^ items[0].key
		}
		if differing != 0 {
			break
		}
		depth += keyBytes
		s.loadKeys(items, depth)
	}
	shift := uint(max(bits.Len64(differing)-8, 0)) & 63
	var next [256]uint32
	for _, item := range items {
		next[byte(item.key>>shift)]++
	}
	countsToStarts(next[:])
	spare := s.spare[:len(items)]
	for _, item := range items {
		digit := byte(item.key >> shift)
		spare[next[digit]] = item
		next[digit]++
	}
	copy(items, spare)
	start := uint32(0)
	for _, end := range &next {
		if end-start > 1 {
			s.sortFrom(items[start:end], depth)
		}
		start = end
	}
}

func (s *termSorter) insertionSort(items []sortItem, depth int) {
	for i := 1; i < len(items); i++ {
		item, j := items[i], i
		for ; j > 0 && items[j-1].key >= item.key; j-- {
			if items[j-1].key == item.key && bytes.Compare(s.table.term(items[j-1].id)[depth:], s.table.term(item.id)[depth:]) < 0 {
				break
			}
			items[j] = items[j-1]
		}
		items[j] = item
	}
}

// countsToStarts replaces each count with the sum of those before it.
func countsToStarts(counts []uint32) {
	sum := uint32(0)
	for i, n := range counts {
		counts[i] = sum
		sum += n
	}
}
