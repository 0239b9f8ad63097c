//go:build servers

package searches

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() {
	aggregations.Add(20, genMetric)
	aggregations.Add(4, genCardinality)
	aggregations.Add(4, genPercentiles)
	aggregations.Add(4, genTopHits)
	aggregations.AddCompound(25, genTermsAgg)
	aggregations.AddCompound(8, genHistogram)
	aggregations.AddCompound(12, genDateHistogram)
	aggregations.AddCompound(6, genRangeAgg)
	aggregations.AddCompound(6, genDateRange)
	aggregations.AddCompound(4, func(g *gen) obj { return g.withChildren(obj{"filter": g.Query()}) })
	aggregations.AddCompound(4, genFilters)
	aggregations.AddCompound(3, genMissingAgg)
	aggregations.AddCompound(8, genNestedAgg)
}

var aggregatedCorpora = []string{"logs", "places", "movies", "nested", "synthetic", "synthetic3"}

func TestAggregations(t *testing.T) {
	compare(t, aggregatedCorpora, 60, func(g *gen) obj {
		agg := g.Aggregation()
		if g.Chance(0.05) {
			agg = g.withChildren(obj{"global": obj{}})
		}
		g.Maybe(0.05, agg, "meta", obj{"color": "blue", "n": []int{1, 2}})
		return g.Maybe(0.6, obj{"size": 0, "aggs": obj{"a": agg}}, "query", g.Query())
	})
}

// TestCompositePages compares one of the first few pages.
func TestCompositePages(t *testing.T) {
	compare(t, aggregatedCorpora, 15, func(g *gen) obj {
		var sources []any
		for i := range g.Between(1, 3) {
			if source := genSource(g); source != nil {
				sources = append(sources, obj{string(rune('x' + i)): source})
			}
		}
		if sources == nil {
			return nil
		}
		composite := g.Maybe(0.6, obj{"sources": sources}, "size", 1, 3, 40)
		agg, path := g.withChildren(obj{"composite": composite}), []string{"aggregations", "a", "after_key"}
		body := g.Maybe(0.5, obj{"size": 0}, "query", g.Query())
		// The server has shortcuts for simple queries. They wrongly ignore a parent and the first source's
		// script, and can fail on the later pages of a lone date histogram.
		hasParent, first := g.Chance(0.1), fmt.Sprint(sources[0])
		if hasParent || strings.Contains(first, "script") || len(sources) == 1 && strings.Contains(first, "date_histogram") {
			body["query"] = obj{"bool": obj{"must_not": obj{"ids": obj{"values": []string{g.ID()}}}}}
		}
		if hasParent {
			agg, path = obj{"filter": g.Query(), "aggs": obj{"b": agg}}, []string{"aggregations", "a", "b", "after_key"}
		}
		body["aggs"] = obj{"a": agg}
		for range g.IntN(4) {
			if after := dig(g.askOursQuietly(body), path...); after != nil {
				composite["after"] = after
			}
		}
		return body
	})
}

func (g *gen) withChildren(agg obj) obj {
	children, inner := obj{}, *g
	inner.Depth = max(g.Depth, 1)
	for i := range pick(g, 0, 1, 1, 2) {
		children[string(rune('p'+i))] = inner.Aggregation()
	}
	if len(children) > 0 {
		agg[pick(g, "aggs", "aggs", "aggregations")] = children
	}
	return agg
}

var (
	computableTypes = slices.Concat(numberTypes, dateTypes, []string{"boolean"})
	groupableTypes  = slices.Concat(computableTypes, []string{"keyword", "ip"})
	decimalPatterns = []any{"0", "0.00", "#,##0.0#", "#.###", "0000", "0.#%", "$#,##0.00;(#)", ".0"}
	datePatterns    = []any{"yyyy-MM-dd", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "epoch_millis", "strict_date_time", "date_hour_minute"}
	aggregatedZones = []any{"UTC", "+05:30", "-08:00", "Europe/Paris", "America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo", "Asia/Kathmandu"}
)

func isDateField(f *field) bool   { return slices.Contains(dateTypes, f.Type) }
func isNumberField(f *field) bool { return slices.Contains(numberTypes, f.Type) }

