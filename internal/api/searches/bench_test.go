package searches_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/server/servertest"
)

func filled(b *testing.B, docs int) *servertest.Node {
	n := servertest.New(b)
	var lines strings.Builder
	for i := range docs {
		fmt.Fprintf(&lines, "{\"index\":{}}\n{\"n\":%d,\"text\":\"fox w%d\"}\n", i*7919%docs, i%100)
	}
	n.Must("POST", "/a/_bulk?refresh", lines.String())
	return n
}

// BenchmarkSearch includes its client.
func BenchmarkSearch(b *testing.B) {
	n := filled(b, 20_000)
	const summary = `{"size":0,"aggs":{"n":{"percentiles":{"field":"n"}}}}`
	for _, c := range [][3]string{
		{"info", "/", ""},
		{"top10", "/a/_search", `{"query":{"match":{"text":"w7"}}}`},
		{"cached", "/a/_search", summary},
		{"uncached", "/a/_search?request_cache=false", summary},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				n.Must("GET", c[1], c[2])
			}
		})
	}
}

func BenchmarkScroll(b *testing.B) {
	const size = 1000
	for _, docs := range []int{50_000, 400_000} {
		n := filled(b, docs)
		for _, sort := range []string{"_doc", "_score", "n"} {
			b.Run(fmt.Sprint(docs, "/", sort), func(b *testing.B) {
				for b.Loop() {
					id := n.Must("GET", fmt.Sprintf("/a/_search?scroll=1m&size=%d&sort=%s", size, sort), "").Get("_scroll_id")
					for range docs / size {
						n.Must("GET", "/_search/scroll/"+id, "")
					}
					n.Must("DELETE", "/_search/scroll/"+id, "")
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*docs), "ns/hit")
			})
		}
	}
}
