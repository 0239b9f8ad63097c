package java

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestNumbersPrintAsInJava(t *testing.T) {
	for want, got := range map[string]string{
		"1.0": Double(1), "-0.0": Double(math.Copysign(0, -1)), "1.0E7": Double(1e7), "9.0E-4": Double(0.0009),
		"0.001": Float(0.001), "4.9E-324": Double(5e-324), "1.4E-45": Float(1e-45), "0.1": Float(0.1),
		"3.4028235E38": Float(math.MaxFloat32), "NaN": Double(math.NaN()), "-Infinity": Double(math.Inf(-1)),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCastsSaturate(t *testing.T) {
	if ToLong(1e30) != math.MaxInt64 || ToLong(math.NaN()) != 0 || ToInt(-1e10) != math.MinInt32 || ToInt(-2.9) != -2 {
		t.Error("a cast differs from Java's")
	}
}

func TestLogarithmsAndPowersAreExactWhereTheyCanBe(t *testing.T) {
	for n, power := 0.0, 1.0; n <= 22; n, power = n+1, power*10 {
		if Log10(power) != n || Pow(10, n) != power {
			t.Errorf("Log10(%v) is %v, and Pow(10, %v) is %v", power, Log10(power), n, Pow(10, n))
		}
	}
	if Log(1) != 0 || Exp(0) != 1 || Pow(-2, 5) != -32 || Pow(81, 0.25) != 3 || Pow(2, -1074) != 5e-324 || !math.IsNaN(Pow(1, math.Inf(1))) {
		t.Error("a special value is wrong")
	}
}

func TestLogarithmsAndPowersAreNearGo(t *testing.T) {
	near := func(got, want float64) bool {
		return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= 1e-13*math.Abs(want)+1e-323
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		x, y := math.Float64frombits(random.Uint64()), (random.Float64()-0.5)*1419
		if z := 1 + y/1e4; !near(Log(x), math.Log(x)) || !near(Log1p(x), math.Log1p(x)) || !near(Log(z), math.Log(z)) ||
			!near(Exp(y), math.Exp(y)) || !near(Pow(z, y/9), math.Pow(z, y/9)) {
			t.Fatalf("a result is off for %v or %v", x, y)
		}
	}
}

func TestStringsHashAndCompareByUTF16(t *testing.T) {
	if HashString("a😀é") != 57849829 || CompareStrings("😀", "\uffff") != -10178 || CompareStrings("a", "abc") != -2 {
		t.Error("a result differs from Java's")
	}
}

func BenchmarkFunctions(b *testing.B) {
	for name, f := range map[string]func(float64) float64{"Log": Log, "math.Log": math.Log, "Exp": Exp, "math.Exp": math.Exp} {
		b.Run(name, func(b *testing.B) {
			for x := 1.0; b.Loop(); x += 1e-7 {
				f(x)
			}
		})
	}
}

func TestRound(t *testing.T) {
	for f, want := range map[float64]int64{2.5: 3, -2.5: -2, 0.49999999999999994: 0, 1e30: math.MaxInt64, math.Inf(-1): math.MinInt64, math.NaN(): 0} {
		if got := Round(f); got != want {
			t.Errorf("%v rounds to %d, want %d", f, got, want)
		}
	}
}

func TestLength(t *testing.T) {
	for text, want := range map[string]int{"": 0, "ab": 2, "é€": 2, "a😀": 3, "\xff": 1} {
		if got := Length(text); got != want || LongerThan(text, want) || !LongerThan(text, want-1) {
			t.Errorf("%q has the length %d, want %d", text, got, want)
		}
	}
}

func TestWhiteSpace(t *testing.T) {
	if got := Trim("\x00 \u2003a b\n"); got != "\u2003a b" {
		t.Errorf("trimming leaves %q", got)
	}
	for text, want := range map[string]bool{"": true, " \t\x1c\u2003": true, "\u00a0": false, "\x00": false, " a": false} {
		if IsBlank(text) != want {
			t.Errorf("%q is blank: %v", text, !want)
		}
	}
}
