package hits

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// nearGuide finds the documents that have a point near the one origin.
type nearGuide struct {
	blind
	*distance
	column *native.Column
	mem    *window.Scratch
}

var metresPerDegree = geo.Arc(0, 0, 1, 0)

// narrow keeps the documents with a point in a box around the circle of the greatest distance.
func (g *nearGuide) narrow(in window.Set, keys interval) window.Set {
	const margin = 1e-4 // in degrees and as a share, far above the error of a distance
	origin := g.points[0]
	angle := sortable.Float(keys.most)*g.unit/metresPerDegree*(1+margin) + margin
	if !(angle < 90) {
		return in
	}
	south, north := geo.Encode(max(origin.Lat-angle, -90), 0), geo.Encode(min(origin.Lat+angle, 90), 0)|math.MaxUint32
	if in = g.column.Between(south, north, in, g.mem); in.N == 0 || math.Abs(origin.Lat)+angle > 89 {
		return in
	}
	const radians = math.Pi / 180
	reach := int64(math.Asin(math.Sin(angle*radians)/math.Cos(origin.Lat*radians))/radians/geo.LonStep) + 2
	centre := int32(geo.Encode(0, origin.Lon))
	docs, points := g.column.Read(in, g.mem)
	near := window.Make[uint16](g.mem, len(docs))[:0]
	for i, point := range points {
		// The difference wraps around as the globe does.
		if east := int64(int32(point) - centre); -reach <= east && east <= reach && (len(near) == 0 || near[len(near)-1] != docs[i]) {
			near = append(near, docs[i])
		}
	}
	return in.OfList(near)
}
