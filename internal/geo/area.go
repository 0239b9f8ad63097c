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
	strips  [strips]strip
}

const strips = 128

// strip holds all points that are less than inner steps east or west of the centre, and none from
// inner+unsure on. It is worked out on its first use.
type strip struct{ inner, unsure uint32 }

var unmeasured = strip{0, math.MaxUint32}

// NewCircle returns the area within a distance of a point. It serves one goroutine.
func NewCircle(lat, lon, radius float64) Area {
	const margin = 1 // metre, which is far more than rounding can add
	c := &circle{origin: NewOrigin(lat, lon), versine: math.Inf(1), lon: floorSteps(lon, LonStep)}
	if angle := radius / earthRadius; angle < math.Pi {
		c.versine = versine(angle)
	}
	reach := (radius + margin) / earthRadius / radians
	c.band = band{int64(floorSteps(max(lat-reach, -90), LatStep)), int64(floorSteps(min(lat+reach, 90), LatStep))}
	for (c.north-c.south)>>c.shift >= strips {
		c.shift++
	}
	for i := range c.strips {
		c.strips[i] = unmeasured
	}
	return c
}

func versine(angle float64) float64 {
	half := math.Sin(angle / 2)
	return 2 * half * half
}

func (c *circle) Keep(docs []uint16, values []int64) (n int) {
	for i := 0; ; {
		if i, n = c.keepSettled(docs, values, i, n); i == len(values) {
			return n
		}
		index := (values[i]>>32 - c.south) >> c.shift
		if s := &c.strips[index]; *s == unmeasured {
			*s = c.measure(c.south + index<<c.shift)
			continue
		}
		if docs[n] = docs[i]; c.origin.Versine(Decode(values[i])) <= c.versine {
			n++
		}
		i++
	}
}

// keepSettled carries on from value i with n kept, up to one that its strip does not settle.
// It makes no calls, so that all stays in registers.
func (c *circle) keepSettled(docs []uint16, values []int64, i, n int) (next, kept int) {
	south, shift, lon := c.south, c.shift&63, c.lon
	for docs = docs[:len(values)]; i < len(values); i++ {
		s := c.strips[uint64(values[i]>>32-south)>>shift%strips]
		apart := int32(values[i]) - lon
		beyond := int64(apart^apart>>31) - int64(s.inner)
		if uint64(beyond) < uint64(s.unsure) {
			break
		}
		docs[n] = docs[i]
		n += int(uint64(beyond) >> 63)
	}
	return i, n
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
	sure := uint32(max(inner-4, 0))
	return strip{sure, uint32(outer+4) - sure}
}
