package query

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// Relation says how a document's range must lie to that of a [Range] query.
type Relation uint8

// The relations.
const (
	Intersects Relation = iota // the two share a value
	Contains                   // the document's has all values of the query's
	Within                     // the query's has all values of the document's
)

var relationNames = []string{"intersects", "contains", "within"}

// related searches a field that holds ranges.
func (e *Env) related(f *mapping.Field, q *Range) plan.Node {
	if !f.Indexed {
		fault.Refuse(fault.QueryShard, "the field [%s] cannot be searched, since it is not indexed", f.Path)
	}
	var bounds [2]any
	var inclusive [2]bool
	for i, end := range q.ends() {
		if bounds[i], inclusive[i] = end.value, end.inclusive; end.value != nil && f.Ends.Kind == mapping.Date {
			bounds[i] = e.instant(f.Ends, q, end)
		}
	}
	ends := must(f.RangeEnds(bounds, inclusive))
	if ends == nil {
		return plan.None{}
	}
	var choice filter.Ranges
	switch first, last := ends[0], ends[1]; q.Relation {
	case Intersects:
		choice.First, choice.Last = filter.Through(nil, last), filter.Through(first, nil)
	case Contains:
		choice.First, choice.Last = filter.Through(nil, first), filter.Through(last, nil)
	case Within:
		choice.First, choice.Last = filter.Through(first, last), filter.Through(nil, last)
	default:
		fault.Refuse(fault.IllegalArgument, "a [relation] must be Intersects, Contains or Within")
	}
	return &filter.Terms{Field: f.Segment, Choice: choice, Unmarked: true}
}

// holdingAny matches the documents with a range that holds any of the values.
func (e *Env) holdingAny(f *mapping.Field, values ...any) plan.Node {
	plan.CheckClauses(len(values))
	e.spend(len(values))
	var either plan.Bool
	for _, value := range values {
		textOf(value) // which refuses nil
		either.Should = append(either.Should, e.related(f, &Range{Field: f.Path, GTE: value, LTE: value}))
	}
	return &plan.Constant{Node: &either}
}
