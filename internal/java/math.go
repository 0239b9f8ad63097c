package java

import "math"

// Java's logarithms and powers are almost always the nearest double, and Go's often are not: its
// Log10(1000) is below 3. Those here carry about 65 bits until they round.

// wide is a number with twice the precision: a double, and what that lacks.
type wide struct{ hi, lo float64 }

func sum(a, b float64) wide {
	hi := a + b
	part := hi - a
	return wide{hi, a - (hi - part) + (b - part)}
}

func (a wide) plus(b wide) wide {
	s := sum(a.hi, b.hi)
	return sum(s.hi, s.lo+a.lo+b.lo)
}

func (a wide) times(b wide) wide {
	hi := float64(a.hi * b.hi)
	return sum(hi, math.FMA(a.hi, b.hi, -hi)+a.hi*b.lo+a.lo*b.hi)
}

func (a wide) over(b float64) wide {
	hi := a.hi / b
	return sum(hi, (math.FMA(-hi, b, a.hi)+a.lo)/b)
}

const (
	ln2Hi    = 0x1.62e42fee00000p-1 // whose products with small integers are exact
	ln2Lo    = math.Ln2 - ln2Hi
	log10eHi = 0x1.bcb7b1526e50ep-2
	steps    = 128 // of each table
	// leastReduced is the bits of about 0.707. It puts 1 in the middle of a step of logSteps.
	leastReduced = 0x3fe6_9000_0000_0000
)

// logSteps divides [leastReduced, 2*leastReduced) evenly by bits. Each step has a number with few
// digits near its middle, that number's inverse, and its logarithm.
var logSteps = func() (table [steps]struct {
	middle, inverse float64
	log             wide
},
) {
	for i := range table {
		middle := math.Float64frombits(leastReduced + uint64(2*i+1)<<44)
		// log(m) = 2 atanh((m-1)/(m+1))
		s := wide{hi: middle - 1}.over(middle + 1)
		log, power, square := wide{}, s, s.times(s)
		for n := 1.0; n < 36; n += 2 {
			log, power = log.plus(power.over(n/2)), power.times(square)
		}
		hi := float64(log.hi+0x1p20) - 0x1p20 // so that adding a multiple of ln2Hi is exact
		table[i].middle, table[i].inverse, table[i].log = middle, 1/middle, wide{hi, log.hi - hi + log.lo}
	}
	return table
}()

// powersOfTwo has 2 to the power of i/steps.
var powersOfTwo = func() (table [steps]wide) {
	x := sum(ln2Hi/steps, ln2Lo/steps)
	root, term := wide{hi: 1}, x
	for n := 2.0; n < 14; n++ {
		root, term = root.plus(term), term.times(x).over(n)
	}
	table[0].hi = 1
	for i := 1; i < steps; i++ {
		table[i] = table[i-1].times(root)
	}
	return table
}()

// isNormal reports whether x is positive, finite and of full precision.
func isNormal(x float64) bool { return math.Float64bits(x)-1<<52 < 0x7fe<<52 }

// wideLog takes a normal number. The parts of its result may overlap a little.
func wideLog(x float64) wide {
	offset := math.Float64bits(x) - leastReduced
	exponent, step := float64(int64(offset)>>52), &logSteps[offset>>45%steps]
	rest := math.Float64frombits(math.Float64bits(x)-offset&(0xfff<<52)) - step.middle
	r := float64(rest * step.inverse)
	lost := math.FMA(-r, step.middle, rest) * step.inverse
	base, square := exponent*ln2Hi+step.log.hi, r*r
	hi := base + r
	series := square * (-1./2 + r*(1./3) + square*(-1./4+r*(1./5)+square*(-1./6+r*(1./7)-square*(1./8))))
	return wide{hi, base - hi + r + (exponent*ln2Lo + step.log.lo + lost) + series}
}

// Log is Math.log.
func Log(x float64) float64 {
	if !isNormal(x) {
		return math.Log(x)
	}
	log := wideLog(x)
	return log.hi + log.lo
}

// Log1p is Math.log1p, to within the last digit.
func Log1p(x float64) float64 {
	s := sum(1, x)
	if !isNormal(s.hi) || math.Abs(x) < 0x1p-8 {
		return math.Log1p(x)
	}
	log := wideLog(s.hi)
	return log.hi + (log.lo + s.lo/s.hi)
}

// Log10 is Math.log10.
func Log10(x float64) float64 {
	if !isNormal(x) {
		return math.Log10(x)
	}
	log := wideLog(x)
	hi := float64(log.hi * log10eHi)
	return hi + (math.FMA(log.hi, log10eHi, -hi) + log.hi*(math.Log10E-log10eHi) + log.lo*log10eHi)
}

// Exp is Math.exp.
func Exp(x float64) float64 { return wideExp(wide{hi: x}) }

func wideExp(x wide) float64 {
	if !(math.Abs(x.hi) < 746) {
		return math.Exp(x.hi)
	}
	const shift = 0x1.8p52 // adding it rounds to an integer
	n := float64(x.hi*(steps/math.Ln2)+shift) - shift
	r, k := x.hi-n*(ln2Hi/steps)+(x.lo-n*(ln2Lo/steps)), int64(n)
	power, square := powersOfTwo[k&(steps-1)], r*r
	result := power.hi + (power.lo + power.hi*(r+square*(1./2+r*(1./6)+square*(1./24+r*(1./120)+square*(1./720)))))
	if math.Abs(x.hi) > 700 {
		return math.Ldexp(result, int(k>>7))
	}
	return result * math.Float64frombits(uint64(k>>7+1023)<<52)
}

// Pow is Math.pow.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case math.IsNaN(y) || math.IsInf(y, 0) && math.Abs(x) == 1:
		return math.NaN()
	case !isNormal(math.Abs(x)) || math.Abs(y) > 0x1p64 || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	log := wideLog(math.Abs(x))
	result := wideExp(sum(log.hi, log.lo).times(wide{hi: y}))
	if x < 0 && math.Mod(y, 2) != 0 {
		return -result
	}
	return result
}
