package aggs

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/window"
)

// tally has a counter for each pair of an owner and a code. The counters are a dense array if there
// are few pairs for the number of rows, and otherwise a hash table.
type tally struct {
	c      *Collector
	owners int
	least  int64
	width  int
	counts []uint32 // by owner and then code

	slots []slot // if hashed
	used  int
	// allOffered says that each pair will be a bucket.
	allOffered bool
}

type slot struct {
	code  int64
	owner int32 // plus one, or 0 if the slot is free
	count uint32
}

// cell is a pair of an owner and a code that has been counted.
type cell struct {
	code  int64
	count uint32
	at    int32 // free for whoever orders cells
}

// isNarrow reports whether dense counters suit the codes of rows.
func isNarrow(r *reader, in *rows) bool {
	return r.width() <= min(8*in.size+1024, 1<<24)/max(in.owners, 1)
}

func newTally(c *Collector, r *reader, in *rows) tally {
	t := tally{c: c, owners: in.owners, least: r.least, width: r.width()}
	if isNarrow(r, in) {
		c.reserve(4 * t.owners * t.width)
		t.counts = window.Zeroes[uint32](c.mem, t.owners*t.width)
	} else {
		t.slots = make([]slot, 64)
	}
	return t
}

// counter returns the counter of a pair, which is valid until the next call.
func (t *tally) counter(owner int32, code int64) *uint32 {
	if t.slots == nil {
		return &t.counts[int(owner)*t.width+int(code-t.least)]
	}
	s := t.find(owner, code)
	if s.owner == 0 {
		if t.used++; 2*t.used > len(t.slots) {
			t.grow()
			s = t.find(owner, code)
		}
		s.owner, s.code = owner+1, code
	}
	return &s.count
}

// seed keeps anybody from choosing values that collide.
var seed = rand.Uint64()

// find returns the slot of a pair, or the free one where it belongs.
func (t *tally) find(owner int32, code int64) *slot {
	high, low := bits.Mul64(uint64(code)^seed, 0x9E3779B97F4A7C15)
	mask := uint64(len(t.slots) - 1)
	for at := ((high ^ low) + uint64(owner)) * 0xD6E8FEB86659FD93 >> 32; ; at++ {
		if s := &t.slots[at&mask]; s.code == code && s.owner == owner+1 || s.owner == 0 {
			return s
		}
	}
}

func (t *tally) grow() {
	if t.allOffered {
		t.c.expectBuckets(t.used)
	}
	old := t.slots
	t.c.reserve(3 * len(old) * int(unsafe.Sizeof(slot{})) / 2)
	t.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.owner != 0 {
			*t.find(s.owner-1, s.code) = s
		}
	}
}

// add adds step to the counter of each value of a batch.
func (t *tally) add(b *batch, v values, step uint32) {
	owners, least := b.ownersOf(v.docs, v.single), t.least
	switch {
	case t.slots != nil:
		for i, n := 0, 0; i < len(v.codes); i += n {
			owner := b.owner
			if n = runAt(i, v.codes, owners); owners != nil {
				owner = owners[i]
			}
			*t.counter(owner, v.codes[i]) += step * uint32(n)
		}
	case owners == nil:
		counts := t.counts[int(b.owner)*t.width:][:t.width]
		for _, code := range v.codes {
			counts[code-least] += step
		}
	default:
		counts, width := t.counts, int64(t.width)
		for i, code := range v.codes {
			counts[int64(owners[i])*width+code-least] += step
		}
	}
}

// runAt returns how many values from one on have its code and owner, and so need only one search.
func runAt(start int, codes []int64, owners []int32) int {
	end := start + 1
	for end < len(codes) && codes[end] == codes[start] && (owners == nil || owners[end] == owners[start]) {
		end++
	}
	return end - start
}

// get returns the counter of each value of a batch, less one.
func (t *tally) get(b *batch, v values) []int32 {
	owners, found := b.ownersOf(v.docs, v.single), window.Make[int32](t.c.mem, len(v.codes))
	switch least := t.least; {
	case t.slots != nil:
		for i := 0; i < len(v.codes); {
			owner := b.owner
			if owners != nil {
				owner = owners[i]
			}
			count := int32(t.find(owner, v.codes[i]).count)
			for end := i + runAt(i, v.codes, owners); i < end; i++ {
				found[i] = count - 1
			}
		}
	case owners == nil:
		counts := t.counts[int(b.owner)*t.width:][:t.width]
		for i, code := range v.codes {
			found[i] = int32(counts[code-least]) - 1
		}
	default:
		counts, width := t.counts, int64(t.width)
		for i, code := range v.codes {
			found[i] = int32(counts[int64(owners[i])*width+code-least]) - 1
		}
	}
	return found
}

// cells returns each owner's cells whose counts are not 0. They ascend if the counters are dense.
// They lie in the scratch.
func (t *tally) cells() [][]cell {
	starts := window.Zeroes[int](t.c.mem, t.owners+1)
	for _, s := range t.slots {
		starts[s.owner] += bit(s.count != 0)
	}
	for owner := range t.owners {
		n := starts[owner] + starts[owner+1]
		if t.slots == nil {
			for _, count := range t.counts[owner*t.width:][:t.width] {
				n += bit(count != 0)
			}
		}
		starts[owner+1] = n
	}
	total := starts[t.owners] + 1
	t.c.reserve(total * int(unsafe.Sizeof(cell{})))
	all := window.Make[cell](t.c.mem, total)
	byOwner := make([][]cell, t.owners)
	for owner := range byOwner {
		n := starts[owner]
		byOwner[owner] = all[n:starts[owner+1]:starts[owner+1]]
		if t.slots == nil {
			for i, count := range t.counts[owner*t.width:][:t.width] {
				all[n] = cell{code: t.least + int64(i), count: count}
				n += bit(count != 0)
			}
		}
	}
	for _, s := range t.slots {
		if s.count != 0 {
			all[starts[s.owner-1]] = cell{code: s.code, count: s.count}
			starts[s.owner-1]++
		}
	}
	return byOwner
}

// number makes the counter of each of cells its place among them, plus one, and that of any other pair 0.
// It returns their number, and the sum of their counts.
func (t *tally) number(cells [][]cell) (buckets, rows int) {
	clear(t.counts)
	if t.slots != nil {
		t.slots, t.used = make([]slot, 64), 0
	}
	for owner, owned := range cells {
		for _, c := range owned {
			if buckets, rows = buckets+1, rows+int(c.count); c.count > 0 {
				*t.counter(int32(owner), c.code) = uint32(buckets)
			}
		}
	}
	return buckets, rows
}

// first moves the n cells that come first to the front, in order, and returns them.
func first(cells []cell, n int, compare func(a, b cell) int) []cell {
	n = min(n, len(cells))
	if n == 0 {
		return nil
	}
	// The front is a buffer of up to 2n candidates, of which cells[n-1] is the worst that is sure of a place.
	kept := min(2*n, len(cells))
	slices.SortFunc(cells[:kept], compare)
	next := kept
	for kept = n; next < len(cells); next++ {
		if compare(cells[next], cells[n-1]) < 0 {
			cells[kept], cells[next] = cells[next], cells[kept]
			if kept++; kept == 2*n {
				slices.SortFunc(cells[:kept], compare)
				kept = n
			}
		}
	}
	slices.SortFunc(cells[:kept], compare)
	return cells[:n]
}
