// Package geo answers: how far apart are two places, and how does a column hold one?
//
// Angles are in degrees and distances in metres.
package geo

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The degrees in one step of a coordinate's 32-bit form.
const (
	LatStep = 180.0 / (1 << 32)
	LonStep = 360.0 / (1 << 32)
)

// Encode returns a point as a column holds it: the steps of its latitude, and below them those of its longitude.
func Encode(lat, lon float64) int64 {
	return int64(floorSteps(lat, LatStep))<<32 | int64(uint32(floorSteps(lon, LonStep)))
}

func floorSteps(degrees, step float64) int32 {
	return int32(min(math.Floor(degrees/step), math.MaxInt32))
}

// Decode returns the south-west corner of the points that [Encode] gives that value.
func Decode(column int64) (lat, lon float64) {
	return float64(column>>32) * LatStep, float64(int32(column)) * LonStep
}

const (
	earthRadius = 6_371_008.7714
	radians     = math.Pi / 180
)

// Arc returns the distance along a great circle.
func Arc(lat1, lon1, lat2, lon2 float64) float64 { return NewOrigin(lat1, lon1).Arc(lat2, lon2) }

// Plane returns the distance on a flat map, which is only good for points near each other.
func Plane(lat1, lon1, lat2, lon2 float64) float64 {
	x, y := (lon2-lon1)*radians*math.Cos((lat2+lat1)/2*radians), (lat2-lat1)*radians
	return math.Sqrt(float64(x*x)+float64(y*y)) * earthRadius
}

// Origin is a point that many distances are measured from.
type Origin struct{ lat, lon, cosLat float64 } // lat is in radians

// NewOrigin prepares a point.
func NewOrigin(lat, lon float64) Origin { return Origin{lat * radians, lon, cos(lat * radians)} }

// Arc returns the distance to a point along a great circle.
func (o Origin) Arc(lat, lon float64) float64 { return ArcOf(o.Versine(lat, lon)) }

// Versine returns 1 less the cosine of the angle to a point, which grows with the distance and is cheaper.
// Like the server's, it lacks its last three bits.
func (o Origin) Versine(lat, lon float64) float64 {
	lat = float64(lat * radians)
	v := 1 - cos(o.lat-lat) + float64(o.cosLat*cos(lat)*(1-cos((o.lon-lon)*radians)))
	return math.Float64frombits(math.Float64bits(v) &^ 7)
}

// ArcOf returns the distance that an [Origin.Versine] stands for.
func ArcOf(versine float64) float64 { return 2 * earthRadius * asin(min(1, math.Sqrt(versine/2))) }

func cos(a float64) float64  { return math.Cos(a) }
func asin(a float64) float64 { return math.Asin(a) }

// units is ordered so that a name comes before its own endings.
var units = []struct {
	names  string
	metres float64
}{
	{"in inch", 0.0254}, {"yd yards", 0.9144}, {"ft feet", 0.3048}, {"km kilometers", 1000},
	{"NM nmi nauticalmiles", 1852}, {"mm millimeters", 0.001}, {"cm centimeters", 0.01},
	{"mi miles", 1609.344}, {"m meters", 1},
}

// Unit returns the metres in a unit such as "km".
func Unit(name string) (float64, error) {
	if number, metres := cutUnit(name, 0); number == "" && metres > 0 {
		return metres, nil
	}
	return 0, fmt.Errorf("%.40q is not a unit of distance", name)
}

// ParseDistance returns the metres in a text such as "1.5km". A bare number counts units of so many metres.
func ParseDistance(text string, unit float64) (float64, error) {
	number, unit := cutUnit(text, unit)
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if n *= unit; err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%.40q is not a distance such as 1.5km", text)
	}
	return n, nil
}

func cutUnit(text string, fallback float64) (number string, metres float64) {
	for _, unit := range units {
		for name := range strings.FieldsSeq(unit.names) {
			if number, ok := strings.CutSuffix(text, name); ok {
				return number, unit.metres
			}
		}
	}
	return text, fallback
}
