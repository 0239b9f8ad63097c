package hits

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// mode makes one value of a document's several.
type mode uint8

const (
	minMode mode = iota
	maxMode
	sumMode
	avgMode
	medianMode
)

var modeNames = [...]string{"min", "max", "sum", "avg", "median"}

// fold makes one number of at least two. It may reorder them.
func (c *criterion) fold(numbers []int64) int64 {
	switch c.mode {
	case minMode:
		return slices.Min(numbers)
	case maxMode:
		return slices.Max(numbers)
	case medianMode:
		slices.Sort(numbers)
		if numbers = numbers[(len(numbers)-1)/2 : len(numbers)/2+1]; len(numbers) == 1 {
			return numbers[0]
		}
	}
	count := len(numbers)
	if c.mode == sumMode {
		count = 1
	}
	switch {
	case c.kind.isFloat():
		return c.divideFloats(numbers, count)
	case c.kind == Unsigned:
		return divideUnsigned(numbers, count)
	}
	return c.divideIntegers(numbers, count)
}

// The functions below divide the sum of some numbers, and overflow and round as the server does.

func (c *criterion) divideFloats(numbers []int64, by int) int64 {
	sum := 0.0
	for _, n := range numbers {
		sum += sortable.Float(n)
	}
	if sum /= float64(by); c.kind == Float {
		sum = float64(float32(sum))
	}
	return sortable.Of(sum)
}

func divideUnsigned(numbers []int64, by int) int64 {
	var sum uint64
	for _, n := range numbers {
		sum += uint64(n ^ math.MinInt64)
	}
	quotient, rest := sum/uint64(by), sum%uint64(by)
	if 2*rest >= uint64(by) {
		quotient++
	}
	return int64(quotient) ^ math.MinInt64
}

func (c *criterion) divideIntegers(numbers []int64, by int) (sum int64) {
	for _, n := range numbers {
		sum += n
	}
	if by > 1 {
		total := float64(sum)
		if c.mode == medianMode {
			total = float64(numbers[0]) + float64(numbers[1])
		}
		sum = java.Round(total / float64(by))
	}
	if c.narrow {
		return int64(int32(sum))
	}
	return sum
}
