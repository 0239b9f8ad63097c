package hits

import (
	"math"
	"slices"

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

// oval is the points from south to north, and at most reach steps east or west of the centre, for which
// northward² + squash·eastward² is at most limit, in degrees.
type oval struct {
	south, north       int64
	centre             int32
	reach              int64
	lat, squash, limit float64
}

// around returns an oval that holds all points whose keys are at most one, unless that is too far to help.
func (g *nearGuide) around(key int64) (o oval, ok bool) {
	const margin = 1e-4 // in degrees and as a share, far above the error of a distance
	origin := g.points[0]
	angle := sortable.Float(key)*g.unit/metresPerDegree*(1+margin) + margin
	if !(angle < 90) {
		return o, false
	}
	o.south, o.north = geo.Encode(max(origin.Lat-angle, -90), 0), geo.Encode(min(origin.Lat+angle, 90), 0)|math.MaxUint32
	if o.centre, o.reach = int32(geo.Encode(0, origin.Lon)), 1<<31; math.Abs(origin.Lat)+angle <= 89 {
		o.reach = int64(math.Asin(math.Sin(angle*radians)/math.Cos(origin.Lat*radians))/radians/geo.LonStep) + 2
	}
	// The haversine formula, with the least cosine of any latitude here, and with each sine replaced by its chord.
	widest := max(angle, float64(o.reach)*geo.LonStep) / 2 * radians
	radius := 2 * math.Sin(angle/2*radians) / radians * widest / math.Sin(widest)
	o.lat, o.limit = origin.Lat, radius*radius
	o.squash = math.Cos(origin.Lat*radians) * math.Cos(min(math.Abs(origin.Lat)+angle, 90)*radians)
	return o, true
}

const radians = math.Pi / 180

// keep returns the documents that have a point in the oval.
func (o oval) keep(docs []uint16, points []int64, mem *window.Scratch) []uint16 {
	near := window.Make[uint16](mem, len(docs))[:0]
	for i, point := range points {
		// The difference wraps around as the globe does.
		east := int64(int32(point) - o.centre)
		if uint64(east+o.reach) > uint64(2*o.reach) || point < o.south || point > o.north {
			continue
		}
		if y, x := float64(point>>32)*geo.LatStep-o.lat, float64(east)*geo.LonStep; y*y+o.squash*x*x <= o.limit {
			near = append(near, docs[i])
		}
	}
	return slices.Compact(near)
}

// narrow keeps the documents with a point in an oval around the circle of the greatest distance.
func (g *nearGuide) narrow(in window.Set, keys interval) window.Set {
	o, ok := g.around(keys.most)
	if !ok {
		return in
	}
	docs, points := g.column.Read(g.column.Between(o.south, o.north, in, g.mem), g.mem)
	return in.OfList(o.keep(docs, points, g.mem))
}

// shortlist returns some of the matches, among which are the n nearest that have one of keys. It guesses
// n near ones on a flat map, and keeps an oval around them, so that few distances need trigonometry.
func (g *nearGuide) shortlist(matches window.Set, n int, keys interval) window.Set {
	if keys.least != math.MinInt64 || !g.column.Single() {
		return g.narrow(matches, keys)
	}
	docs, points := g.column.Read(matches, g.mem)
	if len(docs) < n {
		return matches
	}
	// A guess has the square of the distance, in units of 2^9 steps of latitude, above the point's index.
	origin, stretch := geo.Encode(g.points[0].Lat, g.points[0].Lon), int64(math.Cos(g.points[0].Lat*radians)*(1<<16))
	step := (sampleStep(len(points), n) + 3) / 4 // as a guess costs far less than a distance
	guesses := window.Make[int64](g.mem, len(points)/step)
	for i := range guesses {
		point := points[i*step]
		north, east := (point>>32-origin>>32)>>9, int64(int32(point)-int32(origin))*stretch>>(15+9)
		guesses[i] = (north*north+east*east)>>1<<16 | int64(i*step)
	}
	chosen := groupLeasts(guesses, 0, n, g.mem)
	for i, guess := range chosen {
		chosen[i] = points[uint16(guess)]
	}
	_, distances := g.measure(docs[:n], chosen, g.mem)
	if o, ok := g.around(min(keys.most, slices.Max(distances))); ok {
		return matches.OfList(o.keep(docs, points, g.mem))
	}
	return matches
}
