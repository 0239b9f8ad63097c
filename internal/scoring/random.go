package scoring

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/murmur"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Random is the [Function] that spreads documents evenly over [0, 1), by a hash of the seed, the
// index, the shard, and the first of the texts of a document's values.
type Random struct {
	Seed  int32
	Index string
	// Field is nil for a hash of the document's number.
	Field *mapping.Field
}

func (r *Random) open(seg *plan.Segment) evaluator {
	seed, mem := murmur.Avalanche(uint32(r.Seed^(java.HashString(r.Index)<<10|int32(seg.Shard.Number)))), seg.Scratch()
	if r.Field == nil {
		return evaluator{most: 1, values: func(in window.Set, _ []float32) []float64 {
			values, base := window.Make[float64](mem, in.N), seg.Base+in.Base()
			for i, doc := range mem.List(in) {
				values[i] = fraction(murmur.Avalanche(uint32(base+int(doc)) ^ seed))
			}
			return values
		}}
	}
	c := valuesOf(seg, r.Field)
	appendText := c.textWriter()
	var least, text []byte
	return evaluator{most: 1, values: func(in window.Set, _ []float32) []float64 {
		starts, values := c.byDocument(in, mem)
		if r.Field.IsFloat() {
			c.toFloats(values)
		}
		results := window.Make[float64](mem, in.N)
		for row := range results {
			own := rowOf(starts, values, row)
			for i, value := range own {
				if text = appendText(text[:0], value); i == 0 || bytes.Compare(text, least) < 0 {
					least, text = text, least
				}
			}
			if results[row] = fraction(seed); len(own) > 0 {
				results[row] = fraction(murmur.Sum(least, seed))
			}
		}
		return results
	}}
}

// textWriter returns how the server writes the column's values when it needs bytes. Floats come as their bits.
func (c *column) textWriter() func(dst []byte, value int64) []byte {
	switch f := c.field; {
	case c.ids != nil:
		return func(dst []byte, ordinal int64) []byte { return append(dst, c.ids.Terms[ordinal]...) }
	case f.Kind == mapping.String:
		return func(dst []byte, ordinal int64) []byte { return append(dst, c.term(ordinal)...) }
	case f.IsFloat():
		return func(dst []byte, value int64) []byte {
			return java.AppendDouble(dst, math.Float64frombits(uint64(value)))
		}
	case f.IsUnsigned():
		return func(dst []byte, value int64) []byte { return strconv.AppendUint(dst, uint64(value), 10) }
	case f.Type == "geo_point":
		return func(dst []byte, point int64) []byte { return append(dst, pointText(geo.Decode(point))...) }
	case f.Type == "date_nanos":
		return func(dst []byte, nanos int64) []byte { return strconv.AppendInt(dst, nanos/1e6, 10) }
	}
	return func(dst []byte, value int64) []byte { return strconv.AppendInt(dst, value, 10) }
}

func (r *Random) explain(c explained) *plan.Explanation {
	field := "null"
	if r.Field != nil {
		field = r.Field.Path
	}
	return plan.Explain(c.value, fmt.Sprintf("random score function (seed: %d, field: %s%s)", r.Seed, field, c.afterComma()))
}

func fraction(hash uint32) float64 { return float64(hash&(1<<24-1)) / (1 << 24) }
