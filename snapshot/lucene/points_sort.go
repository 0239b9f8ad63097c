package lucene

import (
	"math/bits"

	"github.com/shardsmith/shardsmith/internal/radix"
)

// selectRank looks at the 32 bits of each key from shift up, which lie between low and high. It
// returns the value that would be at index rank if they were sorted, and how many equal ones would
// come before it. It overwrites spare, which must be longer than keys.
func selectRank(keys, spare []uint64, shift int, low, high uint32, rank int) (value uint32, ties int) {
	const digitBits = 8
	shift &= 63
	for low < high {
		digitShift := max(bits.Len32(high-low)-digitBits, 0) & 31
		digit := func(key uint64) uint8 { return uint8((uint32(key>>shift) - low) >> digitShift) }
		var counts [1 << digitBits]int
		for _, key := range keys {
			counts[digit(key)]++
		}
		var wanted uint8
		for ; rank >= counts[wanted]; wanted++ {
			rank -= counts[wanted]
		}
		n := 0
		for _, key := range keys {
			spare[n] = key
			n += oneIf(digit(key) == wanted)
		}
		keys, low = spare[:n], low+uint32(wanted)<<digitShift
		high = low + min(high-low, 1<<digitShift-1)
	}
	return low, rank
}

// dividePoints moves to the front, in order, the keys whose 32 bits from shift up are below value, and
// the first ties of those that equal it. It overwrites spare.
func dividePoints(k, spare radix.Pairs, shift int, value uint32, ties int) {
	keys, docs := k.Keys, k.Docs[:len(k.Keys)]
	left := 0
	for i, key := range keys {
		v, doc := uint32(key>>(shift&63)), docs[i]
		keys[left], docs[left] = key, doc
		spare.Keys[i-left], spare.Docs[i-left] = key, doc
		left += oneIf(v < value)
		if v == value && ties > 0 {
			left, ties = left+1, ties-1
		}
	}
	copy(keys[left:], spare.Keys)
	copy(docs[left:], spare.Docs)
}
