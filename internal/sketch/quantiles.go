package sketch

import (
	"cmp"
	"math/bits"
	"slices"
)

// Point stands for Weight values that are neighbours in order, and is the middle one of them.
type Point struct{ Value, Weight int64 }

// Resolution says how many values a [Point] may stand for: one in Resolution of all, and fewer near
// either end. Summarising moves no value's rank by more than that, and up to 2*Resolution values
// stay as they are.
type Resolution int64

// weight returns the most values that the point at a rank may stand for.
func (r Resolution) weight(rank, total int64) int64 {
	return max(1, min(total, 8*rank, 8*(total-rank-1))/int64(r))
}

// Sample appends the summary of total values, of which at returns the one at a rank.
func (r Resolution) Sample(points []Point, total int, at func(rank int) int64) []Point {
	for rank := int64(0); rank < int64(total); {
		weight := r.weight(rank, int64(total))
		points = append(points, Point{at(int(rank + weight/2)), weight})
		rank += weight
	}
	return points
}

// Summarize sorts points, and returns fewer that stand for the same values.
func (r Resolution) Summarize(points []Point) []Point {
	slices.SortFunc(points, comparePoints)
	at, passed := 0, int64(0)
	return r.Sample(nil, int(totalWeight(points)), func(rank int) int64 {
		for ; passed+points[at].Weight <= int64(rank); at++ {
			passed += points[at].Weight
		}
		return points[at].Value
	})
}

func comparePoints(a, b Point) int { return cmp.Compare(a.Value, b.Value) }

func totalWeight(points []Point) (total int64) {
	for _, p := range points {
		total += p.Weight
	}
	return total
}

// Quantiles sorts points, and returns the value at each share of their weight, or nil if there are none.
// The shares ascend from 0 to 1.
func Quantiles(points []Point, shares []float64) (values []int64) {
	if len(points) == 0 {
		return nil
	}
	slices.SortFunc(points, comparePoints)
	total, passed := float64(totalWeight(points)), int64(0)
	for _, share := range shares {
		for len(points) > 1 && float64(passed+points[0].Weight) <= share*total {
			passed, points = passed+points[0].Weight, points[1:]
		}
		values = append(values, points[0].Value)
	}
	return values
}

// Sort sorts values by radix, and overwrites spare, which is as long.
func Sort(values, spare []int64) {
	const digitBits, digits = 11, 1 << 11
	if len(values) < 256 {
		slices.Sort(values)
		return
	}
	least := slices.Min(values)
	width := bits.Len64(uint64(slices.Max(values) - least))
	// Three digits leave few ties among the values, and those are sorted by comparison.
	ignored := max(width-3*digitBits, 0)
	from, to := values, spare[:len(values)]
	for shift := ignored; shift < width; shift += digitBits {
		var next [digits]int32
		for _, v := range from {
			next[uint64(v-least)>>(shift&63)%digits]++
		}
		start := int32(0)
		for digit, count := range &next {
			next[digit], start = start, start+count
		}
		for _, v := range from {
			digit := uint64(v-least) >> (shift & 63) % digits
			to[next[digit]] = v
			next[digit]++
		}
		from, to = to, from
	}
	copy(values, from)
	for i := 1; ignored > 0 && i < len(values); i++ {
		if values[i] < values[i-1] {
			head := uint64(values[i]-least) >> ignored
			start := i - 1
			for start > 0 && uint64(values[start-1]-least)>>ignored == head {
				start--
			}
			for i+1 < len(values) && uint64(values[i+1]-least)>>ignored == head {
				i++
			}
			slices.Sort(values[start : i+1])
		}
	}
}
