package hits

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
)

// Distance makes a [Sort] one by distance. Documents without a point are infinitely far.
type Distance struct {
	// From has at least one point.
	From []query.GeoPoint
	// Unit is that of the sort values, such as "km". It is metres by default.
	Unit string
	// Plane measures on a flat map, and not along great circles.
	Plane bool
	// Validation says what becomes of a point off the globe: "strict" by default, "coerce" or "ignore_malformed".
	Validation     string
	IgnoreUnmapped bool
}

func (s *Sort) readDistanceOption(key string, v dsl.Value) {
	switch d := s.Distance; {
	case key == "unit":
		d.Unit = v.Text()
	case key == "distance_type":
		d.Plane = v.OneOf("arc", "plane") == "plane"
	case key == "validation_method":
		d.Validation = v.OneOf("strict", "coerce", "ignore_malformed")
	case key == "ignore_unmapped":
		d.IgnoreUnmapped = v.Bool()
	case s.Field != "" || !v.Kind().IsContainer() && v.Kind() != jsonscan.String:
		v.Unknown()
	default:
		s.Field = key
		for element := range v.Elements() {
			isCoordinate := element.Kind().IsNumber()
			if isCoordinate {
				element = v
			}
			if d.From = append(d.From, query.ReadGeoPoint(element)); isCoordinate {
				break
			}
		}
	}
}

// distance is a [Distance] that has been checked.
type distance struct {
	points  []query.GeoPoint
	origins []geo.Origin
	unit    float64 // in metres
	plane   bool
}

func (c *criterion) lowerDistance(env *query.Env, s *Sort) {
	c.basis, c.kind = byDistance, Double
	c.missing, c.distance = c.extreme(true), &distance{unit: 1, plane: s.Distance.Plane}
	switch c.field = env.Config.Mapping.Field(s.Field); {
	case len(s.Distance.From) == 0:
		fault.Refuse(fault.IllegalArgument, "a sort by distance needs a field and a point")
	case c.mode == sumMode:
		fault.Refuse(fault.IllegalArgument, "a sort by distance cannot have the mode [sum]")
	case c.field == nil && s.Distance.IgnoreUnmapped:
	case c.field == nil || c.field.Type != "geo_point":
		fault.Refuse(fault.IllegalArgument, "a sort by distance needs a field of the type geo_point, which [%s] is not", s.Field)
	default:
		basisOf(c.field, "be sorted by")
	}
	if s.Distance.Unit != "" {
		var err error
		if c.distance.unit, err = geo.Unit(s.Distance.Unit); err != nil {
			fault.Refuse(fault.IllegalArgument, "the sort by distance from [%s]: %v", s.Field, err)
		}
	}
	if c.flip == 0 && c.mode == minMode && c.distance.unit == 1 && len(s.Distance.From) == 1 && s.Nested == nil {
		c.distance.plane = false // as on the server, which has a sort of its own for just this case
	}
	for _, point := range s.Distance.From {
		if s.Distance.Validation == "coerce" {
			point = point.Wrapped()
		}
		if !point.Valid() && s.Distance.Validation != "ignore_malformed" {
			fault.Refuse(fault.Parsing, "the sort by distance from [%s] has a point off the globe: %v, %v", s.Field, point.Lat, point.Lon)
		}
		c.distance.points, c.distance.origins = append(c.distance.points, point), append(c.distance.origins, geo.NewOrigin(point.Lat, point.Lon))
	}
}

// measure returns the distance of each of a column's points from each origin, and the document of each.
func (d *distance) measure(docs []uint16, points []int64, mem *window.Scratch) ([]uint16, []int64) {
	n := len(d.origins)
	owners, distances := window.Make[uint16](mem, n*len(docs)), window.Make[int64](mem, n*len(docs))
	for i, point := range points {
		lat, lon := geo.Decode(point)
		for k := range n {
			var metres float64
			if d.plane {
				metres = geo.Plane(d.points[k].Lat, d.points[k].Lon, lat, lon)
			} else {
				metres = d.origins[k].Arc(lat, lon)
			}
			owners[i*n+k], distances[i*n+k] = docs[i], sortable.Of(metres/d.unit)
		}
	}
	return owners, distances
}
