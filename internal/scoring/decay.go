package scoring

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Decay is the [Function] that falls with a document's distance from an origin. Without a value it is 1.
type Decay struct {
	Field *mapping.Field
	Curve script.Curve
	// Origin is that of numbers and dates, and Point that of points.
	Origin float64
	Point  mapping.GeoPoint
	Offset float64
	// Mode joins the distances of several values.
	Mode Mode
}

func (d *Decay) isGeo() bool { return d.Field.Type == "geo_point" }

func (d *Decay) open(seg *plan.Segment) evaluator {
	c, mem := valuesOf(seg, d.Field), seg.Scratch()
	e := evaluator{most: 1, values: func(in window.Set, _ []float32) []float64 {
		values := d.distances(c, in, mem)
		for i, distance := range values {
			values[i] = d.Curve.At(distance)
		}
		return values
	}}
	if rate := math.Abs(d.Curve.Rate); rate == 0 || rate == infinity {
		e.most = infinity
	}
	if c.isOrdered() {
		e.reaching = func(in window.Set, least float64) window.Set { return d.near(c, least, in, mem) }
	}
	return e
}

// near returns the documents of a set that may be near enough to score least. For points, only latitudes count.
func (d *Decay) near(c *column, least float64, in window.Set, mem *window.Scratch) window.Set {
	beyond := leastFloat(func(distance float32) bool { return d.Curve.At(float64(distance)) < least })
	reach := (float64(beyond) + d.Offset) * (1 + 1e-6)
	if beyond == math.MaxFloat32 || d.isGeo() && !d.Point.Valid() {
		return in
	}
	if d.isGeo() {
		const metresInDegree, inaccuracy = 111_000, 10 // which err on the safe side
		degrees := (reach + inaccuracy) / metresInDegree
		return c.betweenOrMissing(geo.Encode(max(d.Point.Lat-degrees, -90), 0), geo.Encode(min(d.Point.Lat+degrees, 90), -geo.LonStep), in, mem)
	}
	from := c.firstWhere(func(value float64) bool { return d.Origin-value <= reach })
	return c.betweenOrMissing(from, c.firstWhere(func(value float64) bool { return value-d.Origin > reach }), in, mem)
}

func (d *Decay) distances(c *column, in window.Set, mem *window.Scratch) []float64 {
	starts, values := c.byDocument(in, mem)
	distances := floats(values)
	if d.isGeo() {
		origin := geo.NewOrigin(d.Point.Lat, d.Point.Lon)
		for i, point := range values {
			distances[i] = max(0, origin.Arc(geo.Decode(point))-d.Offset)
		}
	} else {
		c.toFloats(values)
		for i, value := range distances {
			distances[i] = max(0, math.Abs(value-d.Origin)-d.Offset)
		}
	}
	if starts == nil {
		return distances
	}
	joined := window.Zeroes[float64](mem, in.N)
	for i := range joined {
		if own := rowOf(starts, distances, i); len(own) == 1 {
			joined[i] = own[0]
		} else if len(own) > 1 {
			joined[i] = d.join(own)
		}
	}
	return joined
}

func (d *Decay) join(distances []float64) (sum float64) {
	slices.Sort(distances)
	switch n := len(distances); d.Mode {
	case Min:
		return distances[0]
	case Max:
		return distances[n-1]
	case Median:
		return (distances[(n-1)/2] + distances[n/2]) / 2
	}
	for _, distance := range distances {
		sum += distance
	}
	if d.Mode == Avg {
		return sum / float64(len(distances))
	}
	return sum
}

func (d *Decay) explain(c explained) *plan.Explanation {
	distance, formula := d.describeDistance(c), ""
	switch rate := d.Curve.Rate; d.Curve.Shape {
	case script.Gauss:
		formula = fmt.Sprintf("exp(-0.5*pow(%s,2.0)/%s", distance, java.Double(-rate))
	case script.Exp:
		formula = fmt.Sprintf("exp(- %s * %s", distance, java.Double(-rate))
	case script.Linear:
		formula = fmt.Sprintf("max(0.0, ((%s - %s)/%[1]s", java.Double(rate), distance)
	}
	return plan.Explain(c.value, "Function for field "+d.Field.Path+":", plan.Explain(c.value, formula+c.afterComma()+")"))
}

func (d *Decay) describeDistance(c explained) string {
	column, opening := valuesOf(c.seg, d.Field), "["
	_, values := column.byDocument(c.seg.Only(c.doc), c.seg.Scratch())
	var parts []string
	if d.isGeo() {
		opening = " of: ["
		for _, point := range values {
			parts = append(parts, fmt.Sprintf("Math.max(arcDistance(%s(=doc value),%s(=origin)) - %s(=offset), 0)",
				pointText(geo.Decode(point)), pointText(d.Point.Lat, d.Point.Lon), java.Double(d.Offset)))
		}
	} else {
		column.toFloats(values)
		for _, value := range floats(values) {
			parts = append(parts, fmt.Sprintf("Math.max(Math.abs(%s(=doc value) - %s(=origin))) - %s(=offset), 0)",
				java.Double(value), java.Double(d.Origin), java.Double(d.Offset)))
		}
	}
	if parts == nil {
		parts = []string{"0.0"}
	}
	return strings.ToUpper(d.Mode.String()) + opening + strings.Join(parts, ", ") + "]"
}

func pointText(lat, lon float64) string { return java.Double(lat) + ", " + java.Double(lon) }
