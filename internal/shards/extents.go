package shards

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/shardsmith/shardsmith/index"
)

// Extent is the least and the greatest value of a column. If there are none, Least is above Most.
type Extent struct{ Least, Most int64 }

// The extents of no value, and of all.
var (
	NoExtent   = Extent{math.MaxInt64, math.MinInt64}
	FullExtent = Extent{math.MinInt64, math.MaxInt64}
)

// Join returns the extent of the values of both.
func (e Extent) Join(other Extent) Extent {
	return Extent{min(e.Least, other.Least), max(e.Most, other.Most)}
}

// Meets reports whether a value can lie in both.
func (e Extent) Meets(other Extent) bool { return max(e.Least, other.Least) <= min(e.Most, other.Most) }

// Extents bounds one field in the node's copies, as searches see them. It is plain data, and immutable.
type Extents struct {
	// Number differs wherever ByShard does, also from node to node. It is not 0.
	Number uint64
	// ByShard lacks the copies that cannot tell.
	ByShard map[ID]Extent
}

// Gauge is some [Extents], and what tells quickly whether they still hold. It is immutable.
type Gauge struct {
	*Extents
	hosted   *map[string]*hostedIndex
	stamp    int64
	mark     index.Mark
	readings []reading
	// silent has the copies that could not tell.
	silent []*hostedShard
}

type reading struct {
	shard   *hostedShard
	version int64 // of its reader, or 0
	id      ID
	extent  Extent
}

// searchable returns the shard, if a search would take its reader as it is.
func (s *hostedShard) searchable() openShard {
	if open := s.open.Load().current(); open.Shard != nil && (open.copy == nil || !open.copy.unshown.Load()) {
		return open
	}
	return openShard{}
}

func (r *reading) holds() bool {
	open := r.shard.searchable()
	return open.Shard == nil && r.version == 0 || open.Shard != nil && open.Version() == r.version
}

func (r *reading) renew(field string) {
	r.version, r.extent = 0, NoExtent
	open := r.shard.searchable()
	if open.Shard == nil {
		return
	}
	reader, err := open.Reader()
	if err != nil {
		return
	}
	defer reader.Close()
	r.version = reader.Version()
	for _, view := range reader.Views() {
		if f := view.OwnField(field); f != nil {
			least, most := f.Values().Bounds()
			r.extent = r.extent.Join(Extent{least, most})
		}
	}
}

// Gauge implements [Service].
func (h *Host) Gauge(_ context.Context, field string, last *Gauge) (*Gauge, error) {
	return h.GaugeAmong(field, last, 0, func(ID) bool { return true }), nil
}

// GaugeAmong is [Host.Gauge] for the copies that serve, which are the same as long as stamp is.
func (h *Host) GaugeAmong(field string, last *Gauge, stamp int64, serves func(ID) bool) *Gauge {
	hosted := h.hosted.Load()
	isSame := last != nil && last.hosted == hosted && last.stamp == stamp
	if isSame && last.mark.Lasts() && !slices.ContainsFunc(last.silent, func(s *hostedShard) bool { return s.searchable().Shard != nil }) {
		return last
	}
	g := &Gauge{hosted: hosted, stamp: stamp, mark: index.NewMark()}
	if isSame {
		g.readings = slices.Clone(last.readings)
	} else {
		g.readings = blankReadings(*hosted, serves)
	}
	for i := range g.readings {
		r := &g.readings[i]
		if was := *r; !r.holds() {
			r.renew(field)
			isSame = isSame && r.extent == was.extent && (r.version == 0) == (was.version == 0)
		}
		if r.version == 0 {
			g.silent = append(g.silent, r.shard)
		}
	}
	if isSame {
		g.Extents = last.Extents
	} else {
		g.Extents = extentsOf(g.readings)
	}
	return g
}

func blankReadings(hosted map[string]*hostedIndex, serves func(ID) bool) (readings []reading) {
	for uuid, x := range hosted {
		for _, s := range x.shards {
			if id := (ID{uuid, s.number}); serves(id) {
				readings = append(readings, reading{shard: s, id: id})
			}
		}
	}
	return readings
}

func extentsOf(readings []reading) *Extents {
	e := &Extents{rand.Uint64() | 1, make(map[ID]Extent, len(readings))}
	for _, r := range readings {
		if r.version != 0 {
			e.ByShard[r.id] = r.extent
		}
	}
	return e
}
