package documents_test

import (
	"fmt"
	"math/rand/v2"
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

// BenchmarkWorkQueue takes messages from four queues: a search, then two conditional writes that refresh.
func BenchmarkWorkQueue(b *testing.B) {
	const queues, messages = 4, 200_000
	message := func(n int, more string) string {
		return fmt.Sprintf(`{"queue":"queue-%d/topic-%d","priority":%d,"body":"send the receipt of order %d"%s}`, n%queues, n/queues%16, n, n, more)
	}
	c := client{servertest.Start(b, server.Options{Data: b.TempDir()}), b}
	c.want(200, "PUT /a", `{"mappings":{"properties":{"queue":{"type":"keyword"},"priority":{"type":"long"},"status":{"type":"keyword"},"body":{"type":"text"}}}}`)
	var body strings.Builder
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(max(messages, 2*b.N)) {
		body.WriteString(lines(fmt.Sprintf(`{"index":{"_id":%d}}`, n), message(n, "")))
	}
	c.Must("POST", "/a/_bulk?refresh", body.String())
	free := make(chan int, queues)
	for queue := range queues {
		free <- queue
	}
	fromClients(b, queues, func(int) servertest.Response {
		queue := <-free
		defer func() { free <- queue }()
		r := c.Do("POST", "/a/_search", fmt.Sprintf(`{"size":1,"seq_no_primary_term":true,"track_total_hits":false,"sort":[{"priority":"desc"}],`+
			`"query":{"bool":{"filter":{"prefix":{"queue":"queue-%d/"}},"must_not":{"exists":{"field":"status"}}}}}`, queue))
		r.Body = r.Get("hits.hits.0")
		n, _ := strconv.Atoi(r.Get("_source.priority"))
		for _, status := range []string{"claimed", "done"} {
			path := fmt.Sprintf("/a/_doc/%d?if_seq_no=%s&if_primary_term=1&refresh=true", n, r.Get("_seq_no"))
			r = c.Do("PUT", path, message(n, `,"status":"`+status+`"`))
		}
		return r
	})
}
