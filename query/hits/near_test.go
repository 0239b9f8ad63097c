package hits

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
)

func TestOvalHoldsAPointAtItsDistance(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var mem window.Scratch
	for range 200_000 {
		mem.Release(window.Mark{})
		within := func(degrees float64) float64 { return degrees * (2*rng.Float64() - 1) }
		from, scale := query.GeoPoint{Lat: max(-90, min(within(92), 90)), Lon: within(180)}, math.Pow(10, -8*rng.Float64()*rng.Float64())
		point := []int64{geo.Encode(max(-90, min(from.Lat+within(90*scale), 90)), math.Remainder(from.Lon+within(180*math.Pow(scale, rng.Float64())), 360))}
		g := nearGuide{distance: &distance{points: []query.GeoPoint{from}, origins: []geo.Origin{geo.NewOrigin(from.Lat, from.Lon)}, unit: 1000}}
		docs, keys := g.measure([]uint16{0}, point, &mem)
		if o, ok := g.around(keys[0]); ok && len(o.keep(docs, point, &mem)) == 0 {
			lat, lon := geo.Decode(point[0])
			t.Fatalf("the oval around %v lacks %v, %v", from, lat, lon)
		}
	}
}
