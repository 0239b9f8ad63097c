package aggs_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/aggs"
)

func smallIndex(t testing.TB, shards int) *searchtest.Index {
	return searchtest.Build(t, searchtest.Of(`{"mappings":{"properties":{
		"k":{"type":"keyword"},"t":{"type":"text"},"f":{"type":"text","fielddata":true},"n":{"type":"long"},"u":{"type":"unsigned_long"},
		"d":{"type":"date"},"b":{"type":"boolean"},"ip":{"type":"ip"},"in":{"type":"nested"},"o":{"properties":{"x":{"type":"long"}}}}}}`,
		`{"k":"a","n":9007199254740993,"u":18446744073709551615,"d":"2021-03-27T12:00:00Z","b":true,"ip":"10.0.0.1"}`,
		`{"k":["a","b"],"n":1,"u":[1,9223372036854775808],"d":"2021-03-29T12:00:00Z","b":false}`,
		`{"n":[2,2],"in":[{},{}]}`,
	), searchtest.Options{Shards: shards})
}

const terms = `{"doc_count_error_upper_bound":0,"sum_other_doc_count":0,"buckets":`

var answers = map[string]string{
	`{"terms":{"field":"n","include":[9007199254740993,2]}}`: terms + `[{"key":2,"doc_count":1},{"key":9007199254740993,"doc_count":1}]}`,
	`{"terms":{"field":"u","exclude":[1]}}`:                  terms + `[{"key":9223372036854775808,"doc_count":1},{"key":18446744073709551615,"doc_count":1}]}`,
	`{"terms":{"field":"b","missing":true}}`:                 terms + `[{"key":1,"key_as_string":"true","doc_count":2},{"key":0,"key_as_string":"false","doc_count":1}]}`,
	`{"nested":{"path":"none"},"aggs":{"c":{"composite":{"sources":[{"k":{"terms":{"field":"k","missing_bucket":true}}}],"after":{"k":"z"}}}}}`: `{"doc_count":0,"c":{"buckets":[]}}`,
	`{"terms":{"field":"none","value_type":"unsigned_long","missing":3}}`:                                                                       terms + `[{"key":3,"doc_count":3}]}`,
	`{"terms":{"field":"ip"}}`:                            terms + `[{"key":"10.0.0.1","doc_count":1}]}`,
	`{"terms":{"field":"k","include":"[b-z]"}}`:           terms + `[{"key":"b","doc_count":1}]}`,
	`{"terms":{"field":"_index"}}`:                        terms + `[{"key":"test","doc_count":3}]}`,
	`{"terms":{"field":"none"},"meta":{"x": 1}}`:          `{"meta":{"x":1},` + terms[1:] + `[]}`,
	`{"terms":{"field":"k","script":"_value + '!'"}}`:     terms + `[{"key":"a!","doc_count":2},{"key":"b!","doc_count":1}]}`,
	`{"sum":{"script":"doc['n'].size()","format":"0.0"}}`: `{"value":4.0,"value_as_string":"4.0"}`,
	`{"stats":{"field":"none"}}`:                          `{"count":0,"min":null,"max":null,"avg":null,"sum":0.0}`,
	`{"percentiles":{"field":"n","percents":[50,0]}}`:     `{"values":{"0.0":1.0,"50.0":2.0}}`,
	`{"date_range":{"field":"d","format":"yyyy","keyed":true,"ranges":[{"to":"2021||+1y"}]}}`: `{"buckets":{"*-2022":` +
		`{"to":1.6409952E12,"to_as_string":"2022","doc_count":2}}}`,
	`{"date_histogram":{"field":"d","calendar_interval":"day","time_zone":"Europe/Paris","format":"ddX"}}`: `{"buckets":[` +
		`{"key":1616799600000,"key_as_string":"27+01","doc_count":1},{"key":1616886000000,"key_as_string":"28+01","doc_count":0},` +
		`{"key":1616968800000,"key_as_string":"29+02","doc_count":1}]}`,
	`{"histogram":{"field":"n","interval":2,"hard_bounds":{"max":4},"extended_bounds":{"min":-1},"order":{"_count":"desc"}}}`: `{"buckets":[` +
		`{"key":0.0,"doc_count":1},{"key":2.0,"doc_count":1},{"key":-2.0,"doc_count":0}]}`,
	`{"composite":{"size":1,"sources":[{"k":{"terms":{"field":"k"}}},{"b":{"terms":{"field":"b"}}}],"after":{"k":"a","b":false}}}`: `{"after_key":` +
		`{"k":"a","b":true},"buckets":[{"key":{"k":"a","b":true},"doc_count":1}]}`,
}

