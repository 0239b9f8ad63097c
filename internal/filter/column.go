package filter

import (
	"cmp"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// The work of each step.
const (
	rankWork   = 1500 // finding a value among the ordered ones
	gatherWork = 2    // adding an ordered document
	readWork   = 4    // reading and testing a value
	zoneWork   = 300  // scanning a zone
)

// columnWays finds the documents with a value in the intervals, which ascend and do not touch.
func columnWays(seg *plan.Segment, column *native.Column, intervals []Interval) *ways {
	least, most := column.Bounds()
	for len(intervals) > 0 && intervals[0].Most < least {
		intervals = intervals[1:]
	}
	for len(intervals) > 0 && intervals[len(intervals)-1].Least > most {
		intervals = intervals[:len(intervals)-1]
	}
	if len(intervals) == 0 || column.Len() == 0 {
		return nil
	}
	c := &columnCheck{seg: seg, column: column, intervals: intervals, crossed: -1}
	w := &ways{matches: column.Len(), check: c.check, work: c.work}
	ordered := column.Ordered()
	if ordered == nil || c.takesAll() || len(intervals) > 1 && 2*rankWork*len(intervals) > readWork*column.Len() {
		share := 0.0
		for _, i := range intervals {
			share += float64(uint64(min(i.Most, most)-max(i.Least, least))) + 1
		}
		w.matches = 1 + int(float64(w.matches)*share/(float64(uint64(most-least))+1))
		return w
	}
	ranks := make([][2]int, len(intervals))
	w.matches = 0
	for i, interval := range intervals {
		if ranks[i] = [2]int{ordered.Rank(interval.Least), column.Len()}; interval.Most < most {
			ranks[i][1] = ordered.Rank(interval.Most + 1)
		}
		w.matches += ranks[i][1] - ranks[i][0]
	}
	if w.matches == 0 {
		return nil
	}
	w.price, w.gather = gatherWork*w.matches, func(g *gatherer) {
		for _, r := range ranks {
			seg.Shard.CheckContext()
			g.addRanks(ordered, r[0], r[1])
		}
	}
	return w
}

// columnCheck tests the values of candidates.
type columnCheck struct {
	seg       *plan.Segment
	column    *native.Column
	intervals []Interval
	crossed   int // of the sampled zones, or -1 until they have been
	sieve     *sieve
}

const (
	fewIntervals = 4 // are each scanned for
	sampledZones = 8
)

func (c *columnCheck) takesAll() bool {
	least, most := c.column.Bounds()
	return c.intervals[0].Least <= least && most <= c.intervals[0].Most
}

func (c *columnCheck) scans(in window.Set) bool {
	return len(c.intervals) <= fewIntervals && c.column.Single() && in.N >= in.Len()/16
}

func (c *columnCheck) work(in window.Set) int {
	if c.takesAll() {
		return 0
	}
	if !c.scans(in) {
		return in.N * readWork * (1 + c.column.Len()/c.seg.Docs())
	}
	if c.crossed < 0 {
		c.sampleZones()
	}
	return len(c.intervals) * in.Len() * zoneWork * (1 + 2*c.crossed) / (2 * sampledZones) / native.ZoneSize
}

// sampleZones counts zones that have to be scanned. There are few if the values follow the documents' order.
func (c *columnCheck) sampleZones() {
	c.crossed = 0
	all := Interval{c.intervals[0].Least, c.intervals[len(c.intervals)-1].Most}
	for i := range sampledZones {
		least, most := c.column.Zone(i * (c.seg.Docs() / native.ZoneSize) / sampledZones)
		if least <= all.Most && all.Least <= most && (least < all.Least || all.Most < most || len(c.intervals) > 1) {
			c.crossed++
		}
	}
}

func (c *columnCheck) check(in window.Set) window.Set {
	mem := c.seg.Scratch()
	if len(c.intervals) == 1 || c.scans(in) {
		return mem.Union(in.Span, len(c.intervals), func(i int) window.Set {
			return c.column.Between(c.intervals[i].Least, c.intervals[i].Most, in, mem)
		})
	}
	if c.sieve == nil {
		c.sieve = newSieve(c.intervals)
	}
	docs, values := c.column.Read(in, mem)
	return in.OfList(c.sieve.keep(window.Make[uint16](mem, len(docs)), docs, values))
}

// sieve tests values against many intervals. It cuts their whole range into cells, and has a bit for each
// that an interval touches. That is the answer if cells are single values.
type sieve struct {
	intervals []Interval
	least     int64
	shift     uint
	cells     uint64
	bits      []uint64 // with a clear one after the last cell
}

func newSieve(intervals []Interval) *sieve {
	s := &sieve{intervals: intervals, least: intervals[0].Least}
	width := uint64(intervals[len(intervals)-1].Most - s.least)
	for width>>s.shift >= uint64(max(1<<14, 64*len(intervals))) {
		s.shift++
	}
	s.cells = width>>s.shift + 1
	s.bits = make([]uint64, s.cells/64+1)
	for _, i := range intervals {
		for cell, last := s.cell(i.Least), s.cell(i.Most); cell <= last; cell++ {
			s.bits[cell/64] |= 1 << (cell % 64)
		}
	}
	return s
}

func (s *sieve) cell(value int64) uint64 { return min(uint64(value-s.least)>>(s.shift&63), s.cells) }

// keep puts into kept the documents that have a value in an interval.
func (s *sieve) keep(kept, docs []uint16, values []int64) []uint16 {
	n := 0
	for i, value := range values {
		cell := s.cell(value)
		kept[n], values[n] = docs[i], value
		n += int(s.bits[cell/64] >> (cell % 64) & 1)
	}
	if s.shift > 0 {
		return keep(kept, kept[:n], values, s.has)
	}
	return slices.Compact(kept[:n])
}

func (s *sieve) has(value int64) bool {
	i, _ := slices.BinarySearchFunc(s.intervals, value, func(i Interval, value int64) int { return cmp.Compare(i.Most, value) })
	return i < len(s.intervals) && s.intervals[i].Least <= value
}