// valuesOf returns a field of one of the types, and the parameters that choose its values.
func (g *gen) valuesOf(types ...string) (*field, obj) {
	f := g.Field(types...)
	if f == nil {
		return nil, nil
	}
	body := obj{"field": f.Name}
	switch roll := g.Float64(); {
	case roll < 0.03:
		body["field"] = "unmapped"
		g.Maybe(0.4, body, "missing", 7)
	case roll < 0.18 && f.Type != "geo_point":
		if body["missing"] = g.AnyValue(f); f.Type == "keyword" {
			g.Maybe(0.5, body, "missing", "N/A", "zzz")
		} else if isNumberField(f) {
			g.Maybe(0.5, body, "missing", 0, 2.5)
		}
	case roll < 0.26 && isNumberField(f):
		body["format"] = pick(g, decimalPatterns...)
	case roll < 0.35 && isDateField(f):
		body["format"] = pick(g, datePatterns...)
	case roll < 0.35 && isNumberField(f) && f.Type != "unsigned_long":
		body["script"] = pick[any](g, "_value * 2", obj{"source": "_value + params.n", "params": obj{"n": 3}})
	case roll < 0.4 && isNumberField(f) && f.Type != "unsigned_long":
		body = obj{"script": fmt.Sprintf("doc['%s'].size() == 0 ? -1 : doc['%[1]s'].value", f.Name)}
	case roll < 0.24 && f.Type == "keyword":
		body["script"] = "_value.toUpperCase() + '!'"
	case roll < 0.28 && f.Type == "keyword":
		body = obj{"script": fmt.Sprintf("doc['%s']", f.Name)}
	}
	return f, body
}

func genMetric(g *gen) obj {
	kind, types := pick(g, "min", "max", "sum", "avg", "stats", "extended_stats", "value_count"), computableTypes
	if kind == "value_count" {
		types = append(slices.Clone(groupableTypes), "geo_point")
	}
	_, body := g.valuesOf(types...)
	// The server's min and max of an unmapped field wrongly end the work of their parents too.
	if body == nil || body["field"] == "unmapped" && g.Depth > 0 && (kind == "min" || kind == "max") {
		return nil
	}
	if kind == "extended_stats" {
		g.Maybe(0.3, body, "sigma", 0, 1.5, 3)
	}
	return obj{kind: body}
}

func genCardinality(g *gen) obj {
	_, body := g.valuesOf(groupableTypes...)
	if body == nil {
		return nil
	}
	delete(body, "format")
	return obj{"cardinality": g.Maybe(0.3, body, "precision_threshold", 3000, 40000)}
}

func genPercentiles(g *gen) obj {
	_, body := g.valuesOf(slices.Concat(numberTypes, dateTypes)...)
	if body == nil {
		return nil
	}
	g.Maybe(0.5, body, "percents", []int{50}, []float64{99.9, 0, 33.3, 100})
	g.Maybe(0.1, body, "tdigest", obj{"compression": 200})
	return obj{"percentiles": g.Maybe(0.3, body, "keyed", false)}
}

func genTopHits(g *gen) obj {
	body := g.Maybe(0.6, obj{"_source": g.Chance(0.2)}, "size", 1, 2)
	if f := g.Field("keyword", "long", "integer", "double", "date"); f != nil {
		g.Maybe(0.6, body, "sort", []any{obj{f.Name: pick(g, "asc", "desc")}})
	}
	return obj{"top_hits": g.Maybe(0.15, body, "from", 1)}
}

// withOrder returns an aggregation with children, whose buckets may be ordered by one of them.
func (g *gen) withOrder(kind string, body obj) obj {
	agg := g.withChildren(obj{kind: body})
	direction := func() string { return pick(g, "asc", "desc") }
	g.Maybe(0.3, body, "order", obj{"_key": direction()}, obj{"_count": direction()}, []any{obj{"_count": direction()}, obj{"_key": "desc"}})
	// Sums of small integers are exact, so that both sides agree on ties.
	if f := g.Field("integer", "short", "byte"); f != nil && g.Chance(0.25) {
		metric := pick(g, "min", "max", "sum", "avg", "value_count", "cardinality", "stats.max", "stats[avg]", "extended_stats.sum_of_squares")
		name := strings.FieldsFunc(metric, func(r rune) bool { return r == '.' || r == '[' })[0]
		by, path := obj{name: obj{"field": f.Name}}, "by"+metric[len(name):]
		if g.Chance(0.3) {
			by, path = obj{"filter": g.Query(), "aggs": obj{"by": by}}, pick(g, "by", "by>"+path)
		}
		children, _ := agg["aggs"].(obj)
		agg = obj{kind: body, "aggs": obj{"by": by}}
		maps.Copy(agg["aggs"].(obj), children)
		body["order"] = pick[any](g, obj{path: direction()}, []any{obj{path: direction()}, obj{"_count": direction()}})
	}
	return agg
}

