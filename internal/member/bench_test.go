package member_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/server"
)

// BenchmarkReplicatedWrites sends bulks through all of three nodes, to three shards with one replica.
func BenchmarkReplicatedWrites(b *testing.B) {
	c := clustertest.Start(b, server.Options{})
	c.Nodes["a"].Must("PUT", "/x", `{"settings":{"number_of_shards":3,"number_of_replicas":1,"refresh_interval":-1},
		"mappings":{"properties":{"n":{"type":"long"},"text":{"type":"text"}}}}`)
	c.Await("a", "3", "green")
	for _, documents := range []int{1, 2000} {
		var body strings.Builder
		for n := range documents {
			fmt.Fprintf(&body, "{\"index\":{}}\n{\"n\":%d,\"text\":\"%s\"}\n", n, strings.Repeat(fmt.Sprint("word", n%97, " and ", n, " "), 10))
		}
		b.Run(fmt.Sprint("documents=", documents), func(b *testing.B) {
			var clients atomic.Int64
			b.SetBytes(int64(body.Len()))
			b.SetParallelism(3)
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for n := c.Nodes[string(rune('a'+clients.Add(1)%3))]; pb.Next(); {
					if r := n.Do("POST", "/x/_bulk?filter_path=errors", body.String()); r.Get("errors") != "false" {
						b.Errorf("%d %s", r.Status, r.Body)
					}
				}
			})
		})
	}
}
