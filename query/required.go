package query

import (
	"math"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// RequiredRanges appends the ranges that each match of a query plainly lies in. It is for the engine's own packages.
func RequiredRanges(ranges []Range, query Query) []Range {
	switch q := query.(type) {
	case Range:
		return append(ranges, q)
	case Boost:
		return RequiredRanges(ranges, q.Query)
	case Named:
		return RequiredRanges(ranges, q.Query)
	case ConstantScore:
		return RequiredRanges(ranges, q.Filter)
	case FunctionScore:
		return RequiredRanges(ranges, q.Query)
	case ScriptScore:
		return RequiredRanges(ranges, q.Query)
	case Bool:
		for _, clauses := range [][]Query{q.Must, q.Filter} {
			for _, clause := range clauses {
				ranges = RequiredRanges(ranges, clause)
			}
		}
	}
	return ranges
}

// Dates returns the values of a date field's column that lie in a range. If there are none, least is above most.
func (e *Env) Dates(f *mapping.Field, q *Range) (least, most int64) {
	if intervals := e.intervals(f, q); len(intervals) > 0 {
		return intervals[0].Least, intervals[0].Most
	}
	return math.MaxInt64, math.MinInt64
}
