package query_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/query"
)

// termMatches has the fables that each query matches.
var termMatches = map[string][]int{
	`{"term":{"a":"fox"}}`: {0, 2},
	`{"term":{"a":"Fox"}}`: nil,
	`{"term":{"tag":{"value":"WILD","case_insensitive":true}}}`:                           {2},
	`{"term":{"year":"1668"}}`:                                                            {1},
	`{"term":{"year":1668.5}}`:                                                            nil,
	`{"term":{"day":"2020-05-01"}}`:                                                       {1},
	`{"term":{"nowhere":1}}`:                                                              nil,
	`{"terms":{"year":[1919,1484,70000]}}`:                                                {0, 3},
	`{"ids":{"values":[3,"1","x"]}}`:                                                      {1, 3},
	`{"range":{"year":{"gt":1483.5,"lt":1919}}}`:                                          {0, 1},
	`{"range":{"year":{"from":1668,"include_lower":false}}}`:                              {3},
	`{"range":{"tag":{"gt":"Wild Life"}}}`:                                                {2},
	`{"range":{"tag":{"lt":""}}}`:                                                         nil,
	`{"range":{"day":{"gte":"02.05.2020","format":"dd.MM.yyyy"}}}`:                        nil,
	`{"range":{"day":{"gte":"2020-05-02||/d","time_zone":"+02:00"}}}`:                     {1},
	`{"exists":{"field":"acc*"}}`:                                                         {1, 2},
	`{"prefix":{"a":"qui"}}`:                                                              {0, 2, 3},
	`{"prefix":{"a":{"value":"qui","rewrite":"top_terms_1"}}}`:                            {0, 3},
	`{"wildcard":{"tag":{"value":"?ild*E","case_insensitive":true}}}`:                     {0},
	`{"regexp":{"a":"l.*|bre[a-c]d"}}`:                                                    {1, 2},
	`{"regexp":{"b":{"value":"~(aesop)&@","flags":"COMPLEMENT|INTERSECTION|ANYSTRING"}}}`: {1, 2},
	`{"fuzzy":{"a":"dgo"}}`:                                                               {1},
	`{"fuzzy":{"a":{"value":"dgo","transpositions":false}}}`:                              nil,
	`{"fuzzy":{"a":{"value":"x","fuzziness":2,"rewrite":"constant_score_boolean"}}}`:      {0, 2},
	`{"geo_distance":{"nowhere":"1,2","distance":"1km","ignore_unmapped":true}}`:          nil,
	`{"geo_bounding_box":{"nowhere":{"wkt":"BBOX(1,2,4,3)"},"ignore_unmapped":true}}`:     nil,
	`{"nested":{"path":"nowhere","query":{"match_all":{}},"ignore_unmapped":true}}`:       nil,
}

func TestTermLevelMatches(t *testing.T) {
	for text, want := range termMatches {
		if _, got, err := runJSONOnFables(t, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s matches %v, %v; want %v", text, got, err, want)
		}
	}
	for _, q := range []query.Query{
		query.Term{Field: "year", Value: uint16(1668)},
		query.Terms{Field: "year", Values: []any{float32(1668)}},
		query.Range{Field: "day", GTE: time.Date(2020, 5, 1, 23, 0, 0, 0, time.UTC)},
	} {
		if _, got, err := runOnFables(t, q); err != nil || !slices.Equal(got, []int{1}) {
			t.Errorf("%v matches %v, %v", q, got, err)
		}
	}
}

func TestTermLevelRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{"term":{"year":"x"}}`:                                  `field "year" (short): value "x": is not a number`,
		`{"term":{"a":[1]}}`:                                     "[term.a] must be a single value",
		`{"term":{"a":{"value":1,"slop":1}}}`:                    "[term.a.slop] is unknown",
		`{"terms":{"a":{"index":"i","id":"1","path":"p"}}}`:      "terms lookup",
		`{"terms":{"a":[` + strings.Repeat("1,", 65536) + `1]}}`: "index.max_terms_count",
		`{"range":{"year":{"gt":3e9}}}`:                          "out of range",
		`{"range":{"day":{"gt":"now-1x"}}}`:                      "date math",
		`{"range":{"day":{"time_zone":"Mars"}}}`:                 "not a time zone",
		`{"prefix":{"year":"1"}}`:                                "need a keyword or text field",
		`{"prefix":{"a":{"value":"q","rewrite":"best"}}}`:        "rewrite [best]",
		`{"regexp":{"a":"` + strings.Repeat("a", 1001) + `"}}`:   "index.max_regex_length",
		`{"regexp":{"a":{"value":"a","flags":"SOME"}}}`:          "flag [SOME]",
		`{"fuzzy":{"a":{"value":"a","fuzziness":"AUTO:3"}}}`:     "fuzziness",
		`{"geo_distance":{"a":"1,2","distance":"1km"}}`:          "geo_point",
		`{"geo_distance":{"a":"1,2","distance":"far"}}`:          "not a distance",
		`{"geo_bounding_box":{"a":{"top":1}}}`:                   "top, bottom, left and right",
		`{"nested":{"path":"a","query":{"match_all":{}}}}`:       "no nested object",
	} {
		_, _, err := runJSONOnFables(t, text)
		checkRefusal(t, text, err, want)
	}
	for want, q := range map[string]query.Query{
		"two bounds":        query.Range{Field: "year", GT: 1, GTE: 1},
		"expected a string": query.Term{Field: "a"},
		"score_mode":        query.Nested{ScoreMode: "mean"},
	} {
		_, _, err := runOnFables(t, q)
		checkRefusal(t, q, err, want)
	}
}

func FuzzTermLevelQueries(f *testing.F) {
	for text := range termMatches {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _, err := runJSONOnFables(t, text)
		if _, isRefusal := errors.AsType[*query.Error](err); err != nil && !isRefusal {
			t.Errorf("%s: %v", text, err)
		}
	})
}

func ExampleFuzzy() {
	printBooks(query.Fuzzy{Field: "title", Value: "braed"})
	// Output: bread
}
