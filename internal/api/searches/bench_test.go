package searches_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func filled(n *servertest.Node, docs int) *servertest.Node {
	var lines strings.Builder
	for i := range docs {
		fmt.Fprintf(&lines, "{\"index\":{}}\n{\"n\":%d,\"text\":\"fox w%d\"}\n", i*7919%docs, i%100)
	}
	n.Must("POST", "/a/_bulk?refresh", lines.String())
	return n
}

// BenchmarkSearch includes its client.
func BenchmarkSearch(b *testing.B) {
	n := filled(servertest.New(b), 20_000)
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

// BenchmarkCluster searches three shards, which have a replica each if they can.
func BenchmarkCluster(b *testing.B) {
	cluster := clustertest.Start(b, server.Options{})
	for name, n := range map[string]*servertest.Node{"lone": servertest.New(b), "three": cluster.Nodes["a"]} {
		n.Must("PUT", "/a", `{"settings":{"number_of_shards":3,"number_of_replicas":1}}`)
		cluster.Await("a", "3", "green")
		filled(n, 20_000)
		for _, c := range [][2]string{
			{"top10", `{"query":{"match":{"text":"w7"}}}`},
			{"top100", `{"query":{"match":{"text":"w7"}},"size":100}`},
			{"histogram", `{"size":0,"aggs":{"n":{"histogram":{"field":"n","interval":200}}}}`},
		} {
			b.Run(name+"/"+c[0], func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					n.Must("GET", "/a/_search?request_cache=false", c[1])
				}
			})
		}
	}
}

func BenchmarkScroll(b *testing.B) {
	const size = 1000
	for _, docs := range []int{50_000, 400_000} {
		n := filled(servertest.New(b), docs)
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
