package aggs

import "reflect"

// typeNames has what typed keys call each aggregation but [Terms].
var typeNames = map[reflect.Type]string{
	reflect.TypeFor[Histogram]():     "histogram",
	reflect.TypeFor[DateHistogram](): "date_histogram",
	reflect.TypeFor[Range]():         "range",
	reflect.TypeFor[DateRange]():     "date_range",
	reflect.TypeFor[Filter]():        "filter",
	reflect.TypeFor[Filters]():       "filters",
	reflect.TypeFor[Missing]():       "missing",
	reflect.TypeFor[Global]():        "global",
	reflect.TypeFor[Nested]():        "nested",
	reflect.TypeFor[ReverseNested](): "reverse_nested",
	reflect.TypeFor[Composite]():     "composite",
	reflect.TypeFor[TopHits]():       "top_hits",
	reflect.TypeFor[Min]():           "min",
	reflect.TypeFor[Max]():           "max",
	reflect.TypeFor[Sum]():           "sum",
	reflect.TypeFor[Avg]():           "avg",
	reflect.TypeFor[ValueCount]():    "value_count",
	reflect.TypeFor[Cardinality]():   "cardinality",
	reflect.TypeFor[Stats]():         "stats",
	reflect.TypeFor[ExtendedStats](): "extended_stats",
	reflect.TypeFor[Percentiles]():   "tdigest_percentiles",
}

// typeName returns what typed keys call an aggregation with this result.
func typeName(agg Aggregation, result Result) string {
	if b, ok := result.(*Buckets); ok && b.style.terms {
		return [...]string{integers: "lterms", unsigneds: "ulterms", floats: "dterms", texts: "sterms"}[b.style.keys]
	}
	return typeNames[reflect.Indirect(reflect.ValueOf(unwrap(agg))).Type()]
}
