package aggs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query"
)

// Parse reads the value of "aggs", such as {"genres": {"terms": {"field": "genre"}}}. The error is a [*query.Error].
func Parse(text []byte) (Set, error) { return dsl.Parse(text, Read) }

// Read is [Parse] for the engine's own packages.
func Read(v dsl.Value) Set { return readSet(v, 0) }

func readSet(v dsl.Value, depth int) Set {
	set := Set{}
	for name, definition := range v.Members() {
		if depth == MaxDepth {
			definition.Fail("is nested more than %d deep", MaxDepth)
		}
		set[name] = readAggregation(definition, depth)
	}
	return set
}

func readAggregation(v dsl.Value, depth int) Aggregation {
	var body dsl.Value
	var kind string
	var meta Meta
	var children Set
	for key, member := range v.Members() {
		switch {
		case key == "meta" && member.IsObject():
			meta.Data = member.Raw()
		case key == "meta":
			member.Fail("must be an object")
		case (key == "aggs" || key == "aggregations") && children == nil:
			children = readSet(member, depth+1)
		case key == "aggs" || key == "aggregations":
			v.Fail("has both [aggs] and [aggregations]")
		case kind != "":
			v.Fail("must have one type, and has both %q and %q", kind, key)
		default:
			kind, body = key, member
		}
	}
	if kind == "" {
		v.Fail("needs a type, such as [terms]")
	}
	if meta.Aggregation = readBucketing(kind, body, children); meta.Aggregation == nil {
		if meta.Aggregation = readMetric(kind, body); len(children) > 0 {
			body.Fail("cannot have sub-aggregations")
		}
	}
	if meta.Data == nil {
		return meta.Aggregation
	}
	return meta
}

// parameter takes a member of an aggregation's body, and reports whether it knows the key.
type parameter func(key string, v dsl.Value) bool

// readBody reads parameters. The server has a type of its own for the errors in them.
func readBody(v dsl.Value, parameters ...parameter) {
	err := fault.Try(func() { readMembers(v, parameters...) })
	if e, ok := errors.AsType[*fault.Error](err); ok && e.Type == fault.Parsing {
		fault.Refuse("x_content_parse_exception", "%s", e.Reason)
	}
	fault.Check(err)
}

// readMembers is readBody for a body that holds parts of a search, whose errors keep their type.
func readMembers(v dsl.Value, parameters ...parameter) {
	for key, member := range v.Members() {
		if !slices.ContainsFunc(parameters, func(p parameter) bool { return p(key, member) }) {
			member.Unknown()
		}
	}
}

// named returns the parameter of one key, which sets *dst to what read returns.
func named[T any](name string, dst *T, read func(dsl.Value) T) parameter {
	return func(key string, v dsl.Value) bool {
		if key == name {
			*dst = read(v)
		}
		return key == name
	}
}

func optional[T any](read func(dsl.Value) T) func(dsl.Value) *T {
	return func(v dsl.Value) *T { return new(read(v)) }
}

func listOf[T any](read func(dsl.Value) T) func(dsl.Value) []T {
	return func(v dsl.Value) []T { return append([]T{}, dsl.List(v, read)...) }
}

// hint returns a parameter that tells the server how to work, and makes no difference to the result.
func hint(name string, choices ...string) parameter {
	return named(name, new(string), func(v dsl.Value) string { return v.OneOf(choices...) })
}

func positive(v dsl.Value) int {
	n := v.Int()
	if n <= 0 {
		v.Fail("must be above 0")
	}
	return n
}

func (a *Values) read(key string, v dsl.Value) bool {
	switch key {
	case "field":
		a.Field = v.Text()
	case "script":
		a.Script = new(query.ReadScript(v))
	case "missing":
		a.Missing = v.Scalar()
	case "format":
		a.Format = v.Text()
	case "value_type":
		a.Type = v.Text()
	default:
		return false
	}
	return true
}

func (a *Values) zone() parameter {
	return named("time_zone", &a.TimeZone, func(v dsl.Value) string {
		if v.Kind().IsNumber() {
			return fmt.Sprintf("%+03d", v.Int())
		}
		return v.Text()
	})
}

func readValues(v dsl.Value) (a Values) {
	readBody(v, a.read)
	return a
}

func readMetric(kind string, v dsl.Value) Aggregation {
	switch kind {
	case "min":
		return Min{readValues(v)}
	case "max":
		return Max{readValues(v)}
	case "sum":
		return Sum{readValues(v)}
	case "avg":
		return Avg{readValues(v)}
	case "value_count":
		return ValueCount{readValues(v)}
	case "stats":
		return Stats{readValues(v)}
	case "extended_stats":
		var a ExtendedStats
		readBody(v, a.read, named("sigma", &a.Sigma, optional(dsl.Value.Float64)))
		return a
	case "cardinality":
		var a Cardinality
		readBody(v, a.read, named("precision_threshold", &a.Threshold, dsl.Value.Int), hint("execution_hint", "direct", "ordinals"))
		return a
	case "percentiles":
		var a Percentiles
		readBody(v, a.read, named("percents", &a.Percents, listOf(dsl.Value.Float64)),
			named("keyed", &a.Listed, func(v dsl.Value) bool { return !v.Bool() }),
			named("tdigest", &a.Compression, func(v dsl.Value) (compression float64) {
				readBody(v, named("compression", &compression, dsl.Value.Float64))
				return compression
			}))
		return a
	case "top_hits":
		var a TopHits
		readMembers(v, a.Read)
		return a
	}
	v.Fail("is an unknown or unsupported type of aggregation")
	return nil
}
