package query

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() {
	readers["geo_distance"] = readGeoDistance
	readers["geo_bounding_box"] = readGeoBoundingBox
}

// GeoPoint is a place on the globe.
type GeoPoint = mapping.GeoPoint

// GeoDistance matches the documents with a point within a distance of Center, along a great circle.
type GeoDistance struct {
	Field  string
	Center GeoPoint
	Meters float64
	// Coerce wraps a point that is off the globe around it.
	Coerce         bool
	IgnoreUnmapped bool
}

func (q GeoDistance) lower(e *Env) plan.Node {
	if !(q.Meters > 0) || math.IsInf(q.Meters, 0) {
		fault.Refuse(fault.IllegalArgument, "the [distance] must be above zero, and is %v", q.Meters)
	}
	if !e.hasPoints(q.Field, q.IgnoreUnmapped) {
		return plan.None{}
	}
	center := onGlobe(q.Center, q.Coerce)
	return &filter.Circle{Field: e.textField(q.Field).Path, Lat: center.Lat, Lon: center.Lon, Radius: q.Meters}
}

// GeoBoundingBox matches the documents with a point in a box, which crosses the date line if its left
// is east of its right.
type GeoBoundingBox struct {
	Field                string
	TopLeft, BottomRight GeoPoint
	// Coerce wraps a corner that is off the globe around it.
	Coerce         bool
	IgnoreUnmapped bool
}

func (q GeoBoundingBox) lower(e *Env) plan.Node {
	a, b := q.TopLeft, q.BottomRight
	if !(a.Lat > b.Lat) || a.Lon == b.Lon {
		fault.Refuse(fault.IllegalArgument, "a bounding box needs a top above its bottom, and two different sides, but has the corners %v and %v", a, b)
	}
	if !e.hasPoints(q.Field, q.IgnoreUnmapped) {
		return plan.None{}
	}
	if q.Coerce && b.Lon > a.Lon && math.Mod(b.Lon-a.Lon, 360) == 0 {
		a, b = onGlobe(a, true), onGlobe(b, true)
		a.Lon, b.Lon = -180, 180
	}
	a, b = onGlobe(a, q.Coerce), onGlobe(b, q.Coerce)
	return &filter.Box{Field: e.textField(q.Field).Path, South: b.Lat, North: a.Lat, West: a.Lon, East: b.Lon}
}

// hasPoints returns false for an unmapped field that is to be ignored, and refuses any other but a geo_point.
func (e *Env) hasPoints(name string, ignoreUnmapped bool) bool {
	f := e.mappedField(name)
	if f == nil && !ignoreUnmapped {
		fault.Refuse(fault.QueryShard, "the geo_point field [%s] is not mapped", name)
	}
	if f != nil && (f.Type != "geo_point" || !f.Indexed && !f.DocValues) {
		fault.Refuse(fault.QueryShard, "geo queries need a geo_point field that can be searched, and [%s] is of the type [%s]", name, f.Type)
	}
	return f != nil
}

func onGlobe(p GeoPoint, coerce bool) GeoPoint {
	if coerce {
		p = p.Wrapped()
	}
	if !p.Valid() {
		fault.Refuse(fault.QueryShard, "the point %v,%v is off the globe: latitudes are from -90 to 90, and longitudes from -180 to 180", p.Lat, p.Lon)
	}
	return p
}

// geoOptions are what the geo queries share.
type geoOptions struct {
	common
	field                  string
	coerce, ignoreUnmapped bool
}

// read takes a member, or else notes it as the field.
func (o *geoOptions) read(key string, v dsl.Value) (isField bool) {
	switch {
	case key == "validation_method":
		o.coerce = v.OneOf("strict", "coerce", "ignore_malformed") == "coerce"
	case key == "ignore_unmapped":
		o.ignoreUnmapped = v.Bool()
	case key == "boost" || key == "_name" || o.field != "":
		o.common.read(key, v)
	default:
		o.field = key
		return true
	}
	return false
}

func (o *geoOptions) finish(body dsl.Value, q Query) Query {
	if o.field == "" {
		body.Fail("must have a field")
	}
	return o.wrap(q)
}

