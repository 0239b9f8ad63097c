package sortable

import (
	"math"
	"testing"
)

func TestOrderAndBitsAreKept(t *testing.T) {
	ascending := []float64{math.Inf(-1), -math.MaxFloat64, -1, -5e-324, math.Copysign(0, -1), 0, 5e-324, 1, math.Inf(1), math.NaN()}
	for i, f := range ascending {
		if i > 0 && Of(ascending[i-1]) >= Of(f) {
			t.Errorf("%v does not sort before %v", ascending[i-1], f)
		}
		if back := Float(Of(f)); math.Float64bits(back) != math.Float64bits(f) {
			t.Errorf("%v comes back as %v", f, back)
		}
	}
}
