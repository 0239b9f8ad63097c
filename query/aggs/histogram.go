package aggs

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

func (a Histogram) lower(l *lowering) opener {
	a.check(l, a.Aggs)
	steps, s := newSteps(l, a.Interval, a.Offset), a.resolveSteps(l, numbers)
	extended, hard := a.Layout.resolve(l, func(parameter string, given any) int64 {
		return sortable.Of(plainFormat.ParseFloat(l.text(parameter, given), l.Now()) + 0)
	}, func(bound int64) int64 { return bound })
	return func(c *Collector, in *rows, children []*node) pass {
		if s.holdsRanges() {
			return a.pass(newGrouping(c, steps.rangeReader(c, s, hard), in), s.shape, extended, admitAll, children)
		}
		r, index := steps.reader(s.open(c, in))
		return a.pass(newGrouping(c, r, in), s.shape, extended, func(code int64) bool {
			unshifted := key{Number: sortable.Of(float64(index(code)*a.Interval) + 0)} // the server leaves out the offset here
			return !isBelow(unshifted, hard[0]) && !isBelow(hard[1], unshifted)
		}, children)
	}
}

func (a Histogram) reducer(r *reduction, parts []*Part) reducer {
	s := steps{a.Interval, a.Offset}
	round := func(x float64) int64 { return sortable.Of(s.start(s.index(x))) }
	return a.Layout.reducer(r, parts, a.Aggs, floats,
		func(bound int64) int64 { return round(sortable.Float(bound)) },
		func(key int64) int64 { return round(sortable.Float(key) + s.interval + s.interval/2) })
}

// steps is the buckets of a histogram of numbers.
type steps struct{ interval, offset float64 }

func newSteps(l *lowering, interval, offset float64) steps {
	if !(interval > 0) || math.IsInf(interval, 0) || math.IsNaN(offset-offset) {
		l.refuse("needs an [interval] above 0")
	}
	return steps{interval, offset}
}

func (s steps) index(x float64) float64     { return math.Floor((x - s.offset) / s.interval) }
func (s steps) start(index float64) float64 { return float64(index*s.interval) + s.offset }

// reader returns a reader of the buckets of r's values, and a function that gives a bucket's index.
func (s steps) reader(r *reader) (*reader, func(code int64) float64) {
	const exact = 1 << 53
	number := r.number
	small := r.least > r.most || s.index(number(r.least)) > -exact && s.index(number(r.most)) < exact
	change, index := func(codes []int64) {
		for i, x := range r.numbers(codes) {
			codes[i] = int64(s.index(x))
		}
	}, func(code int64) float64 { return float64(code) }
	if !small {
		change, index = func(codes []int64) {
			for i, x := range r.numbers(codes) {
				codes[i] = sortable.Of(s.index(x) + 0)
			}
		}, sortable.Float
	}
	buckets := r.mapped(floats, change)
	if !small {
		buckets.least, buckets.most = math.MinInt64, math.MaxInt64
	}
	buckets.floats = func(dst []float64, codes []int64) {
		for i, code := range codes {
			dst[i] = s.start(index(code))
		}
	}
	ends := make([]int64, 2)
	buckets.column, buckets.shared = r.column, func(_ *plan.Segment, least, most int64) (int64, bool) {
		ends[0], ends[1] = least, most
		change(ends)
		return ends[0], ends[0] == ends[1]
	}
	return buckets, index
}
