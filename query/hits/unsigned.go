package hits

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// A column orders unsigned integers as if they had signs. The types here turn each value's top bit over,
// which gives its [Value.Number], and so puts the column's negative half after the other.

const topBit = math.MinInt64

type unsignedColumn struct{ *native.Column }

func (c unsignedColumn) Bounds() (least, most int64) { return turned(c.Column.Bounds()) }

func (c unsignedColumn) Zone(zone int) (least, most int64) { return turned(c.Column.Zone(zone)) }

func turned(least, most int64) (int64, int64) {
	switch {
	case least > most:
		return least, most
	case least < 0 && most >= 0:
		return math.MinInt64, math.MaxInt64
	}
	return least ^ topBit, most ^ topBit
}

func (c unsignedColumn) Between(least, most int64, in window.Set, mem *window.Scratch) window.Set {
	if least < 0 && most >= 0 {
		return mem.Or(c.Between(least, -1, in, mem), c.Between(0, most, in, mem))
	}
	return c.Column.Between(least^topBit, most^topBit, in, mem)
}

// unsignedOrder has len values, of which the column's order has the last high ones first.
type unsignedOrder struct {
	ordered   *native.Ordered
	len, high int
}

func (o unsignedOrder) Rank(value int64) int {
	if value < 0 {
		return o.ordered.Rank(value^topBit) - o.high
	}
	return o.len - o.high + o.ordered.Rank(value^topBit)
}

func (o unsignedOrder) Value(rank int) int64 { return o.ordered.Value((rank+o.high)%o.len) ^ topBit }

func (o unsignedOrder) AppendDocs(dst []uint32, from, to int) []uint32 {
	low := o.len - o.high
	if from < low {
		dst = o.ordered.AppendDocs(dst, from+o.high, min(to, low)+o.high)
	}
	if to > low {
		dst = o.ordered.AppendDocs(dst, max(from, low)-low, to-low)
	}
	return dst
}
