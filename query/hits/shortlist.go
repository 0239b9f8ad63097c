package hits

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/window"
)

// worthShortlisting is how many candidates for each place make it pay to look for a bar among them first.
const worthShortlisting = 4

// shortlist returns some of a segment's matches, among which are the best of those that have one of keys.
func (c *Collector) shortlist(matches window.Set, keys interval) window.Set {
	switch g := c.firstGuide().(type) {
	case *docGuide:
		return g.shortlist(matches, c.size, keys)
	case *nearGuide:
		return g.shortlist(matches, c.size, keys)
	case *columnGuide:
		if step := sampleStep(matches.N, c.size); step >= worthShortlisting {
			mem := &c.shard.Scratch
			docs, sample := mem.List(matches), window.Make[uint16](mem, matches.N/step)
			for i := range sample {
				sample[i] = docs[i*step]
			}
			return g.narrow(matches, c.tighten(keys, c.read(0, batch{span: matches.Span, docs: sample})))
		}
	}
	return matches
}

// sampleStep returns how far apart to sample n candidates for some places, so that the sample and
// those who pass its bar are about as many.
func sampleStep(n, places int) int { return max(int(math.Sqrt(float64(n/places)))/2, 1) }

// tighten cuts from wanted the first keys that are beaten by enough of some, which are of distinct matches.
func (c *Collector) tighten(wanted interval, some []int64) interval {
	if wanted.least >= wanted.most {
		return wanted
	}
	floor := wanted.least
	if c.after != nil { // a key that ties with it may not get in
		floor++
	}
	wanted.most = min(wanted.most, slices.Max(groupLeasts(some, floor, c.size, &c.shard.Scratch)))
	return wanted
}

// groupLeasts deals keys out to n groups in turn, and returns the least of each from floor on, or else
// the greatest integer. So n keys are at most the greatest result, and in any order of keys few more are.
func groupLeasts(keys []int64, floor int64, n int, mem *window.Scratch) []int64 {
	leasts := window.Make[int64](mem, n)
	for group := range leasts {
		least := uint64(math.MaxInt64 - floor) // as a distance above floor, by which lower keys are the furthest
		for i := group; i < len(keys); i += n {
			least = min(least, uint64(keys[i]-floor))
		}
		leasts[group] = floor + int64(least)
	}
	return leasts
}

// indexesOf returns in dst the indexes of the keys that lie in the interval.
func (i interval) indexesOf(keys []int64, dst []int32) []int32 {
	if i.isEmpty() {
		return nil
	}
	n, width := 0, uint64(i.most-i.least)
	for at, key := range keys {
		dst[n] = int32(at)
		_, outside := bits.Sub64(width, uint64(key-i.least), 0)
		n += 1 - int(outside)
	}
	return dst[:n]
}