func genTermsAgg(g *gen) obj {
	f, body := g.valuesOf(pick(g, groupableTypes, []string{"keyword"})...)
	if f == nil {
		return nil
	}
	g.Maybe(0.5, body, "size", 1, 3, 30)
	g.Maybe(0.2, body, "shard_size", 2, 5, 100)
	g.Maybe(0.2, body, "min_doc_count", 0, 0, 2, 5)
	g.Maybe(0.1, body, "shard_min_doc_count", 1, 2)
	g.Maybe(0.2, body, "show_term_doc_count_error", true)
	g.Maybe(0.05, body, "collect_mode", "breadth_first", "depth_first")
	list := func() []any { return []any{g.Value(f), g.AnyValue(f), g.AnyValue(f)} }
	pattern := func() string { return pick(g, ".*", "") + g.Word(f)[:1] + pick(g, ".*", ".{1,6}", "[a-m].*") }
	switch roll := g.Float64(); {
	case roll < 0.06:
		body["include"] = obj{"partition": g.IntN(3), "num_partitions": 3}
	case roll < 0.16 && body["format"] == nil && f.Type != "unsigned_long": // which the server compares with the bits of doubles
		g.Maybe(0.3, body, "exclude", list())
		body[pick(g, "include", "exclude")] = list()
	case roll < 0.26 && f.Type == "keyword" && g.Word(f)[0] < 0x80:
		g.Maybe(0.3, body, "exclude", strings.ToValidUTF8(pattern(), ""))
		body[pick(g, "include", "exclude")] = strings.ToValidUTF8(pattern(), "")
	}
	return g.withOrder("terms", body)
}

// someInterval returns an interval that divides a field's values into a modest number of buckets.
func (g *gen) someInterval(f *field) float64 {
	size := 1.0
	for range 50 {
		size = max(size, math.Abs(asFloat(g.AnyValue(f))))
	}
	return pick(g, 0.1, 0.25, 1, 3) * math.Pow10(int(math.Log10(size)))
}

func (g *gen) withLayout(kind string, body obj, bound func() any, less func(a, b any) bool) obj {
	g.Maybe(0.4, body, "min_doc_count", 0, 1, 1, 3)
	g.Maybe(0.1, body, "keyed", true)
	if least, most := bound(), bound(); g.Chance(0.35) {
		if less(most, least) {
			least, most = most, least
		}
		parameter, both := pick(g, "extended_bounds", "hard_bounds"), obj{"min": least, "max": most}
		// The server's shortcut for dates fails on one hard bound.
		if body[parameter] = both; kind == "histogram" || parameter == "extended_bounds" {
			body[parameter] = pick(g, both, both, obj{"min": least}, obj{"max": most})
		}
	}
	return g.withOrder(kind, body)
}

func genHistogram(g *gen) obj {
	f, body := g.valuesOf(numberTypes...)
	if f == nil {
		return nil
	}
	interval := g.someInterval(f)
	body["interval"] = interval
	g.Maybe(0.3, body, "offset", interval/4, -interval/2, 1)
	return g.withLayout("histogram", body, func() any { return g.Number(f) + interval*float64(g.Between(-3, 3)) },
		func(a, b any) bool { return a.(float64) < b.(float64) })
}

// somePeriod sets the interval of a date histogram. Unless sparse is set, it makes a modest number of buckets.
func (g *gen) somePeriod(body obj, sparse bool) {
	calendar, fixed := []any{"month", "1M", "quarter", "year", "1y"}, []any{"30d", "1000h", "365d"}
	if sparse {
		calendar, fixed = append(calendar, "second", "minute", "1h", "hour", "day", "1d", "week"), append(fixed, "1500ms", "90m", "3h", "12h", "1d", "7d")
	}
	if g.Chance(0.6) {
		body["calendar_interval"] = pick(g, calendar...)
	} else {
		body["fixed_interval"] = pick(g, fixed...)
	}
	g.Maybe(0.6, body, "time_zone", aggregatedZones...)
	g.Maybe(0.2, body, "offset", "+6h", "-1d", "90m", 1000)
}

