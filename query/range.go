package query

import (
	"math"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() { readers["range"] = readRange }

// Range matches the documents with a value between bounds, which are as in [Term], or nil.
// Each end has at most one. Date math rounds so that a whole unit is taken or left out.
type Range struct {
	Field            string
	GT, GTE, LT, LTE any
	// Format replaces a date field's own.
	Format string
	// TimeZone is where days start, and the zone of dates that name none.
	TimeZone string
	// Relation matters only for a field that holds ranges.
	Relation Relation
}

// rangeEnd is one end of a range. Its value is nil if it is open.
type rangeEnd struct {
	value            any
	upper, inclusive bool
}

func (q *Range) ends() [2]rangeEnd {
	if q.GT != nil && q.GTE != nil || q.LT != nil && q.LTE != nil {
		fault.Refuse(fault.IllegalArgument, "a range on [%s] has two bounds at one end", q.Field)
	}
	ends := [2]rangeEnd{{q.GTE, false, true}, {q.LTE, true, true}}
	for i, value := range [2]any{q.GT, q.LT} {
		if value != nil {
			ends[i].value, ends[i].inclusive = value, false
		}
	}
	return ends
}

func (q Range) lower(e *Env) plan.Node {
	f, ends := e.mappedField(q.Field), q.ends()
	switch {
	case f == nil:
		return plan.None{}
	case ends[0].value == nil && ends[1].value == nil:
		return Exists{q.Field}.lower(e)
	case f.Ends != nil:
		return e.related(f, &q)
	}
	if value, isKeyword := f.Constant(); isKeyword {
		return constantRange(value, ends)
	}
	switch needValues(f); f.Kind {
	case mapping.String:
		if f.Type != "ip" {
			e.expensive("range")
		}
		return termRange(f, ends)
	case mapping.Boolean:
		takes := [2]bool{true, true}
		for _, end := range ends {
			if end.value != nil {
				bound := must(f.Column(end.value))
				takes[bound] = takes[bound] && end.inclusive
				takes[1-bound] = takes[1-bound] && end.upper == (bound == 1)
			}
		}
		return e.booleans(f, takes[0], takes[1])
	}
	intervals := e.intervals(f, &q)
	if len(intervals) == 1 && f.Kind == mapping.Date && f.Indexed {
		return filter.NewDates(f, intervals[0])
	}
	return filter.NewValues(f, intervals...)
}

func termRange(f *mapping.Field, ends [2]rangeEnd) plan.Node {
	if f.Type != "ip" {
		needStrings(f, "range")
	}
	var terms [2][]byte
	for i, end := range ends {
		if end.value == nil {
			continue
		}
		if terms[i] = append([]byte{}, termOf(f, end.value)...); end.upper == end.inclusive {
			terms[i] = filter.After(terms[i])
		}
	}
	return termsWithin(f, filter.Span{From: terms[0], To: terms[1]})
}

// intervals returns the values of a column of numbers or dates that are in a range.
func (e *Env) intervals(f *mapping.Field, q *Range) []filter.Interval {
	bounds := [2]int64{math.MinInt64, math.MaxInt64}
	if f.IsUnsigned() {
		bounds = [2]int64{0, -1}
	}
	empty := false
	for i, end := range q.ends() {
		if end.value == nil {
			continue
		}
		if f.Kind == mapping.Date {
			end.value = e.instant(f, q, end)
		}
		column, possible, err := f.Bound(end.value, end.upper, end.inclusive)
		bounds[i], empty = must(column, err), empty || !possible
	}
	switch least, most := bounds[0], bounds[1]; {
	case empty || f.IsUnsigned() && uint64(least) > uint64(most):
		return nil
	case f.IsUnsigned() && least > most: // the column holds the upper half as negative numbers
		return []filter.Interval{{Least: least, Most: math.MaxInt64}, {Least: math.MinInt64, Most: most}}
	default:
		return []filter.Interval{{Least: least, Most: most}}
	}
}

func (e *Env) instant(f *mapping.Field, q *Range, end rangeEnd) time.Time {
	if at, isTime := end.value.(time.Time); isTime {
		return at
	}
	format := f.Format
	if q.Format != "" {
		format = must(datetime.Compile(q.Format, ""))
	}
	how := datetime.Math{Now: e.Now(), Zone: must(datetime.ParseZone(q.TimeZone)), RoundUp: end.upper == end.inclusive}
	at, err := format.ParseMath(textOf(end.value), how)
	if err != nil {
		fault.Refuse("parse_exception", "field %q: %v", f.Path, err)
	}
	return at
}

func readRange(body dsl.Value) Query {
	field, options := body.Only()
	q, c := Range{Field: field}, common{}
	from, to := rangeEnd{inclusive: true}, rangeEnd{inclusive: true}
	for key, v := range options.Members() {
		var err error
		switch key {
		case "gt", "gte":
			from.value, from.inclusive = v.Scalar(), key == "gte"
		case "lt", "lte":
			to.value, to.inclusive = v.Scalar(), key == "lte"
		case "from":
			from.value = v.Scalar()
		case "to":
			to.value = v.Scalar()
		case "include_lower":
			from.inclusive = v.Bool()
		case "include_upper":
			to.inclusive = v.Bool()
		case "format":
			q.Format = v.Text()
			_, err = datetime.Compile(q.Format, "")
		case "time_zone":
			q.TimeZone = v.Text()
			_, err = datetime.ParseZone(q.TimeZone)
		case "relation":
			q.Relation = Relation(slices.Index(relationNames, v.OneOf(relationNames...)))
		default:
			c.read(key, v)
		}
		if err != nil {
			v.Fail("is wrong: %v", err)
		}
	}
	if q.GT, q.LT = from.value, to.value; from.inclusive {
		q.GT, q.GTE = nil, from.value
	}
	if to.inclusive {
		q.LT, q.LTE = nil, to.value
	}
	return c.wrap(q)
}
