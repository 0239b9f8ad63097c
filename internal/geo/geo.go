// Package geo answers: how far apart are two places, and how does a column hold one?
//
// Angles are in degrees and distances in metres.
package geo

import "math"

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
func (o Origin) Arc(lat, lon float64) float64 { return arcOf(o.Versine(lat, lon)) }

// Versine returns 1 less the cosine of the angle to a point, which grows with the distance and is cheaper.
// Like the server's, it lacks its last three bits.
func (o Origin) Versine(lat, lon float64) float64 {
	lat = float64(lat * radians)
	v := 1 - cos(o.lat-lat) + float64(o.cosLat*cos(lat)*(1-cos((o.lon-lon)*radians)))
	return math.Float64frombits(math.Float64bits(v) &^ 7)
}

// arcOf returns the distance that an [Origin.Versine] stands for.
func arcOf(versine float64) float64 { return 2 * earthRadius * math.Asin(min(1, math.Sqrt(versine/2))) }

// The cosine of a short distance's angle is nearly 1, so its last bit shows in the distance's eighth digit.
// cos therefore rounds as the server does: it takes a Taylor polynomial around the nearest of these angles.
const (
	cosSteps = 2048
	// A step is the sum of two numbers, of which the first has so few bits that its multiples are exact.
	stepHigh = 0x1.921fb544p+2 / cosSteps
	stepLow  = 0x1.0b4611a626331p-32 / cosSteps
)

var sinCos = func() (table [cosSteps][2]float64) {
	for i := range table {
		angle := float64(float64(i)*stepHigh) + float64(float64(i)*stepLow)
		sine, cosine := math.Sincos(angle)
		if half := math.Sin(angle / 2); cosine > 0.9 {
			cosine = 1 - float64(2*half*half) // which rounds better
		}
		if table[i] = [2]float64{sine, cosine}; i%(cosSteps/4) == 0 {
			table[i] = [2]float64{math.Round(sine), math.Round(cosine)}
		}
	}
	return table
}()

func cos(angle float64) float64 {
	if angle = math.Abs(angle); !(angle < 1000) {
		return math.Cos(angle)
	}
	steps := int(float64(angle*(1/(stepHigh+stepLow))) + 0.5)
	d := angle - float64(float64(steps)*stepHigh) - float64(float64(steps)*stepLow)
	sine, cosine := sinCos[steps%cosSteps][0], sinCos[steps%cosSteps][1]
	sum := float64(sine*(1.0/6)) + float64(d*cosine*(1.0/24))
	sum = float64(d*sum) - cosine/2
	sum = float64(d*sum) - sine
	return cosine + float64(d*sum)
}
