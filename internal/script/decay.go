package script

import (
	"math"
	"strings"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/java"
)

// Shape is how a score falls with distance.
type Shape uint8

// The shapes.
const (
	Gauss Shape = iota
	Exp
	Linear
)

// Curve gives 1 at the distance 0, and less from there on.
type Curve struct {
	Shape Shape
	// Rate is the one constant of the shape's formula.
	Rate float64
}

// NewCurve returns the curve that has fallen to decay at the distance scale.
func NewCurve(shape Shape, scale, decay float64) Curve {
	switch shape {
	case Gauss:
		return Curve{shape, 0.5 * (scale * scale) / java.Log(decay)}
	case Exp:
		return Curve{shape, java.Log(decay) / scale}
	}
	return Curve{shape, scale / (1 - decay)}
}

// At returns the score at a distance.
func (c Curve) At(distance float64) float64 {
	switch c.Shape {
	case Gauss:
		return java.Exp(0.5 * (distance * distance) / c.Rate)
	case Exp:
		return java.Exp(c.Rate * distance)
	}
	return max(0, (c.Rate-distance)/c.Rate)
}

// decayReader reads an origin, a scale and an offset. It returns the scale, and how far a value lies
// beyond the offset.
type decayReader func(origin, scale, offset value) (float64, func(value) float64)

// decay is what a decay function has made of its first four arguments.
type decay struct {
	function  *function
	arguments [4]value
	curve     Curve
	distance  func(value) float64
}

func (c *catalog) defineScoring() {
	c.static("double saturation(double,double)", func(_ *Machine, a []value) value {
		return doubleOf(a[0].float() / (a[1].float() + a[0].float()))
	})
	c.static("double sigmoid(double,double,double)", func(_ *Machine, a []value) value {
		power := java.Pow(a[0].float(), a[2].float())
		return doubleOf(power / (java.Pow(a[1].float(), a[2].float()) + power))
	})
	for shape, name := range [...]string{Gauss: "Gauss", Exp: "Exp", Linear: "Linear"} {
		c.defineDecay("decayNumeric"+name+"(double,double,double,double,double)", Shape(shape), readNumericDecay)
		c.defineDecay("decayDate"+name+"(String,String,String,double,ZonedDateTime)", Shape(shape), readDateDecay)
		c.defineDecay("decayGeo"+name+"(String,String,String,double,GeoPoint)", Shape(shape), readGeoDecay)
	}
}

func (c *catalog) defineDecay(declaration string, shape Shape, read decayReader) {
	const remembered = 16
	var f *function
	f = c.static("double "+declaration, func(m *Machine, a []value) value {
		if a[4].isNull() {
			fail("the last argument of [%s] is null", f.name)
		}
		for i := range m.decays {
			if d := &m.decays[i]; d.function == f && d.arguments == [4]value(a) {
				return doubleOf(d.curve.At(d.distance(a[4])))
			}
		}
		for _, v := range a {
			m.spendOn(v)
		}
		scale, distance := read(a[0], a[1], a[2])
		d := decay{f, [4]value(a), NewCurve(shape, scale, a[3].float()), distance}
		m.decays = append(m.decays[:len(m.decays)%remembered], d)
		return doubleOf(d.curve.At(distance(a[4])))
	})
}

func must[T any](result T, err error) T {
	if err != nil {
		fail("%.200v", err)
	}
	return result
}

func readNumericDecay(origin, scale, offset value) (float64, func(value) float64) {
	return scale.float(), func(v value) float64 { return max(0, math.Abs(v.float()-origin.float())-offset.float()) }
}

func readDateDecay(origin, scale, offset value) (float64, func(value) float64) {
	if strings.HasPrefix(origin.text(), "now") {
		fail("the origin of a decay in a script cannot use [now]")
	}
	from := must(datetime.Default.ParseMath(origin.text(), datetime.Math{})).UnixMilli()
	free := must(datetime.ParseMillis(offset.text()))
	return float64(must(datetime.ParseMillis(scale.text()))), func(v value) float64 {
		return float64(max(0, max(v.bits-from, from-v.bits)-free))
	}
}

func readGeoDecay(origin, scale, offset value) (float64, func(value) float64) {
	lat, lon, found := strings.Cut(origin.text(), ",")
	if !found {
		fail("the origin of a decay in a script must have the form \"lat,lon\", not %.40q", origin.text())
	}
	from := geo.NewOrigin(parseNumber(lat, Double).float(), parseNumber(lon, Double).float())
	free := must(geo.ParseDistance(offset.text(), 1))
	return must(geo.ParseDistance(scale.text(), 1)), func(v value) float64 { return max(0, from.Arc(geo.Decode(v.bits))-free) }
}
