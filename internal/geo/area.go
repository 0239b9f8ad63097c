package geo

import "math"

// Area is a part of the globe, which tests the values of a column.
type Area interface {
	// Band returns the least and the greatest value that can lie in the area.
	Band() (least, most int64)
	// Keep moves to the front of docs those whose value, which is within the band, lies in the area,
	// and returns how many they are.
	Keep(docs []uint16, values []int64) int
}

// band is a range of latitudes, in steps.
type band struct{ south, north int64 }

func (b band) Band() (least, most int64) { return b.south << 32, b.north<<32 | math.MaxUint32 }

type box struct {
	band
	west, width uint32 // in steps, which wrap around at the date line
}

// NewBox returns the area between two latitudes, from one longitude eastwards to another, or nil if no
// value lies in there.
func NewBox(south, north, west, east float64) Area {
	if west == 180 && east < 180 {
		west = -180
	}
	first, last := int64(min(math.Ceil(west/LonStep), math.MaxInt32)), int64(floorSteps(east, LonStep))
	b := &box{band{int64(min(math.Ceil(south/LatStep), math.MaxInt32)), int64(floorSteps(north, LatStep))}, uint32(first), uint32(last - first)}
	if south == 90 || west == 180 || b.south > b.north || west <= east && first > last {
		return nil
	}
	if west > east && first <= last {
		b.width = math.MaxUint32
	}
	return b
}

func (b *box) Keep(docs []uint16, values []int64) (n int) {
	for i, v := range values {
		docs[n] = docs[i]
		n += int((uint64(uint32(v)-b.west) - uint64(b.width) - 1) >> 63)
	}
	return n
}

// circle cuts its band into strips. In each, two differences of longitude settle most points.
type circle struct {
	band
	origin  Origin
	versine float64 // of the radius
	lon     int32   // of the centre, in steps
	shift   uint    // from steps north of the band's edge to a strip
	strips  [128]strip
}

// strip holds all points that are less than inner steps east or west of the centre, and none from outer on.
// It is worked out on its first use, until which outer is 0.
type strip struct{ inner, outer uint32 }

// NewCircle returns the area within a distance of a point. It serves one goroutine.
func NewCircle(lat, lon, radius float64) Area {
	const margin = 1 // metre, which is far more than rounding can add
	c := &circle{origin: NewOrigin(lat, lon), versine: math.Inf(1), lon: floorSteps(lon, LonStep)}
	if angle := radius / earthRadius; angle < math.Pi {
		c.versine = versine(angle)
	}
	reach := (radius + margin) / earthRadius / radians
	c.band = band{int64(floorSteps(max(lat-reach, -90), LatStep)), int64(floorSteps(min(lat+reach, 90), LatStep))}
	for (c.north-c.south)>>c.shift >= int64(len(c.strips)) {
		c.shift++
	}
	return c
}

func versine(angle float64) float64 {
	half := math.Sin(angle / 2)
	return 2 * half * half
}

func (c *circle) Keep(docs []uint16, values []int64) (n int) {
	for i, v := range values {
		index := (v>>32 - c.south) >> (c.shift & 63)
		s := &c.strips[index]
		if s.outer == 0 {
			*s = c.measure(c.south + index<<c.shift)
		}
		apart := int32(v) - c.lon
		steps := uint32(apart ^ apart>>31)
		inside := steps < s.inner
		if steps-s.inner < s.outer-s.inner {
			inside = c.origin.Versine(Decode(v)) <= c.versine
		}
		if docs[n] = docs[i]; inside {
			n++
		}
	}
	return n
}

// measure bounds the terms of [Origin.Versine] over the strip that starts at a latitude.
func (c *circle) measure(first int64) strip {
	const slack = 1e-14 // covers the rounding of Versine
	south, north := float64(first)*LatStep*radians, min(float64(first+1<<c.shift)*LatStep, 90)*radians
	nearest := func(lat float64) float64 { return math.Abs(lat - max(south, min(lat, north))) }
	furthest := func(lat float64) float64 { return max(lat-south, north-lat) }
	steps := func(room, cosLat float64) float64 {
		if room <= 0 {
			return 0
		}
		return 2 * math.Asin(min(math.Sqrt(room/2/max(c.origin.cosLat*cosLat, 0)), 1)) / radians / LonStep
	}
	inner := steps(c.versine-slack-versine(furthest(c.origin.lat)), math.Cos(nearest(0)))
	outer := steps(c.versine+slack-versine(nearest(c.origin.lat)), math.Cos(furthest(0)))
	return strip{uint32(max(inner-4, 0)), uint32(outer + 4)}
}
