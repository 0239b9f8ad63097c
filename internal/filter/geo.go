package filter

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Box matches the documents with a point between two latitudes, and from West eastwards to East.
type Box struct {
	Field                    string
	South, North, West, East float64
}

// Weigh implements [plan.Node].
func (b *Box) Weigh(shard *plan.Shard, boost float32, _ bool) plan.Weight {
	return weigh(b, shard, boost)
}

func (b *Box) String() string {
	return fmt.Sprintf("%s:[%v TO %v],[%v TO %v]", b.Field, b.South, b.North, b.West, b.East)
}

func (b *Box) key() string { return "b" + b.String() }

func (b *Box) ways(seg *plan.Segment) *ways {
	return areaWays(seg, b.Field, geo.NewBox(b.South, b.North, b.West, b.East))
}

// Circle matches the documents with a point within Radius metres of another.
type Circle struct {
	Field            string
	Lat, Lon, Radius float64
}

// Weigh implements [plan.Node].
func (c *Circle) Weigh(shard *plan.Shard, boost float32, _ bool) plan.Weight {
	return weigh(c, shard, boost)
}

func (c *Circle) String() string {
	return fmt.Sprintf("%s:%v,%v +/- %v meters", c.Field, c.Lat, c.Lon, c.Radius)
}

func (c *Circle) key() string { return "c" + c.String() }

func (c *Circle) ways(seg *plan.Segment) *ways {
	return areaWays(seg, c.Field, geo.NewCircle(c.Lat, c.Lon, c.Radius))
}

// areaWays scans for the area's latitudes, which are a range of values, and tests only the points there.
func areaWays(seg *plan.Segment, name string, area geo.Area) *ways {
	field := seg.Field(name)
	if field == nil || area == nil {
		return nil
	}
	column, mem := field.Values(), seg.Scratch()
	least, most := area.Band()
	w := columnWays(seg, column, []Interval{{least, most}})
	if w == nil {
		return nil
	}
	inBand := w.check
	w.work = func(in window.Set) int { return in.N * readWork }
	w.check = func(in window.Set) window.Set {
		if column.Single() {
			in = inBand(in)
		}
		docs, values := column.Read(in, mem)
		kept, n := window.Make[uint16](mem, len(docs)), 0
		if column.Single() {
			copy(kept, docs)
			return in.OfList(kept[:area.Keep(kept, values)])
		}
		for i, value := range values {
			kept[n], values[n] = docs[i], value
			_, outside := bits.Sub64(uint64(most-least), uint64(value-least), 0)
			n += 1 - int(outside)
		}
		return in.OfList(slices.Compact(kept[:area.Keep(kept, values[:n])]))
	}
	return w
}