func TestResultsAsJSON(t *testing.T) {
	for _, index := range []*searchtest.Index{smallIndex(t, 1), smallIndex(t, 2)} {
		for agg, want := range answers {
			if got, err := answer(index, `{"a":`+agg+`}`); err != nil || got != `{"a":`+want+`}` {
				t.Errorf("%s in %d shards:\ngot %s, %v\nwant     %s", agg, len(index.Shards), got, err, want)
			}
		}
	}
}

var refusals = map[string]string{
	`{}`:                               "[a] needs a type",
	`{"derivative":{}}`:                "[a.derivative] is an unknown or unsupported type",
	`{"terms":{"field":"k","sise":1}}`: "[a.terms.sise] is unknown",
	`{"terms":{"field":"k","size":0}}`: "must be above 0",
	`{"terms":{}}`:                     "one of fields [field, script]",
	`{"extended_stats":{"field":"n","sigma":-1}}`:                                     "[sigma] must be greater than or equal to 0. Found [-1.0] in [a]",
	`{"cardinality":{"field":"n","precision_threshold":-1}}`:                          "Found [-1] in [a]",
	`{"terms":{"field":"t"}}`:                                                         "the text field [t]",
	`{"terms":{"field":"f"}}`:                                                         "fielddata is not supported",
	`{"terms":{"field":"n","include":"1.*"}}`:                                         "only strings",
	`{"terms":{"field":"k","format":"0"}}`:                                            "takes no [format]",
	`{"terms":{"field":"k","order":{"x":"asc"}}}`:                                     "no aggregation [x]",
	`{"avg":{"field":"k"}}`:                                                           "needs numbers",
	`{"avg":{"field":"n"},"aggs":{"b":{"global":{}}}}`:                                "cannot have sub-aggregations",
	`{"global":{},"aggs":{"b":{"global":{}}}}`:                                        "[b] is global",
	`{"percentiles":{"field":"n","hdr":{}}}`:                                          "[a.percentiles.hdr] is unknown",
	`{"nested":{"path":"o"}}`:                                                         "is not nested",
	`{"reverse_nested":{}}`:                                                           "must be inside a nested one",
	`{"histogram":{"field":"n"}}`:                                                     "[interval] above 0",
	`{"histogram":{"field":"n","interval":1e-300}}`:                                   "more than 65535 buckets",
	`{"date_histogram":{"field":"d","fixed_interval":"1ms"}}`:                         "more than 65535 buckets",
	`{"date_histogram":{"field":"d","calendar_interval":"2d"}}`:                       "is not one unit",
	`{"date_histogram":{"field":"u","fixed_interval":"1d"}}`:                          "36 million years",
	`{"date_range":{"field":"d","time_zone":"Mars","ranges":[{}]}}`:                   "is not a time zone",
	strings.Repeat(`{"global":{},"aggs":{"a":`, 40) + `{}` + strings.Repeat(`}}`, 40): "nested more than 32 deep",
	strings.Repeat(`{"range":{"field":"n","ranges":[{},{},{},{},{}]},"aggs":{"a":`, 30) + `{"min":{"field":"n"}}` + strings.Repeat(`}}`, 30): "more than 65535 buckets",
}

func TestBadRequestsAreRefusedByName(t *testing.T) {
	index := smallIndex(t, 1)
	for agg, want := range refusals {
		_, err := answer(index, `{"a":`+agg+`}`)
		if _, ours := errors.AsType[*query.Error](err); !ours || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %s", agg, err, want)
		}
	}
}

func TestOrderByPaths(t *testing.T) {
	index := smallIndex(t, 2)
	for order, want := range map[string]string{
		`{"p.0":"asc"}`: "a", `{"p[100]":"asc"}`: "b", `{"c":"asc"}`: "b", `{"e.std_upper":"asc"}`: "b",
		`{"e.variance_sampling":"asc"}`: "a", `{"m":"desc"},{"_key":"desc"}`: "b", `{"m>x.value":"asc"}`: "a",
	} {
		got, err := answer(index, `{"a":{"terms":{"field":"k","size":1,"order":[`+order+`]},"aggs":{
			"p":{"percentiles":{"field":"n"}},"c":{"cardinality":{"field":"n"}},"e":{"extended_stats":{"field":"n"}},
			"m":{"missing":{"field":"ip"},"aggs":{"x":{"max":{"field":"n"}}}}}}}`)
		if err != nil || !strings.Contains(got, `"buckets":[{"key":"`+want+`"`) {
			t.Errorf("%s: %.150s, %v", order, got, err)
		}
	}
}

