package hits

import (
	"math"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

const nanosPerMilli = 1_000_000

// setConversion says how the field's column becomes the numbers of a type.
func (c *criterion) setConversion(sortType string) {
	f, sums := c.field, c.mode == sumMode || c.mode == avgMode
	if f.IsUnsigned() {
		c.regular.least = 0
	}
	switch {
	case c.kind.isTerm():
		c.convert = spreadOrdinals
	case c.kind.isFloat() && f.Type == "double" && !sums:
	case c.kind.isFloat() && f.Type == "date_nanos":
		c.convert = func(values []int64) {
			for i, nanos := range values {
				values[i] = sortable.Of(float64(nanos / nanosPerMilli))
			}
		}
	case c.kind.isFloat() || f.IsFloat():
		c.convert = func(values []int64) {
			floats := unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
			f.Floats(floats, values)
			for i := 0; sums && i < len(floats); i++ {
				floats[i] += 0 // as a sum of -0 alone is 0
			}
			c.kind.numbersOf(values, floats)
		}
	case c.kind == Unsigned:
		c.convert = func(values []int64) {
			for i := range values {
				values[i] ^= math.MinInt64
			}
		}
	case sortType == "date" && f.Type == "date_nanos":
		c.convert = func(values []int64) {
			for i := range values {
				values[i] /= nanosPerMilli
			}
		}
	case sortType == "date_nanos" && f.Type == "date":
		regular := interval{0, math.MaxInt64 / nanosPerMilli}
		c.regular, c.convert = regular, func(values []int64) {
			for i, millis := range values {
				if !regular.has(millis) {
					fault.Refuse(fault.IllegalArgument, "a date of [%s] lies outside the range of date_nanos, from 1970 to 2262", f.Path)
				}
				values[i] *= nanosPerMilli
			}
		}
	}
}

func spreadOrdinals(values []int64) {
	for i := range values {
		values[i] *= ordinalStep
	}
}

// numbersOf puts the [Value.Number] of each float into dst, which may share its memory.
func (k Kind) numbersOf(dst []int64, floats []float64) {
	for i, f := range floats {
		switch {
		case k == Integer:
			dst[i] = java.ToLong(f)
		case math.IsNaN(f): // which comes last, whatever its sign
			dst[i] = sortable.Of(math.NaN())
		default:
			dst[i] = sortable.Of(f)
		}
	}
}
