package java

import (
	"math"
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
