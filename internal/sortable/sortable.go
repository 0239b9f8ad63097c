// Package sortable answers: which integer sorts as a floating-point number does?
package sortable

import "math"

// Of returns the integer of a number. That of -0 is below that of 0, and that of [math.NaN] above all others.
func Of(f float64) int64 { return flip(int64(math.Float64bits(f))) }

// Float is the inverse of [Of].
func Float(n int64) float64 { return math.Float64frombits(uint64(flip(n))) }

// flip reverses the order of the negative numbers.
func flip(n int64) int64 { return n ^ n>>63&math.MaxInt64 }
