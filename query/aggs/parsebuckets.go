package aggs

import (
	"cmp"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/query"
)

// readBucketing returns nil if kind is not an aggregation with buckets.
func readBucketing(kind string, v dsl.Value, children Set) Aggregation {
	switch kind {
	case "terms":
		return readTerms(v, children)
	case "histogram":
		a := Histogram{Aggs: children}
		readBody(v, a.Values.read, a.Layout.read, named("interval", &a.Interval, dsl.Value.Float64), named("offset", &a.Offset, dsl.Value.Float64))
		return a
	case "date_histogram":
		a := DateHistogram{Aggs: children}
		readBody(v, a.Values.read, a.zone(), a.Period.read, a.Layout.read)
		return a
	case "range", "date_range":
		a := Range{Aggs: children}
		parameters := []parameter{a.read, named("ranges", &a.Ranges, listOf(readSpan)), named("keyed", &a.Keyed, dsl.Value.Bool)}
		if kind == "range" {
			readBody(v, parameters...)
			return a
		}
		readBody(v, append(parameters, a.zone())...)
		return DateRange(a)
	case "filter":
		return Filter{query.Read(v), children}
	case "filters":
		return readFilters(v, children)
	case "missing":
		return Missing{readValues(v), children}
	case "global":
		readBody(v)
		return Global{children}
	case "nested", "reverse_nested":
		a := Nested{Aggs: children}
		if readBody(v, named("path", &a.Path, dsl.Value.Text)); kind == "nested" {
			return a
		}
		return ReverseNested(a)
	case "composite":
		a := Composite{Aggs: children}
		readBody(v, named("sources", &a.Sources, listOf(readSource)), named("size", &a.Size, optional(dsl.Value.Int)), named("after", &a.After, readAfter))
		return a
	}
	return nil
}

func readTerms(v dsl.Value, children Set) Terms {
	a := Terms{Aggs: children}
	readBody(v, a.read,
		named("size", &a.Size, positive), named("shard_size", &a.ShardSize, positive),
		named("min_doc_count", &a.MinDocCount, optional(dsl.Value.Int)), named("shard_min_doc_count", &a.ShardMinDocCount, dsl.Value.Int),
		named("order", &a.Order, listOf(readOrder)),
		named("include", &a.Include, readChoice), named("exclude", &a.Exclude, readChoice),
		named("show_term_doc_count_error", &a.ShowErrors, dsl.Value.Bool),
		hint("execution_hint", "map", "global_ordinals"), hint("collect_mode", "depth_first", "breadth_first"))
	return a
}

func descends(v dsl.Value) bool { return v.OneOf("asc", "desc") == "desc" }

func readOrder(v dsl.Value) Order {
	by, direction := v.Only()
	if by == "_term" || by == "_time" {
		by = ByKey
	}
	return Order{by, descends(direction)}
}

func readChoice(v dsl.Value) *Choice {
	switch {
	case v.IsArray():
		return &Choice{List: dsl.List(v, dsl.Value.Text)}
	case !v.IsObject():
		return &Choice{Regexp: new(v.Text())}
	}
	c := &Choice{Partition: -1}
	if readBody(v, named("partition", &c.Partition, dsl.Value.Int), named("num_partitions", &c.Partitions, positive)); c.Partitions == 0 {
		v.Fail("needs [partition] and [num_partitions]")
	}
	return c
}

func (y *Layout) read(key string, v dsl.Value) bool {
	switch key {
	case "min_doc_count":
		y.MinDocCount = v.Int()
	case "extended_bounds":
		y.Extended = readBounds(v)
	case "hard_bounds":
		y.Hard = readBounds(v)
	case "order":
		y.Order = dsl.List(v, readOrder)
	case "keyed":
		y.Keyed = v.Bool()
	default:
		return false
	}
	return true
}

func readBounds(v dsl.Value) (b Bounds) {
	readBody(v, named("min", &b.Min, dsl.Value.Scalar), named("max", &b.Max, dsl.Value.Scalar))
	return b
}

func (p *Period) read(key string, v dsl.Value) bool {
	duration := func() string {
		if text := v.Text(); !v.Kind().IsNumber() {
			return text
		}
		return strconv.FormatFloat(v.Float64(), 'f', -1, 64) + "ms"
	}
	switch {
	case key == "calendar_interval", key == "interval" && calendarUnits[v.Text()] != 0:
		p.Calendar = v.Text()
	case key == "fixed_interval":
		p.Fixed = v.Text()
	case key == "interval": // the old name of both
		p.Fixed = duration()
	case key == "offset":
		p.Offset = duration()
	default:
		return false
	}
	return true
}

func readSpan(v dsl.Value) (s Span) {
	readBody(v, named("key", &s.Key, dsl.Value.Text), named("from", &s.From, dsl.Value.Scalar), named("to", &s.To, dsl.Value.Scalar))
	return s
}

func readFilters(v dsl.Value, children Set) Filters {
	a := Filters{Aggs: children}
	var other *bool
	readMembers(v, named("other_bucket", &other, optional(dsl.Value.Bool)), named("other_bucket_key", &a.Other, dsl.Value.Text),
		named("filters", &a.List, func(v dsl.Value) []query.Query {
			if v.IsArray() {
				return dsl.List(v, query.Read)
			}
			a.Named = map[string]query.Query{}
			for name, filter := range v.Members() {
				a.Named[name] = query.Read(filter)
			}
			return nil
		}))
	if other != nil && !*other {
		a.Other = ""
	} else if other != nil {
		a.Other = cmp.Or(a.Other, "_other_")
	}
	return a
}

func readSource(v dsl.Value) (s Source) {
	s.Name, v = v.Only()
	kind, body := v.Only()
	parameters := []parameter{
		s.read, named("order", &s.Descending, descends), named("missing_bucket", &s.MissingBucket, dsl.Value.Bool),
		named("missing_order", &s.MissingOrder, func(v dsl.Value) string { return v.OneOf("default", "first", "last") }),
	}
	switch kind {
	case "terms":
	case "histogram":
		parameters = append(parameters, named("interval", &s.Interval, dsl.Value.Float64))
	case "date_histogram":
		parameters = append(parameters, s.Period.read, s.zone())
	default:
		body.Fail("is an unknown or unsupported type of source")
	}
	if readBody(body, parameters...); kind != "terms" && s.Interval == 0 && s.Period == (Period{}) {
		body.Fail("needs an interval above 0")
	}
	return s
}

func readAfter(v dsl.Value) map[string]any {
	after := map[string]any{}
	for name, value := range v.Members() {
		after[name] = value.Scalar()
	}
	return after
}
