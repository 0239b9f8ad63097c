package search_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/search"
)

// multiValued has documents that are each in several buckets of any aggregation.
func multiValued(t testing.TB, shards int) *search.Index {
	docs := make([]string, 40)
	for i := range docs {
		docs[i] = fmt.Sprintf(`{"k":["a%d","b%d","c%d"],"n":[%d,%d,%d]}`, i%3, i%4, i%2, i%3, 3+i%4, 7+i%2)
	}
	corpus := searchtest.Of(`{"mappings":{"properties":{"k":{"type":"keyword"},"n":{"type":"long"}}}}`, docs...)
	return indexOf("i", searchtest.Build(t, corpus, searchtest.Options{Shards: shards}))
}

// within nests an aggregation in itself, around some last one.
func within(agg string, depth int, last string) string {
	return strings.Repeat(`{`+agg+`,"aggs":{"a":`, depth) + `{` + last + `}` + strings.Repeat(`}}`, depth)
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

const (
	byTerm   = `"terms":{"field":"k"}`
	byRange  = `"range":{"field":"n","ranges":[{},{},{},{}]}`
	byFilter = `"filters":{"filters":[{"match_all":{}},{"match_all":{}},{"match_all":{}}],"other_bucket":true}`
	leastN   = `"min":{"field":"n"}`
)

func TestTooManyBucketsAreRefusedInLittleMemory(t *testing.T) {
	const deepest = aggs.MaxDepth - 1
	for shards := 1; shards <= 2; shards++ {
		ix := multiValued(t, shards)
		for _, test := range []struct {
			agg string
			// offered says that with several shards, only the limit on each one's offer can tell.
			offered bool
		}{
			{within(byTerm, deepest, leastN), true},
			{within(`"terms":{"field":"k","min_doc_count":0}`, deepest, leastN), true},
			{within(`"histogram":{"field":"n","interval":1}`, deepest, leastN), false},
			{within(`"date_histogram":{"field":"n","fixed_interval":"1ms"}`, deepest, leastN), false},
			{within(byRange, deepest, leastN), false},
			{within(byFilter, deepest, leastN), false},
			{`{` + byTerm + `,"aggs":{"a":` + within(byRange, 7, leastN) + `}}`, false},
			{`{"composite":{"sources":[{"k":{` + byTerm + `}}]},"aggs":{"a":` + within(byFilter, 7, leastN) + `}}`, false},
		} {
			most := uint64(32 << 20)
			if test.offered && shards > 1 {
				most = 400 << 20
			}
			var err error
			bytes := allocatedBy(func() { _, err = answer(t.Context(), `{"size":0,"aggs":{"a":`+test.agg+`}}`, ix) })
			if !strings.Contains(fmt.Sprint(err), "buckets") || bytes > most {
				t.Errorf("%.50s in %d shards takes %d MiB, and gives %v", test.agg, shards, bytes>>20, err)
			}
		}
	}
}

func TestBucketsUpToTheLimitAreAnswered(t *testing.T) {
	// 3 × (1 + 4 + … + 4^7) is the limit.
	request := func(more string) *search.Request {
		return parse(t, `{"size":0,"aggs":{`+more+`"a":{"terms":{"field":"k","size":3},"aggs":{"a":`+within(byRange, 6, byRange)+`}}}}`)
	}
	for shards := 1; shards <= 2; shards++ {
		ix := multiValued(t, shards)
		if got := run(t, ix, request("")).Aggregations["a"].(*aggs.Buckets); len(got.List) != 3 {
			t.Errorf("got %d buckets", len(got.List))
		}
		if _, err := ix.Search(t.Context(), request(`"b":{"terms":{"field":"k","size":1}},`)); !strings.Contains(fmt.Sprint(err), "more than 65535 buckets") {
			t.Errorf("one more gives %v", err)
		}
	}
}

func TestLongListsAreRefused(t *testing.T) {
	percentiles := func(n int) string { return `"percentiles":{"field":"n","percents":[` + repeated(n, "%de-3") + `]}` }
	patterns := func(n int) string {
		return `{"query":{"bool":{"should":[` + repeated(n, `{"bool":{"_name":"%d","should":[{"wildcard":{"k":"a*"}},{"regexp":{"k":"b."}}]}}`) + `]}}}`
	}
	ix := multiValued(t, 1)
	for body, want := range map[string]string{
		`{"query":{"ids":{"values":[` + repeated(65536, `"%d"`) + `]}}}`:    "<nil>",
		`{"query":{"ids":{"values":[` + repeated(65537, `"%d"`) + `]}}}`:    "the [ids] query has 65537 values: the limit is 65536",
		`{"aggs":{"a":{` + percentiles(aggs.MaxPercents) + `}}}`:            "<nil>",
		`{"aggs":{"a":{` + percentiles(aggs.MaxPercents+1) + `}}}`:          "has 16385 [percents]: the limit is 16384",
		`{"aggs":{"a":` + within(byRange, 5, percentiles(5000)) + `}}`:      "more than 4194304 values",
		`{"highlight":{"fields":{` + repeated(16385, `"f%d":{}`) + `}}}`:    "at most 16384 fields",
		`{"highlight":{"fields":[` + strings.Repeat(`{},`, 16384) + `{}]}}`: "at most 16384 elements",
		patterns(650): "<nil>",
		patterns(700): "the limit is 1300",
	} {
		if _, err := answer(t.Context(), body, ix); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60s gives %v, not %s", body, err, want)
		}
	}
}
