package aggs

import "math"

// total is a sum that keeps its rounding errors apart, and so is as good as one of twice the precision.
type total struct{ sum, errors float64 }

func (t total) plus(x float64) total {
	sum := t.sum + x
	share := sum - t.sum
	return total{sum, t.errors + ((t.sum - (sum - share)) + (x - share))}
}

func (t total) value() float64 {
	if math.IsNaN(t.errors) { // the sum is not finite
		return t.sum
	}
	return t.sum + t.errors
}

// lanes is eight totals, which take numbers in turn.
type lanes struct{ sums, errors [8]float64 }

func (t total) plusAll(numbers []float64) total {
	var l lanes
	if n := len(numbers) &^ (len(l.sums) - 1); n > 2*len(l.sums) {
		l.add(numbers[:n])
		for i, sum := range l.sums {
			t = t.plus(sum)
			t.errors += l.errors[i]
		}
		numbers = numbers[n:]
	}
	for _, x := range numbers {
		t = t.plus(x)
	}
	return t
}

// addPortable fills empty lanes with numbers, of which there is a multiple of eight.
func (l *lanes) addPortable(numbers []float64) {
	for lane := range l.sums {
		var t total
		for i := lane; i < len(numbers); i += len(l.sums) {
			t = t.plus(numbers[i])
		}
		l.sums[lane], l.errors[lane] = t.sum, t.errors
	}
}
