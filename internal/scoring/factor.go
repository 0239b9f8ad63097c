package scoring

import (
	"fmt"
	"math"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Modifiers has what a [FieldFactor] can apply, by name. For numbers that are not negative, each is monotonic.
var Modifiers = map[string]func(float64) float64{
	"none":       func(x float64) float64 { return x },
	"log":        java.Log10,
	"log1p":      func(x float64) float64 { return java.Log10(x + 1) },
	"log2p":      func(x float64) float64 { return java.Log10(x + 2) },
	"ln":         java.Log,
	"ln1p":       java.Log1p,
	"ln2p":       func(x float64) float64 { return java.Log1p(x + 1) },
	"square":     func(x float64) float64 { return x * x },
	"sqrt":       math.Sqrt,
	"reciprocal": func(x float64) float64 { return 1 / x },
}

// FieldFactor is the [Function] of a document's least value of a field.
type FieldFactor struct {
	Name     string
	Field    *mapping.Field // nil if the mapping lacks it
	Factor   float32
	Modifier string
	Missing  *float64
}

func (f *FieldFactor) open(seg *plan.Segment) evaluator {
	c, mem := &column{field: f.Field}, seg.Scratch()
	if f.Field != nil {
		c = valuesOf(seg, f.Field)
	}
	modify, factor := Modifiers[f.Modifier], float64(f.Factor)
	e := evaluator{most: f.most(c), values: func(in window.Set, _ []float32) []float64 {
		values := f.firstValues(c, in, mem)
		for i, value := range values {
			if values[i] = modify(float64(value * factor)); values[i] < 0 {
				fault.Refuse(fault.IllegalArgument, "[field_value_factor] gives %s for the value %s of [%s], and must not be negative",
					java.Double(values[i]), java.Double(value), f.Name)
			}
		}
		return values
	}}
	if f.Modifier != "reciprocal" && factor > 0 {
		e.reaching = func(in window.Set, least float64) window.Set {
			from := c.firstWhere(func(value float64) bool { return modify(value*factor) >= least })
			return c.betweenOrMissing(from, math.MaxInt64, in, mem)
		}
	}
	return e
}

func (f *FieldFactor) firstValues(c *column, in window.Set, mem *window.Scratch) []float64 {
	if c.native == nil {
		return filled(mem, in.N, f.missing())
	}
	starts, values := c.numbers(in, mem)
	if starts == nil {
		return values
	}
	first := window.Make[float64](mem, in.N)
	for i := range first {
		if starts[i] < starts[i+1] {
			first[i] = values[starts[i]]
		} else {
			first[i] = f.missing()
		}
	}
	return first
}

func (f *FieldFactor) missing() float64 {
	if f.Missing == nil {
		fault.Refuse(fault.IllegalArgument, "a document has no value for [%s], and [field_value_factor] has no [missing]", f.Name)
	}
	return *f.Missing
}

// most bounds the function by its values at the ends of the column's range.
func (f *FieldFactor) most(c *column) (most float64) {
	if !c.isOrdered() || f.Missing == nil && !c.native.Dense() {
		return infinity
	}
	low, high := c.native.Bounds()
	ends := []float64{c.number(low), c.number(high)}
	if f.Missing != nil {
		ends = append(ends, *f.Missing)
	}
	for _, end := range ends {
		end *= float64(f.Factor)
		result := Modifiers[f.Modifier](end)
		if math.Signbit(end) || !(result >= 0) {
			return infinity
		}
		most = max(most, result)
	}
	return most
}

func (f *FieldFactor) explain(c explained) *plan.Explanation {
	missing := ""
	if f.Missing != nil {
		missing = "?:" + java.Double(*f.Missing)
	}
	return plan.Explain(c.value, fmt.Sprintf("field value function%s: %s(doc['%s'].value%s * factor=%s)",
		inParentheses(c.name), f.Modifier, f.Name, missing, java.Float(f.Factor)))
}