func genDateHistogram(g *gen) obj {
	f, body := g.valuesOf(dateTypes...)
	if f == nil {
		return nil
	}
	sparse := g.Depth == 1 && g.Chance(0.4)
	g.somePeriod(body, sparse)
	asText := body["format"] == nil && g.Chance(0.5) && f.Mapping["format"] == nil
	agg := g.withLayout("date_histogram", body, func() any {
		bound := g.Time(f).AddDate(0, g.Between(-2, 2), 0)
		if asText {
			return bound.Format(time.RFC3339)
		}
		return bound.UnixMilli()
	}, func(a, b any) bool { return asText && a.(string) < b.(string) || !asText && a.(int64) < b.(int64) })
	if sparse {
		body["min_doc_count"] = g.Between(1, 3)
	}
	return agg
}

func (g *gen) withRanges(kind string, body obj, bound func() any) obj {
	ranges := make([]any, g.Between(1, 4))
	for i := range ranges {
		r := g.Maybe(0.3, obj{}, "key", fmt.Sprint("range ", i))
		ranges[i] = g.Maybe(0.7, g.Maybe(0.7, r, "from", bound()), "to", bound())
	}
	body["ranges"] = ranges
	return g.withChildren(obj{kind: g.Maybe(0.2, body, "keyed", true)})
}

func genRangeAgg(g *gen) obj {
	f, body := g.valuesOf(numberTypes...)
	if f == nil {
		return nil
	}
	// Where the server counts from its index of points, it wrongly rounds the ends to the field's type.
	fromPoints := body["script"] == nil && body["missing"] == nil && g.Depth == 1
	return g.withRanges("range", body, func() any {
		if fromPoints {
			return math.Floor(asFloat(g.AnyValue(f)))
		}
		return pick(g, g.AnyValue(f), any(asFloat(g.AnyValue(f))+0.5))
	})
}

func genDateRange(g *gen) obj {
	f, body := g.valuesOf(dateTypes...)
	if f == nil {
		return nil
	}
	delete(body, "format")
	if (g.Chance(0.3) || f.Mapping["format"] != nil) && body["missing"] == nil {
		body["format"] = "yyyy-MM-dd||epoch_millis"
	}
	return g.withRanges("date_range", g.Maybe(0.4, body, "time_zone", aggregatedZones...), func() any {
		at := g.Time(f)
		return pick[any](g, at.UnixMilli(), at.Format(time.DateOnly), at.Format(time.DateOnly)+pick(g, "||+1M/M", "||-10d", "||/y"))
	})
}

func genFilters(g *gen) obj {
	body := obj{"filters": pick[any](g, obj{"b": g.Query(), "a": g.Query()}, []any{g.Query(), g.Query(), g.Query()})}
	g.Maybe(0.4, body, "other_bucket", true, true, false)
	return g.withChildren(obj{"filters": g.Maybe(0.2, body, "other_bucket_key", "rest")})
}

func genMissingAgg(g *gen) obj {
	_, body := g.valuesOf(append(slices.Clone(groupableTypes), "geo_point")...)
	if body == nil {
		return nil
	}
	return g.withChildren(obj{"missing": body})
}

func genNestedAgg(g *gen) obj {
	if len(g.NestedPaths) == 0 {
		return nil
	}
	path := pick(g, g.NestedPaths...)
	inner := g.Within(path)
	inner.Depth -= g.IntN(2)
	switch {
	case g.Scope == "" || strings.HasPrefix(path, g.Scope+"."):
		return inner.withChildren(obj{"nested": obj{"path": path}})
	case strings.HasPrefix(g.Scope, path+"."):
		return inner.withChildren(obj{"reverse_nested": obj{"path": path}})
	}
	return g.Within("").withChildren(obj{"reverse_nested": obj{}})
}

func genSource(g *gen) obj {
	f, body := g.valuesOf(pick(g, groupableTypes, []string{"keyword"}, dateTypes)...)
	// The server counts a document twice if two of its numbers have one key, except where it takes a shortcut.
	if f == nil || f.Multi && f.Type != "keyword" {
		return nil
	}
	delete(body, "missing")
	g.Maybe(0.4, body, "order", "asc", "desc", "desc")
	if g.Chance(0.4) {
		body["missing_bucket"] = true
		g.Maybe(0.5, body, "missing_order", "first", "last", "default")
	}
	if isDateField(f) && g.Chance(0.7) {
		g.somePeriod(body, true)
		return obj{"date_histogram": body}
	}
	if delete(body, "format"); isNumberField(f) && g.Chance(0.4) {
		body["interval"] = g.someInterval(f)
		return obj{"histogram": body}
	}
	return obj{"terms": body}
}

