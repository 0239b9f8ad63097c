package aggs_test

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/search"
)

const benchDocs = 300_000

// benchmarks has an aggregation of the synthetic corpus for each case.
var benchmarks = [][2]string{
	{"terms", `{"terms":{"field":"color"}}`},
	{"terms_many", `{"terms":{"field":"user"}}`},
	{"terms_multi", `{"terms":{"field":"tags"}}`},
	{"terms_numbers", `{"terms":{"field":"count"}}`},
	{"terms_wide", `{"terms":{"field":"big"}}`},
	{"terms_regexp", `{"terms":{"field":"user","include":".*7"}}`},
	{"terms_script", `{"terms":{"script":"doc['color'].value"}}`},
	{"terms_avg", `{"terms":{"field":"color"},"aggs":{"b":{"avg":{"field":"price"}}}}`},
	{"terms_terms", `{"terms":{"field":"color"},"aggs":{"b":{"terms":{"field":"tags"}}}}`},
	{"terms_multi_stats", `{"terms":{"field":"tags"},"aggs":{"b":{"stats":{"field":"count"}}}}`},
	{"terms_by_sum", `{"terms":{"field":"user","order":{"b":"desc"}},"aggs":{"b":{"sum":{"field":"count"}}}}`},
	{"terms_cardinality", `{"terms":{"field":"color"},"aggs":{"b":{"cardinality":{"field":"user"}}}}`},
	{"terms_top_hits", `{"terms":{"field":"color"},"aggs":{"b":{"top_hits":{"sort":"price"}}}}`},
	{"histogram", `{"histogram":{"field":"price","interval":10}}`},
	{"date_histogram", `{"date_histogram":{"field":"time","calendar_interval":"day"}}`},
	{"date_histogram_zone", `{"date_histogram":{"field":"time","calendar_interval":"month","time_zone":"Europe/Paris"}}`},
	{"date_histogram_sum", `{"date_histogram":{"field":"time","fixed_interval":"7d"},"aggs":{"b":{"sum":{"field":"count"}}}}`},
	{"range", `{"range":{"field":"count","ranges":[{"to":5},{"from":5,"to":50},{"from":50}]}}`},
	{"range_avg", `{"range":{"field":"count","ranges":[{"to":5},{"from":5,"to":50},{"from":50}]},"aggs":{"b":{"avg":{"field":"price"}}}}`},
	{"date_range", `{"date_range":{"field":"time","ranges":[{"to":"2020-06-01"},{"from":"2020-06-01"}]}}`},
	{"filter", `{"filter":{"term":{"color":"red"}},"aggs":{"b":{"sum":{"field":"count"}}}}`},
	{"filters", `{"filters":{"filters":[{"term":{"color":"red"}},{"term":{"color":"blue"}}],"other_bucket":true}}`},
	{"missing", `{"missing":{"field":"tags"}}`},
	{"global", `{"global":{},"aggs":{"b":{"sum":{"field":"count"}}}}`},
	{"composite", `{"composite":{"sources":[{"c":{"terms":{"field":"color"}}},{"t":{"date_histogram":{"field":"time","calendar_interval":"day"}}}]}}`},
	{"composite_many", `{"composite":{"size":100,"sources":[{"u":{"terms":{"field":"user"}}}],"after":{"u":"m"}}}`},
	{"top_hits", `{"top_hits":{"sort":"price"}}`},
	{"min", `{"min":{"field":"price"}}`},
	{"max", `{"max":{"field":"time"}}`},
	{"sum", `{"sum":{"field":"count"}}`},
	{"sum_script", `{"sum":{"script":"doc['count'].value * 2"}}`},
	{"avg", `{"avg":{"field":"price"}}`},
	{"value_count", `{"value_count":{"field":"tags"}}`},
	{"stats", `{"stats":{"field":"price"}}`},
	{"extended_stats", `{"extended_stats":{"field":"price"}}`},
	{"cardinality", `{"cardinality":{"field":"user"}}`},
	{"cardinality_wide", `{"cardinality":{"field":"time"}}`},
	{"percentiles", `{"percentiles":{"field":"price"}}`},
}

func benchmark(b *testing.B, index *searchtest.Index, cases [][2]string) {
	searcher := &search.Index{Name: "test", Config: index.Config, Shards: index.Shards}
	for _, q := range [][2]string{{"all", `{"match_all":{}}`}, {"some", `{"term":{"active":true}}`}} {
		for _, c := range cases {
			b.Run(q[0]+"/"+c[0], func(b *testing.B) {
				request, err := search.Parse([]byte(`{"size":0,"query":` + q[1] + `,"aggs":{"a":` + c[1] + `}}`))
				b.ReportAllocs()
				for err == nil && b.Loop() {
					_, err = searcher.Search(b.Context(), request)
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}

var benchCorpus = searchtest.Synthetic{Docs: benchDocs, Fields: []string{"color", "user", "tags", "count", "big", "price", "time", "active"}}

func BenchmarkOneSegment(b *testing.B) { benchmark(b, benchCorpus.Index(b), benchmarks) }

func BenchmarkTenSegmentsWithDeletes(b *testing.B) {
	benchmark(b, searchtest.Build(b, benchCorpus.Corpus(), searchtest.Options{Segments: 10, Deleted: func(doc int) bool { return doc%10 == 3 }}), benchmarks)
}

func BenchmarkNested(b *testing.B) {
	benchmark(b, searchtest.Synthetic{Docs: benchDocs / 10, Nested: true, Fields: []string{"color", "active", "comments"}}.Index(b), [][2]string{
		{"nested", `{"nested":{"path":"comments"},"aggs":{"b":{"avg":{"field":"comments.stars"}}}}`},
		{"reverse_nested", `{"nested":{"path":"comments"},"aggs":{"b":{"terms":{"field":"comments.stars"},"aggs":{"c":{"reverse_nested":{}}}}}}`},
	})
}
