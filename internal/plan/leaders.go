package plan

import (
	"math"
	"math/bits"
	"slices"
)

// leaders keeps the best hits so far, each as a key that is lower for a better one.
type leaders struct {
	size    int
	offered int // about how many candidates there have been
	keys    []uint64
	after   uint64  // keys up to this are not wanted
	floor   float32 // a later document that scores less is not among the best
}

func newLeaders(size int, after *Hit, mem []uint64) leaders {
	l := leaders{size: size, keys: mem}
	if after != nil && after.Score >= 0 {
		l.after = keyOf(min(after.Doc+1, math.MaxUint32-1), after.Score+0)
	} else if after != nil {
		l.after = math.MaxUint64
	}
	return l
}

// keyOf takes a document's number plus one, so that a key can lie before the first.
func keyOf(number int, score float32) uint64 {
	return uint64(^math.Float32bits(score)|1<<31)<<32 | uint64(number)
}

func hitOf(key uint64) Hit {
	return Hit{int(uint32(key)) - 1, math.Float32frombits(^uint32(key >> 32))}
}

// add takes hits that follow all earlier ones.
func (l *leaders) add(base int, hits Hits) {
	n := len(l.keys)
	keys, floor, after := slices.Grow(l.keys, len(hits.Docs))[:n+len(hits.Docs)], l.floor, l.after
	for i, doc := range hits.Docs {
		key := keyOf(base+int(doc)+1, hits.Scores[i])
		keys[n] = key
		n += count(hits.Scores[i] >= floor) & count(key > after)
	}
	grew := n > len(l.keys)
	if l.keys = keys[:n]; grew && n >= l.size && (l.floor == 0 || n > l.size+l.size/8) {
		selectKey(l.keys, l.size-1)
		l.keys = l.keys[:l.size]
		l.floor = math.Nextafter32(hitOf(l.keys[l.size-1]).Score, float32(math.Inf(1)))
	}
}

func (l *leaders) hits() []Hit {
	if len(l.keys) == 0 {
		return nil
	}
	sortKeys(l.keys, 2*bits.Len(uint(len(l.keys))))
	hits := make([]Hit, min(len(l.keys), l.size))
	for i := range hits {
		hits[i] = hitOf(l.keys[i])
	}
	return hits
}

// The order of scores cannot be predicted, so these avoid branching on it. They take distinct keys,
// and leave the rare input that defeats their pivots to the standard library.

// selectKey moves the key of a rank to its place, with the lower ones before it.
func selectKey(keys []uint64, rank int) {
	for tries := 4 * bits.Len(uint(len(keys))); len(keys) > 2 && tries > 0; tries-- {
		switch at := partition(keys); {
		case at == rank:
			return
		case at > rank:
			keys = keys[:at]
		default:
			keys, rank = keys[at+1:], rank-at-1
		}
	}
	slices.Sort(keys)
}

func sortKeys(keys []uint64, depth int) {
	const few = 12
	for ; len(keys) > few; depth-- {
		if depth == 0 {
			slices.Sort(keys)
			return
		}
		at := partition(keys)
		sortKeys(keys[:at], depth-1)
		keys = keys[at+1:]
	}
	for i := 1; i < len(keys); i++ {
		key := keys[i]
		for j, other := range keys[:i] {
			keys[j], key = min(key, other), max(key, other)
		}
		keys[i] = key
	}
}

// partition puts the median of three keys in its place, and returns that.
func partition(keys []uint64) (at int) {
	last, middle := len(keys)-1, len(keys)/2
	low, high := min(keys[0], keys[middle]), max(keys[0], keys[middle])
	pivot := min(max(keys[last], low), high)
	keys[0], keys[middle] = min(keys[last], low), max(keys[last], high)
	for i, key := range keys[:last] {
		keys[i], keys[at] = keys[at], key
		_, below := bits.Sub64(key, pivot, 0)
		at += int(below)
	}
	keys[last], keys[at] = keys[at], pivot
	return at
}
