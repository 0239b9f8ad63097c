package snapshot

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// key is all that it takes to tell which of a shard's records supersedes which: two words of
// hash that stand for the id, the version, and in the last word the version's nanoseconds above the
// record's number. Two of the ids in a full shard have the same hash once in 2^67 builds.
type key = [4]uint64

const numberBits = 40

var idSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// key returns the key of a record that has no number yet.
func (n *note) key() key {
	return key{maphash.Bytes(idSeeds[0], n.id), maphash.Bytes(idSeeds[1], n.id), uint64(n.version), uint64(n.versionNanos) << numberBits}
}

func recordNumber(k *key) int { return int(k[3] & (1<<numberBits - 1)) }

// contest is the outcome among the records of a shard. Of those with one id, the last with the
// highest version wins.
type contest struct {
	losers, victors segment.DocSet // by record number; a victor has beaten another
	superseded      int64
}

// groupSize is about how many keys are compared at a time, in a table that fits the cache.
const groupSize = 8 << 10

// supersede holds the contest among the records that are not rejected. It sorts their keys into
// groups by hash, so it needs no table of all ids.
func (s *shard) supersede(rejected segment.DocSet, temp *scratch.Arena) contest {
	defer temp.Release()
	c := contest{losers: segment.NewDocSet(s.records, s.mem), victors: segment.NewDocSet(s.records, s.mem)}
	ends := make([]int, s.records/groupSize+1)
	group := func(k *key) *int {
		i, _ := bits.Mul64(k[0], uint64(len(ends)))
		return &ends[i]
	}
	for _, part := range s.spool {
		scratch.ReadAhead(part.keys)
	}
	for _, part := range s.spool {
		for i := range part.keys {
			*group(&part.keys[i])++
		}
	}
	sum := 0
	for i, n := range ends {
		ends[i], sum = sum, sum+n
	}
	keys := scratch.Make[key](temp, s.records)
	for _, part := range s.spool {
		for i := range part.keys {
			next := group(&part.keys[i])
			keys[*next] = part.keys[i]
			keys[*next][3] |= uint64(part.first + i)
			*next++
		}
	}
	start, best := 0, []int(nil)
	for _, end := range ends {
		// However many keys a group has, chance keeps its distinct ids close to groupSize.
		size := 2 << bits.Len(uint(min(end-start, 2*groupSize-1)))
		best = slices.Grow(best[:0], size)[:size]
		clear(best)
		c.enter(keys[start:end], best, rejected)
		start = end
	}
	return c
}

// enter takes all keys of some ids. Best is a hash table of each id's leader so far, plus one.
func (c *contest) enter(keys []key, best []int, rejected segment.DocSet) {
	mask := uint64(len(best) - 1)
	for i := range keys {
		k := &keys[i]
		if rejected.Has(recordNumber(k)) {
			continue
		}
		slot := k[1] & mask
		for best[slot] != 0 && [2]uint64(keys[best[slot]-1][:]) != [2]uint64(k[:]) {
			slot = (slot + 1) & mask
		}
		if best[slot] == 0 {
			best[slot] = i + 1
			continue
		}
		loser := &keys[best[slot]-1]
		if slices.Compare(k[2:], loser[2:]) > 0 {
			best[slot] = i + 1
		} else {
			k, loser = loser, k
		}
		c.victors.Add(recordNumber(k))
		c.losers.Add(recordNumber(loser))
		c.superseded++
	}
}
