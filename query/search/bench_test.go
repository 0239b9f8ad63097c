package search_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/search"
)

// benchDocs is the size of the corpus, which BENCH_DOCS overrides.
func benchDocs() int {
	if docs, err := strconv.Atoi(os.Getenv("BENCH_DOCS")); err == nil {
		return docs
	}
	return 200_000
}

// benchIndex returns an index of one segment, of ten, or of one whose first nine tenths are deleted.
func benchIndex(b *testing.B, layout string) *search.Index {
	return indexOf("bench", searchtest.Once(layout, func() *searchtest.Index {
		docs := benchDocs()
		options := map[string]searchtest.Options{
			"ten":   {Segments: 10, Deleted: func(doc int) bool { return doc%10 == 0 }},
			"queue": {Deleted: func(doc int) bool { return doc < docs*9/10 }},
		}
		fields := []string{"title", "color", "user", "tags", "big", "count", "sizes", "huge", "price", "time", "place"}
		return searchtest.Build(b, searchtest.Synthetic{Docs: docs, Fields: fields}.Corpus(), options[layout])
	}))
}

func bench(b *testing.B, index func(*testing.B) *search.Index, cases [][2]string) {
	for _, c := range cases {
		b.Run(c[0], func(b *testing.B) {
			ix, r := index(b), parse(b, "{"+c[1]+"}")
			run(b, ix, r) // which verifies the blocks that it touches
			b.ReportAllocs()
			for b.Loop() {
				run(b, ix, r)
			}
		})
	}
}

func layout(name string) func(*testing.B) *search.Index {
	return func(b *testing.B) *search.Index { return benchIndex(b, name) }
}

const (
	bare   = `"stored_fields":"_none_",`
	common = `"query":{"term":{"title":"the"}},`
)

var rare = fmt.Sprintf(`"query":{"term":{"title":%q}},`, searchtest.Word(300))

func BenchmarkRank(b *testing.B) {
	bench(b, layout("one"), [][2]string{
		{"overhead", bare + `"query":{"match_none":{}}`},
		{"top10", bare + rare + `"track_total_hits":false`},
		{"top100", bare + rare + `"track_total_hits":false,"size":100`},
		{"count", bare + rare + `"track_total_hits":true,"size":0`},
	})
}

func BenchmarkCount(b *testing.B) {
	ix, q := benchIndex(b, "one"), parse(b, "{"+rare+`"size":0}`).Query
	b.ReportAllocs()
	for b.Loop() {
		if _, err := ix.Count(context.Background(), q); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSort(b *testing.B) {
	cases := [][2]string{
		{"time", `"sort":"time"`},
		{"time-desc", `"sort":{"time":"desc"}`},
		{"time-after", `"sort":["time","user"],"search_after":[1638000000000,""]`},
		{"time-common", common + `"sort":{"time":"desc"}`},
		{"time-rare", rare + `"sort":{"time":"desc"}`},
		{"time-1000", `"sort":{"time":"desc"},"size":1000`},
		{"double", `"sort":{"price":"desc"}`},
		{"double-common", common + `"sort":"price"`},
		{"double-after", `"sort":"price","search_after":[250]`},
		{"ties", `"sort":"count"`},
		{"ties-then-time", `"sort":["count",{"time":"desc"}]`},
		{"ties-then-price", `"sort":["color","price"]`},
		{"sparse", `"sort":"big"`},
		{"missing-first", `"sort":{"big":{"missing":"_first"}}`},
		{"unsigned", `"sort":{"huge":"desc"}`},
		{"several", `"sort":{"sizes":"desc"}`},
		{"average", `"sort":{"sizes":{"mode":"avg"}}`},
		{"keyword", `"sort":"user"`},
		{"keyword-common", common + `"sort":{"user":"desc"}`},
		{"keyword-ties", `"sort":"color"`},
		{"keyword-several", `"sort":"tags"`},
		{"id", `"sort":"_id"`},
		{"doc", common + `"sort":"_doc"`},
		{"score-then-time", common + `"sort":["_score","time"]`},
		{"distance", `"sort":{"_geo_distance":{"place":"48.8,2.3"}}`},
		{"script", common + `"sort":{"_script":{"type":"number","script":"doc['count'].value * doc['price'].value"}}`},
	}
	for i := range cases {
		cases[i][1] = bare + `"track_total_hits":false,` + cases[i][1]
	}
	for _, name := range []string{"one", "ten", "queue"} {
		b.Run(name, func(b *testing.B) { bench(b, layout(name), cases) })
	}
}

func BenchmarkResults(b *testing.B) {
	bench(b, layout("one"), [][2]string{
		{"min_score", bare + common + `"min_score":1`},
		{"post_filter", bare + common + `"post_filter":{"term":{"color":"blue"}}`},
		{"track_scores", bare + common + `"sort":"price","track_scores":true`},
		{"terminate_after", bare + common + `"terminate_after":1000`},
		{"rescore", bare + common + `"rescore":{"window_size":100,"query":{"rescore_query":{"match":{"title":"quick fox"}}}}`},
		{"collapse-many", bare + common + `"collapse":{"field":"user"}`},
		{"collapse-few", bare + common + `"collapse":{"field":"color"}`},
		{"collapse-inner", bare + common + `"collapse":{"field":"user","inner_hits":{"name":"all","stored_fields":"_none_"}}`},
	})
}

func BenchmarkFetch(b *testing.B) {
	nested := func(b *testing.B) *search.Index {
		return indexOf("nested", searchtest.Synthetic{Docs: 20_000, Nested: true}.Index(b))
	}
	bench(b, nested, [][2]string{
		{"source", rare + `"_source":true`},
		{"filter", rare + `"_source":{"includes":["title","comments"],"excludes":"*.text"}`},
		{"fields", rare + `"_source":false,"fields":["title","time","price","owner.*"]`},
		{"docvalue_fields", bare + rare + `"docvalue_fields":["user","time","price"]`},
		{"script_fields", bare + rare + `"script_fields":{"total":{"script":"doc['count'].value * doc['price'].value"}}`},
		{"explain", bare + rare + `"explain":true`},
		{"named", bare + rare + `"post_filter":{"exists":{"field":"color","_name":"colored"}}`},
		{"inner_hits", `"query":{"nested":{"path":"comments","query":{"term":{"comments.text":"fox"}},"inner_hits":{}}}`},
		{"nested-sort", bare + `"sort":{"comments.stars":{"order":"desc","nested":{"path":"comments"}}}`},
	})
}

func BenchmarkJSON(b *testing.B) {
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			parse(b, mix[3])
		}
	})
	b.Run("write", func(b *testing.B) {
		response := run(b, synthetic(b, 1), parse(b, `{"sort":"time"}`))
		for text := []byte(nil); b.Loop(); {
			text = response.AppendJSON(text[:0])
		}
	})
}