func readGeoDistance(body dsl.Value) Query {
	var o geoOptions
	var center GeoPoint
	var err error
	unit := 1.0
	for key, v := range body.Members() {
		switch {
		case key == "distance":
		case key == "unit":
			if unit, err = geo.Unit(v.Text()); err != nil {
				v.Fail("is wrong: %v", err)
			}
		case key == "distance_type":
			v.OneOf("arc", "plane") // the server always takes the arc
		case o.read(key, v):
			center = ReadGeoPoint(v)
		}
	}
	requireKeys(body, "distance")
	distance, _ := body.Member("distance")
	meters, err := geo.ParseDistance(distance.Text(), unit)
	if err != nil {
		distance.Fail("is wrong: %v", err)
	}
	return o.finish(body, GeoDistance{o.field, center, meters, o.coerce, o.ignoreUnmapped})
}

// ReadGeoPoint is for the engine's own packages.
func ReadGeoPoint(v dsl.Value) GeoPoint {
	p, err := mapping.ParseGeoPoint(v.Raw())
	if err != nil && v.IsObject() {
		for key, member := range v.Members() {
			if !slices.Contains([]string{"lat", "lon", "geohash", "type", "coordinates"}, key) {
				member.Unknown()
			}
		}
	}
	if err != nil {
		v.Fail("is wrong: %v", err)
	}
	return p
}

func readGeoBoundingBox(body dsl.Value) Query {
	var o geoOptions
	var sides map[string]float64
	for key, v := range body.Members() {
		if key == "type" && !v.IsObject() {
			v.OneOf("memory", "indexed") // which the server no longer tells apart
		} else if o.read(key, v) {
			sides = readSides(v)
		}
	}
	return o.finish(body, GeoBoundingBox{
		o.field, GeoPoint{Lat: sides["top"], Lon: sides["left"]}, GeoPoint{Lat: sides["bottom"], Lon: sides["right"]}, o.coerce, o.ignoreUnmapped,
	})
}

func readSides(box dsl.Value) map[string]float64 {
	sides := map[string]float64{}
	for key, v := range box.Members() {
		switch key {
		case "top", "bottom", "left", "right":
			sides[key] = v.Float64()
		case "top_left", "top_right", "bottom_left", "bottom_right":
			row, column, _ := strings.Cut(key, "_")
			p := readCorner(v, row == "top", column == "right")
			sides[row], sides[column] = p.Lat, p.Lon
		case "wkt":
			_, v = box.Only()
			return readEnvelope(v)
		default:
			v.Unknown()
		}
	}
	if len(sides) < 4 {
		box.Fail("must give the top, bottom, left and right of a box")
	}
	return sides
}

var (
	geohashSyntax  = regexp.MustCompile(`^[0-9b-hjkmnp-z]+$`)
	envelopeSyntax = regexp.MustCompile(`(?i)^\s*bbox\s*\(([^,]*),([^,]*),([^,]*),([^,]*)\)\s*$`)
)

// readCorner reads a point, or that corner of a geohash's cell.
func readCorner(v dsl.Value, top, right bool) GeoPoint {
	p := ReadGeoPoint(v)
	if v.Kind() == jsonscan.String && geohashSyntax.MatchString(v.Text()) {
		bits := 5 * min(len(v.Text()), 12)
		if top {
			p.Lat += math.Ldexp(180, -bits/2)
		}
		if right {
			p.Lon += math.Ldexp(360, -(bits+1)/2)
		}
	}
	return p
}

func readEnvelope(v dsl.Value) map[string]float64 {
	sides, parts := map[string]float64{}, envelopeSyntax.FindStringSubmatch(v.Text())
	for i := 1; i < len(parts); i++ {
		if degrees, err := strconv.ParseFloat(strings.TrimSpace(parts[i]), 64); err == nil {
			sides[[...]string{"left", "right", "top", "bottom"}[i-1]] = degrees
		}
	}
	if len(sides) < 4 {
		v.Fail("must be like BBOX (left, right, top, bottom)")
	}
	return sides
}
