package scoring

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/window"
)

// Where no function can fail and each has a bound, a search for the best hits need not compute most
// scores. The least score that matters gives one for the query, and a range of values for each function's field.

// worthPruning is the number of candidates from which finding such a range pays.
const worthPruning = 512

// firstWhere returns the least number from low to high for which holds, which stays true from there on; or else high.
func firstWhere(low, high int64, holds func(int64) bool) int64 {
	for low < high {
		if middle := low + int64(uint64(high-low)/2); holds(middle) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// leastFloat is firstWhere for the finite floats from 0 on.
func leastFloat(holds func(float32) bool) float32 {
	float := func(bits int64) float32 { return math.Float32frombits(uint32(bits)) }
	return float(firstWhere(0, int64(math.Float32bits(math.MaxFloat32)), func(bits int64) bool { return holds(float(bits)) }))
}

// mostFactor bounds what factors returns.
func (w *functionWeight) mostFactor(clauses []openClause) float64 {
	product, sum, highest, fallback := 1.0, 0.0, 0.0, 1.0
	for _, c := range clauses {
		if c.most == infinity {
			return infinity
		}
		most := c.most * c.weight
		if sum += most; w.ScoreMode == Avg {
			highest = max(highest, c.most)
		} else {
			highest = max(highest, most)
		}
		if c.filter != nil {
			most = max(most, 1)
		} else if c.weight > 0 {
			fallback = 0
		}
		product *= most
	}
	const rounding = 1 + 1e-12
	switch w.ScoreMode {
	case Multiply:
		return product * rounding
	case Sum:
		return max(sum, fallback) * rounding
	}
	return max(highest, fallback) * rounding
}

func (w *functionWeight) mostScore(score float32, factor float64) float32 {
	scores := [1]float32{min(score, math.MaxFloat32)}
	w.combine(scores[:], []float64{min(factor, math.MaxFloat64)})
	return scores[0]
}

// promising drops the candidates for which one function is too low, even if the query and all others do their best.
func (w *functionWeight) promising(clauses []openClause, in window.Set, score, floor float32) window.Set {
	for i := range clauses {
		c := &clauses[i]
		if c.reaching == nil || c.filter != nil || in.N < worthPruning {
			continue
		}
		most := c.most
		enough := leastFloat(func(value float32) bool {
			c.most = min(float64(value), most)
			return w.mostScore(score, w.mostFactor(clauses)) >= floor
		})
		if c.most = most; enough > 1e-30 {
			in = c.reaching(in, float64(enough)*(1-1e-6))
		}
	}
	return in
}

// number returns what one of the column's values stands for.
func (c *column) number(value int64) float64 {
	values := [1]int64{value}
	c.toFloats(values[:])
	return floats(values[:])[0]
}

// firstWhere returns the least value whose number holds, or else the column's greatest.
func (c *column) firstWhere(holds func(float64) bool) int64 {
	least, most := c.native.Bounds()
	return firstWhere(least, most, func(value int64) bool { return holds(c.number(value)) })
}

// isOrdered reports whether there are values, and their order is that of their numbers.
func (c *column) isOrdered() bool {
	return c.native != nil && c.native.Len() > 0 && !c.field.IsUnsigned()
}

// betweenOrMissing returns the documents of a set that have a value from least to most, or none at all.
func (c *column) betweenOrMissing(least, most int64, in window.Set, mem *window.Scratch) window.Set {
	between := c.native.Between(least, most, in, mem)
	if c.native.Dense() {
		return between
	}
	return mem.Or(between, mem.AndNot(in, c.native.Between(math.MinInt64, math.MaxInt64, in, mem)))
}
