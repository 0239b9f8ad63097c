package analysis

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
)

// englishStopWords is the list that the server calls _english_.
var englishStopWords = strings.Fields(`a an and are as at be but by for if in into is it no not of on or
	such that the their then there these they this to was will with`)

// wordSet is a set of terms. Most questions end at one slot of a sparse table, which holds the
// fingerprint of the only word that hashes there, or says that there is none.
type wordSet struct {
	all        map[string]bool
	slots      []uint64
	shift      uint
	ignoreCase bool
}

const (
	emptySlot  = 0
	askTheMap  = 1 // the slot is shared, or its word is too long for a fingerprint to identify it
	goldenHash = 0x9E3779B97F4A7C15
)

func newWordSet(words []string, ignoreCase bool) *wordSet {
	size := min(bits.Len(uint(len(words)))+5, 20)
	s := &wordSet{map[string]bool{}, make([]uint64, 1<<size), uint(64 - size), ignoreCase}
	for _, word := range words {
		if ignoreCase {
			word = strings.Map(chars.ToLower.Map, word)
		}
		s.all[word] = true
		key := fingerprint(slices.Grow([]byte(word), Padding))
		if slot := &s.slots[key*goldenHash>>s.shift]; *slot == emptySlot && len(word) < 8 {
			*slot = key
		} else {
			*slot = askTheMap
		}
	}
	return s
}

// fingerprint packs the first seven bytes of a padded term, under a top byte that grows with its length.
func fingerprint(term []byte) uint64 {
	n := min(len(term), 8)
	return binary.LittleEndian.Uint64(term[:8])&lowBytes(min(n, 7)) | uint64(n+1)<<56
}

// contains reports whether the set has term, which is one of t's.
func (s *wordSet) contains(t *Tokens, term []byte) bool {
	if s.ignoreCase {
		t.spare = slices.Grow(appendMapped(t.spare[:0], term, &chars.ToLower), Padding)
		term = t.spare
	}
	key := fingerprint(term)
	slot := s.slots[key*goldenHash>>s.shift]
	if slot == askTheMap {
		return s.all[string(term)]
	}
	return slot == key
}