// TestFormatsOfAggregatedValues writes numbers and dates in patterns and in every built-in format.
func TestFormatsOfAggregatedValues(t *testing.T) {
	formats := []string{"epoch_millis", "epoch_second", "iso8601", "rfc3339_lenient", "strict_date_optional_time_nanos",
		"EEE, d MMM yy hh:mm a Z VV", "Y-w-e D k K n x XXXXX[ SSSSSS]", "basic_date", "basic_ordinal_date", "basic_time", "basic_t_time",
		"basic_date_time", "basic_ordinal_date_time", "basic_time_no_millis", "basic_t_time_no_millis", "basic_date_time_no_millis", "basic_ordinal_date_time_no_millis"}
	for name := range strings.FieldsSeq(`date_optional_time year year_month year_month_day date ordinal_date week_date basic_week_date weekyear
		weekyear_week weekyear_week_day time* t_time* date_time* ordinal_date_time* week_date_time* basic_week_date_time* hour date_hour
		hour_minute date_hour_minute hour_minute_second date_hour_minute_second hour_minute_second_millis date_hour_minute_second_millis
		hour_minute_second_fraction date_hour_minute_second_fraction`) {
		name, timed := strings.CutSuffix(name, "*")
		if formats = append(formats, name, "strict_"+name); timed {
			formats = append(formats, name+"_no_millis", "strict_"+name+"_no_millis")
		}
	}
	compare(t, []string{"synthetic"}, 150, func(g *gen) obj {
		ranges, body := make([]any, 8), obj{"field": "price", "format": pick(g, decimalPatterns...)}
		g.Maybe(0.3, body, "format", "#", "#.#", ".##", "0.", "00,00.000", "0.0‰", "'#'0' o''clock'", "+0.0;-0.0")
		for i := range ranges {
			ranges[i] = obj{"from": float64(g.Between(-99999, 99999)) * math.Pow10(g.Between(-8, 8))}
		}
		if g.Chance(0.3) {
			return obj{"size": 0, "aggs": obj{"a": obj{"range": g.Maybe(1, body, "ranges", ranges)}}}
		}
		at := g.Int64N(4e12) - pick[int64](g, 0, 0, 1e11)
		body = obj{"field": "time", "format": pick(g, formats...), "fixed_interval": "1ms", "hard_bounds": obj{"min": at, "max": at}, "extended_bounds": obj{"min": at, "max": at}}
		return obj{"size": 0, "aggs": obj{"a": obj{"date_histogram": g.Maybe(0.7, body, "time_zone", aggregatedZones...)}}}
	})
}

// TestBucketsAtChangesOfTheClock compares the buckets around changes of offset, with a date in each.
func TestBucketsAtChangesOfTheClock(t *testing.T) {
	zones := []string{"Europe/Paris", "Australia/Lord_Howe", "America/Sao_Paulo", "America/Havana", "America/St_Johns", "Pacific/Apia", "Pacific/Chatham"}
	compare(t, []string{"synthetic"}, 30, func(g *gen) obj {
		zone, _ := time.LoadLocation(pick(g, zones...))
		change, _ := time.Date(g.Between(2000, 2018), time.Month(g.Between(1, 12)), 1, 0, 0, 0, 0, zone).ZoneBounds()
		// The server puts a script's date at the very instant of a change into a bucket months earlier.
		script := obj{"source": "params.at + (doc['serial'].value - 1000) * 130000L", "params": obj{"at": change.UnixMilli() + 1}}
		body := obj{"script": script, "time_zone": zone.String(), "min_doc_count": g.IntN(2), "calendar_interval": pick(g, "hour", "day", "week")}
		if g.Chance(0.5) {
			delete(body, "calendar_interval")
			body["fixed_interval"] = pick(g, "20m", "45m", "1h", "2h", "7h", "1d")
		}
		return obj{"size": 0, "aggs": obj{"a": obj{"date_histogram": body}}}
	})
}

func TestTopHitsReportWhatTheQueryAsksFor(t *testing.T) {
	eachCorpus(t, []string{"synthetic"}, func(t *testing.T, c *corpus) {
		top := obj{"b": obj{"top_hits": obj{"_source": false}}}
		q := obj{"nested": obj{"path": "comments", "query": obj{"match_all": obj{}}, "inner_hits": obj{"size": 1}, "_name": "commented"}}
		c.Compare(t, obj{"size": 0, "query": q, "aggs": top}, obj{"size": 0, "query": q, "aggs": obj{"a": obj{"global": obj{}, "aggs": top}}})
	})
}
