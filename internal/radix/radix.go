// Package radix answers: how are documents sorted by a number?
package radix

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// Pairs is a list of keys, and the document of each.
type Pairs struct {
	Keys []uint64
	Docs []uint32
}

// Make returns n pairs of zeroes.
func Make(mem *scratch.Arena, n int) Pairs {
	return Pairs{scratch.Make[uint64](mem, n), scratch.Make[uint32](mem, n)}
}

// Slice returns the pairs [from, to).
func (k Pairs) Slice(from, to int) Pairs { return Pairs{k.Keys[from:to], k.Docs[from:to]} }

const (
	// radixBits keeps the places that a pass writes to few enough for the cache, or for a mapped file.
	radixBits = 10
	// maxInsertionSort is the longest run that is not worth another radix pass.
	maxInsertionSort = 32
)

// Sort is a stable radix sort, highest digit first. The digits follow the range of the keys at
// hand, so that bits which they share cost nothing. It overwrites the start of spare.
func (k Pairs) Sort(spare Pairs) {
	if len(k.Keys) <= maxInsertionSort {
		k.insertionSort()
		return
	}
	var low, high uint64 = math.MaxUint64, 0
	for _, key := range k.Keys {
		low, high = min(low, key), max(high, key)
	}
	shift := max(bits.Len64(high-low)-min(radixBits, bits.Len(uint(len(k.Keys)))), 0) & 63
	var next [1 << radixBits]int
	for _, key := range k.Keys {
		next[(key-low)>>shift%(1<<radixBits)]++
	}
	buckets := next[:(high-low)>>shift+1]
	sum, largest := 0, 0
	for i, n := range buckets {
		buckets[i], sum, largest = sum, sum+n, max(largest, n)
	}
	docs := k.Docs[:len(k.Keys)]
	for i, key := range k.Keys {
		at := &next[(key-low)>>shift%(1<<radixBits)]
		spare.Keys[*at], spare.Docs[*at] = key, docs[i]
		*at++
	}
	copy(k.Keys, spare.Keys)
	copy(k.Docs, spare.Docs)
	if shift == 0 {
		return
	}
	// Small buckets that lie side by side are sorted together.
	from, unsorted := 0, 0
	for i := 0; largest > maxInsertionSort && i < len(buckets); i++ {
		if to := buckets[i]; to-from > maxInsertionSort {
			k.Slice(unsorted, from).insertionSort()
			if bucket := k.Slice(from, to); !slices.IsSorted(bucket.Keys) {
				bucket.Sort(spare)
			}
			unsorted = to
		}
		from = buckets[i]
	}
	k.Slice(unsorted, len(k.Keys)).insertionSort()
}

func (k Pairs) insertionSort() {
	keys, docs := k.Keys, k.Docs[:len(k.Keys)]
	for i := 1; i < len(keys); i++ {
		if key, doc, j := keys[i], docs[i], i; key < keys[i-1] {
			for ; j > 0 && keys[j-1] > key; j-- {
				keys[j], docs[j] = keys[j-1], docs[j-1]
			}
			keys[j], docs[j] = key, doc
		}
	}
}
