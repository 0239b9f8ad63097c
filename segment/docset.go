package segment

import (
	"math/bits"
	"sort"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// DocSet is a set of document numbers, with a bit for each. The nil DocSet is empty.
type DocSet []uint64

// NewDocSet returns an empty set with room for the numbers below docs.
func NewDocSet(docs int, mem *Arena) DocSet { return scratch.Make[uint64](mem, docs/64+1) }

// Add adds doc. Several goroutines may call Add and Has at once.
func (s DocSet) Add(doc int) { atomic.OrUint64(&s[doc/64], 1<<(doc%64)) }

// AddAscending is Add for each of docs, which ascend.
func (s DocSet) AddAscending(docs []uint32) {
	for i := 0; i < len(docs); {
		word, set := docs[i]/64, uint64(0)
		for ; i < len(docs) && docs[i]/64 == word; i++ {
			set |= 1 << (docs[i] % 64)
		}
		if atomic.LoadUint64(&s[word])&set != set {
			atomic.OrUint64(&s[word], set)
		}
	}
}

// Len returns the number of members.
func (s DocSet) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Has reports whether the set holds doc.
func (s DocSet) Has(doc int) bool {
	return doc/64 < len(s) && atomic.LoadUint64(&s[doc/64])>>(doc%64)&1 == 1
}

// AddAll adds the members of a set of the same size.
func (s DocSet) AddAll(other DocSet) {
	for i, word := range other {
		s[i] |= word
	}
}

// Intersects reports whether a set of the same size shares a member.
func (s DocSet) Intersects(other DocSet) bool {
	for i, word := range other {
		if s[i]&word != 0 {
			return true
		}
	}
	return false
}

// docMap takes the numbers of a merge's documents from before some were dropped to after.
type docMap struct {
	dropped DocSet
	before  []uint32 // for each word of dropped, how many documents those before it drop
}

func newDocMap(dropped DocSet, mem *Arena) docMap {
	m := docMap{dropped, scratch.Make[uint32](mem, len(dropped))}
	for i, word := range dropped {
		m.before[i] = uint32(bits.OnesCount64(word))
	}
	countsToStarts(m.before)
	return m
}

// newDoc returns how many documents below doc are kept, and whether doc itself is.
func (m *docMap) newDoc(doc uint32) (uint32, bool) {
	word := m.dropped[doc/64] << (63 - doc%64)
	return doc - m.before[doc/64] - uint32(bits.OnesCount64(word<<1)), word>>63 == 0
}

// keptBelow returns how many documents below doc are kept.
func (m *docMap) keptBelow(doc int) int {
	if m.dropped == nil {
		return doc
	}
	n, _ := m.newDoc(uint32(doc))
	return int(n)
}

// oldDoc returns the first of docs documents with n kept ones below it.
func (m *docMap) oldDoc(n, docs int) int {
	return sort.Search(docs, func(doc int) bool { return m.keptBelow(doc) >= n })
}