func TestPartitionsHoldEachTermOnce(t *testing.T) {
	index := searchtest.Build(t, searchtest.Synthetic{Docs: 300, Fields: []string{"tags", "count", "price"}}.Corpus(), searchtest.Options{Shards: 2})
	for _, field := range []string{"tags", "count", "price"} {
		set := aggs.Set{"all": aggs.Cardinality{Values: aggs.Field(field)}}
		for i := range 3 {
			set[strconv.Itoa(i)] = aggs.Terms{Values: aggs.Field(field), Size: 1000, Include: &aggs.Choice{Partition: i, Partitions: 3}}
		}
		results, err := request{set: set}.run(index)
		if err != nil {
			t.Fatal(err)
		}
		all, sum := int(results["all"].(*aggs.Number).Value), 0
		for i := range 3 {
			n := len(results[strconv.Itoa(i)].(*aggs.Buckets).List)
			if sum += n; n < all/6 {
				t.Errorf("%s: a partition has %d of %d terms", field, n, all)
			}
		}
		if sum != all {
			t.Errorf("%s: the partitions have %d of %d terms", field, sum, all)
		}
	}
}

func TestCountErrorsBoundTheTruth(t *testing.T) {
	corpus := searchtest.Synthetic{Docs: 1500, Fields: []string{"tags"}}.Corpus()
	list := func(shards int, a aggs.Terms) *aggs.Buckets {
		results, err := request{set: aggs.Set{"a": a}}.run(searchtest.Build(t, corpus, searchtest.Options{Shards: shards}))
		if err != nil {
			t.Fatal(err)
		}
		return results["a"].(*aggs.Buckets)
	}
	truth := map[any]int64{}
	for _, b := range list(1, aggs.Terms{Values: aggs.Field("tags"), Size: 1000}).List {
		truth[b.Key] = b.Count
	}
	rough, short := list(5, aggs.Terms{Values: aggs.Field("tags"), Size: 20, ShardSize: 20}), 0
	for _, b := range rough.List {
		if b.Count > truth[b.Key] || b.Count+b.CountError < truth[b.Key] || b.CountError > rough.CountError {
			t.Errorf("%+v of %d", b, truth[b.Key])
		}
		if b.Count < truth[b.Key] {
			short++
		}
	}
	if short == 0 {
		t.Error("no count falls short")
	}
}

func TestApproximationsKeepTheirStatedErrors(t *testing.T) {
	const docs = 70_000
	corpus := searchtest.Synthetic{Docs: docs, Fields: []string{"serial"}}.Corpus()
	serial, spread := aggs.Field("serial"), aggs.Values{Field: "serial", Script: &query.Script{Source: "_value"}}
	set := aggs.Set{
		"narrow": aggs.Percentiles{Values: serial}, "wide": aggs.Percentiles{Values: spread},
		"marked": aggs.Cardinality{Values: serial}, "hashed": aggs.Cardinality{Values: spread},
	}
	for _, shards := range []int{1, 3} {
		index := searchtest.Build(t, corpus, searchtest.Options{Shards: shards})
		for step, matches := range []func(int) bool{1: nil, 2: func(doc int) bool { return doc%2 == 0 }} {
			if step == 0 {
				continue
			}
			results, err := request{set, matches}.run(index)
			if err != nil {
				t.Fatal(err)
			}
			for name, result := range results {
				if n, isCount := result.(*aggs.Number); isCount && math.Abs(n.Value*float64(step)/docs-1) > 3*0.0082 {
					t.Errorf("%s in %d shards: %v", name, shards, n.Value)
				}
				for i := 0; i < 7 && (name == "narrow" || name == "wide"); i++ {
					if q := result.(*aggs.Quantiles); math.Abs(100*q.Values[i]/docs-q.Percents[i]) > 0.2 {
						t.Errorf("%s in %d shards: %v", name, shards, q.Values)
					}
				}
			}
		}
	}
}

func TestCancellationEndsTheWork(t *testing.T) {
	index := smallIndex(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	shard := plan.NewShard(ctx, index.Shards[0], nil)
	defer shard.Close()
	collector := aggs.Set{"a": aggs.Sum{Values: aggs.Field("n")}}.Lower(&query.Env{Config: index.Config}, plan.All{}, 1).Collector(shard, 0)
	collector.Collect(&shard.Segments[0], shard.Segments[0].Span(0).All(), nil)
	cancel()
	if err := fault.Try(func() { collector.Finish() }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func FuzzAggregations(f *testing.F) {
	for _, cases := range []map[string]string{answers, refusals} {
		for agg := range cases {
			if len(agg) < 200 {
				f.Add(`{"a":` + agg + `}`)
			}
		}
	}
	index := smallIndex(f, 2)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := answer(index, text)
		if _, ours := errors.AsType[*query.Error](err); err != nil && !ours || err == nil && !json.Valid([]byte(got)) {
			t.Errorf("%s, %v", got, err)
		}
	})
}
