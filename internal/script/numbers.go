package script

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
)

func (c *catalog) defineNumbers() {
	for k := byteKind; k <= Double; k++ {
		c.on(numberKinds)(k.String()+" "+k.String()+"Value()", func(_ *Machine, a []value) value { return castNumber(a[0], k) })
	}
	c.on(1<<Bool)("boolean booleanValue()", func(_ *Machine, a []value) value { return a[0] })
	c.static("boolean Boolean.parseBoolean(String)", func(_ *Machine, a []value) value {
		return boolOf(!a[0].isNull() && strings.EqualFold(a[0].text(), "true"))
	})
	for class, limits := range map[string][2]value{
		"Integer": {intOf(math.MinInt32), intOf(math.MaxInt32)},
		"Long":    {longOf(math.MinInt64), longOf(math.MaxInt64)},
		"Float":   {floatOf(math.SmallestNonzeroFloat32), floatOf(math.MaxFloat32)},
		"Double":  {doubleOf(math.SmallestNonzeroFloat64), doubleOf(math.MaxFloat64)},
	} {
		c.constants[class+".MIN_VALUE"], c.constants[class+".MAX_VALUE"] = limits[0], limits[1]
		c.defineNumberClass(class, limits[0].kind)
	}
}

// defineNumberClass defines the static members of a class such as Integer.
func (c *catalog) defineNumberClass(class string, kind Kind) {
	name := kind.String()
	spell := strings.NewReplacer("$", name, "@", class, "#", strings.ToUpper(name[:1])+name[1:])
	static := func(declaration string, run body) { c.static(spell.Replace(declaration), run) }
	static("$ @.parse#(String)", func(m *Machine, a []value) value { return parseNumber(m.read(a[0]), kind) })
	static("@ @.valueOf($)", func(_ *Machine, a []value) value { return a[0] })
	static("String @.toString($)", func(m *Machine, a []value) value { return m.newString(m.toString(a[0])) })
	static("int @.compare($,$)", func(m *Machine, a []value) value { return intOf(m.compareTo(a[0], a[1])) })
	if kind.isIntegral() {
		static("$ @.max($,$)", func(_ *Machine, a []value) value { return value{kind: kind, bits: max(a[0].bits, a[1].bits)} })
		static("$ @.min($,$)", func(_ *Machine, a []value) value { return value{kind: kind, bits: min(a[0].bits, a[1].bits)} })
		static("int @.signum($)", func(_ *Machine, a []value) value { return intOf(int(min(max(a[0].bits, -1), 1))) })
		return
	}
	static("$ @.max($,$)", func(_ *Machine, a []value) value { return castNumber(doubleOf(max(a[0].float(), a[1].float())), kind) })
	static("$ @.min($,$)", func(_ *Machine, a []value) value { return castNumber(doubleOf(min(a[0].float(), a[1].float())), kind) })
	for test, holds := range map[string]func(float64) bool{
		"isNaN":      math.IsNaN,
		"isInfinite": func(f float64) bool { return math.IsInf(f, 0) },
		"isFinite":   func(f float64) bool { return math.Abs(f) <= math.MaxFloat64 },
	} {
		run := func(_ *Machine, a []value) value { return boolOf(holds(a[0].float())) }
		if static("boolean @."+test+"($)", run); test != "isFinite" {
			c.on(1<<kind)("boolean "+test+"()", run)
		}
	}
	for constant, f := range map[string]float64{"NaN": math.NaN(), "POSITIVE_INFINITY": math.Inf(1), "NEGATIVE_INFINITY": math.Inf(-1)} {
		c.constants[class+"."+constant] = castNumber(doubleOf(f), kind)
	}
}

var decimal = regexp.MustCompile(`^(?:([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)[fFdD]?|([+-]?Infinity)|[+-]?(NaN))$`)

func parseNumber(text string, kind Kind) value {
	size := 64
	if kind == intKind || kind == floatKind {
		size = 32
	}
	if kind.isIntegral() {
		if n, err := strconv.ParseInt(text, 10, size); err == nil {
			return value{kind: kind, bits: n}
		}
	} else if parts := decimal.FindStringSubmatch(java.Trim(text)); parts != nil {
		if f, err := strconv.ParseFloat(strings.Join(parts[1:], ""), size); err == nil || errors.Is(err, strconv.ErrRange) {
			return castNumber(doubleOf(f), kind)
		}
	}
	fail("%.40q is not a valid %s", text, kind)
	return value{}
}

func (c *catalog) defineMath() {
	c.constants["Math.PI"], c.constants["Math.E"] = doubleOf(math.Pi), doubleOf(math.E)
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "rint": math.RoundToEven, "sqrt": math.Sqrt, "cbrt": math.Cbrt,
		"exp": java.Exp, "expm1": math.Expm1, "log": java.Log, "log10": java.Log10, "log1p": java.Log1p,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"toRadians": func(x float64) float64 { return x * (math.Pi / 180) },
		"toDegrees": func(x float64) float64 { return x * (180 / math.Pi) },
		"signum": func(x float64) float64 {
			if x == 0 || math.IsNaN(x) {
				return x
			}
			return math.Copysign(1, x)
		},
	} {
		c.static("double Math."+name+"(double)", func(_ *Machine, a []value) value { return doubleOf(f(a[0].float())) }).unary = f
	}
	for name, f := range map[string]func(x, y float64) float64{
		"pow": java.Pow, "atan2": math.Atan2, "hypot": math.Hypot, "IEEEremainder": math.Remainder,
		"max": func(x, y float64) float64 { return max(x, y) },
		"min": func(x, y float64) float64 { return min(x, y) },
	} {
		c.static("double Math."+name+"(double,double)", func(_ *Machine, a []value) value { return doubleOf(f(a[0].float(), a[1].float())) })
	}
	c.static("long Math.round(double)", func(_ *Machine, a []value) value {
		return longOf(java.Round(a[0].float()))
	})
}
