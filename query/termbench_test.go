package query_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
)

// repeated returns a JSON array of n values, made from a format and the multiples of a step.
func repeated(n, step int, format string) string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprintf(format, i*step)
	}
	return "[" + strings.Join(values, ",") + "]"
}

// termCases has names and queries, by corpus.
var termCases = map[string][][2]string{
	"synthetic": {
		{"term", `{"term":{"color":"blue"}}`},
		{"term_number", `{"term":{"count":500}}`},
		{"terms", `{"terms":{"user":` + repeated(100, 71, `"user-%d"`) + `}}`},
		{"terms_number", `{"terms":{"count":` + repeated(100, 7, "%d") + `}}`},
		{"ids", `{"ids":{"values":` + repeated(10, 971, `"%d"`) + `}}`},
		{"range_narrow", `{"range":{"price":{"gte":100,"lt":101}}}`},
		{"range_wide", `{"range":{"price":{"gte":50}}}`},
		{"range_date", `{"range":{"time":{"gte":"2021-01-01||-1M/d","lt":"2021-02"}}}`},
		{"range_keyword", `{"range":{"user":{"gte":"user-2","lt":"user-4"}}}`},
		{"cidr", `{"term":{"address":"10.0.0.0/20"}}`},
		{"exists", `{"exists":{"field":"address"}}`},
		{"prefix", `{"prefix":{"user":"user-12"}}`},
		{"wildcard", `{"wildcard":{"user":"*12?4"}}`},
		{"regexp", `{"regexp":{"user":"user-[1-3]+0{2}"}}`},
		{"fuzzy", `{"fuzzy":{"user":"usre-1234"}}`},
		{"geo_distance", `{"geo_distance":{"place":"48,11","distance":"2000km"}}`},
		{"geo_bounding_box", `{"geo_bounding_box":{"place":{"top_left":"60,-10","bottom_right":"35,30"}}}`},
		{"nested", `{"nested":{"path":"comments","query":{"match":{"comments.text":"fox"}}}}`},
		{"nested_filter", `{"nested":{"path":"comments","score_mode":"none","query":{"range":{"comments.stars":{"gte":4}}}}}`},
	},
	"text": {
		{"prefix", `{"prefix":{"text":"inter"}}`},
		{"wildcard", `{"wildcard":{"text":"s*tion"}}`},
		{"wildcard_leading", `{"wildcard":{"text":"*olog*"}}`},
		{"regexp", `{"regexp":{"text":"[a-d].{2}(ing|ed)"}}`},
		{"fuzzy1", `{"fuzzy":{"text":"wrold"}}`},
		{"fuzzy2", `{"fuzzy":{"text":"govxrnmnt"}}`},
	},
	"places": {
		{"geo_distance_small", `{"geo_distance":{"location":"48.1,11.6","distance":"20km"}}`},
		{"geo_distance_large", `{"geo_distance":{"location":"48.1,11.6","distance":"1000km"}}`},
		{"geo_bounding_box", `{"geo_bounding_box":{"location":{"top_left":"49,10","bottom_right":"47,13"}}}`},
		{"range", `{"range":{"population":{"gte":100000}}}`},
	},
}

// BenchmarkTermLevelQueries lowers a query, and finds ten hits and a total up to 10,000, as a search does
// by default. All corpora but the synthetic one need shared data.
func BenchmarkTermLevelQueries(b *testing.B) {
	for _, corpus := range []string{"synthetic", "text", "places"} {
		b.Run(corpus, func(b *testing.B) {
			var index *searchtest.Index
			if corpus == "synthetic" {
				fields := strings.Fields("color user count price time address place comments")
				index = searchtest.Synthetic{Docs: 50000, Nested: true, Fields: fields}.Index(b)
			} else {
				index = searchtest.Whole(b, corpus)
			}
			for _, c := range termCases[corpus] {
				q, err := query.Parse([]byte(c[1]))
				if err != nil {
					b.Fatal(err)
				}
				b.Run(c[0], func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						env, shard := query.Env{Config: index.Config}, index.Shard()
						if hits, _ := shard.Rank(env.Lower(q).Weigh(shard, 1, true), plan.Ranking{Size: 10, CountTo: 10000}); len(hits) == 0 {
							b.Fatal("nothing matches")
						}
						shard.Close()
					}
				})
			}
		})
	}
}
