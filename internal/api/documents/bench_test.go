package documents_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func logLine(n int) string {
	return fmt.Sprintf(`{"at":%d,"status":%d,"host":"web-%d","message":"GET /images/%d.png took %d ms for the client at 10.0.%d.%d"}`,
		1_700_000_000_000+n, 200+n%7, n%50, n%9973, n%311, n%256, n%251)
}

// onDisk starts a node with an empty index for log lines.
func onDisk(b *testing.B) client {
	c := client{servertest.Start(b, server.Options{Data: b.TempDir()}), b}
	c.want(200, "PUT /a", `{"mappings":{"properties":{"at":{"type":"date"},"status":{"type":"short"},"host":{"type":"keyword"},"message":{"type":"text"}}}}`)
	b.ReportAllocs()
	return c
}

// fromClients sends b.N requests from some clients at once. Their work is part of what is measured.
func fromClients(b *testing.B, clients int, send func(n int) servertest.Response) {
	var all sync.WaitGroup
	var sent atomic.Int64
	b.ResetTimer()
	for range clients {
		all.Go(func() {
			for n := int(sent.Add(1)); n <= b.N && !b.Failed(); n = int(sent.Add(1)) {
				if r := send(n); r.Status/100 != 2 || strings.Contains(r.Body, `"errors":true`) {
					b.Errorf("%d %.300s", r.Status, r.Body)
				}
			}
		})
	}
	all.Wait()
}

func bulkOf(docs int, action func(n int) string) string {
	var body strings.Builder
	for n := range docs {
		body.WriteString(lines(action(n), logLine(n)))
	}
	return body.String()
}

func BenchmarkDurableWrite(b *testing.B) {
	c := onDisk(b)
	fromClients(b, 8, func(n int) servertest.Response { return c.Do("PUT", "/a/_doc/"+strconv.Itoa(n), logLine(n)) })
}

func BenchmarkGet(b *testing.B) {
	const docs = 10_000
	c := onDisk(b)
	c.Must("POST", "/a/_bulk?refresh", bulkOf(docs, func(n int) string { return fmt.Sprintf(`{"index":{"_id":%d}}`, n) }))
	fromClients(b, 8, func(n int) servertest.Response { return c.Do("GET", "/a/_doc/"+strconv.Itoa(n*7919%docs), "") })
}

func BenchmarkBulk(b *testing.B) {
	const docs = 5000
	c, body := onDisk(b), bulkOf(docs, func(int) string { return `{"index":{"_index":"a"}}` })
	fromClients(b, 2, func(int) servertest.Response { return c.Do("POST", "/_bulk", body) })
	b.ReportMetric(float64(b.N*docs)/b.Elapsed().Seconds(), "docs/s")
}
