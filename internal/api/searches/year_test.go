package searches_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

const yearDays, dailyDocs = 365, 1000

func dayOfYear(day int) time.Time { return time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC) }
func indexOfDay(day int) string   { return dayOfYear(day).Format("logs-2006.01.02") }

// BenchmarkYear reports what a search for some days costs in a year of daily indices, as a ratio to the same search of only
// the indices of those days. The two take turns, the days move through the year, and each has its median time with its client.
func BenchmarkYear(b *testing.B) {
	b.Run("lone", func(b *testing.B) { benchmarkYear(b, servertest.New(b), func() {}) })
	b.Run("three", func(b *testing.B) {
		c := clustertest.Start(b, server.Options{})
		benchmarkYear(b, c.Nodes["a"], func() { c.Await("a", "3", "green") })
	})
}

func benchmarkYear(b *testing.B, n *servertest.Node, ready func()) {
	n.Must("PUT", "/_index_template/logs", `{"index_patterns":"logs-*","template":{"settings":{"number_of_replicas":1,"translog.durability":"async"},
		"mappings":{"properties":{"@timestamp":{"type":"date"},"host":{"type":"keyword"},"message":{"type":"text"}}}}}`)
	for day := range yearDays {
		n.Must("PUT", "/"+indexOfDay(day)+"?wait_for_active_shards=0", "")
	}
	ready()
	for day := range yearDays {
		var lines strings.Builder
		for i := range dailyDocs {
			at := dayOfYear(day).Add(time.Duration(i) * 24 * time.Hour / dailyDocs)
			fmt.Fprintf(&lines, `{"index":{}}`+"\n"+`{"@timestamp":%d,"host":"web-%d","message":"GET /page/%d 200"}`+"\n", at.UnixMilli(), i%20, i%97)
		}
		if r := n.Do("POST", "/"+indexOfDay(day)+"/_bulk?refresh&filter_path=errors,error,items.*.error", lines.String()); r.Get("errors") != "false" {
			b.Fatalf("day %d: %.500s", day, r.Body)
		}
	}
	n.Must("POST", "/_flush", "")
	for _, days := range []int{1, 7} {
		for _, c := range [][2]string{
			{"top10", `"sort":{"@timestamp":"desc"}`},
			{"histogram", `"size":0,"aggs":{"t":{"date_histogram":{"field":"@timestamp","fixed_interval":"` + fmt.Sprint(days) + `h"}}}`},
		} {
			b.Run(fmt.Sprint(days, "d/", c[0]), func(b *testing.B) { compareWithYear(b, n, days, c[1]) })
		}
	}
}

func compareWithYear(b *testing.B, n *servertest.Node, days int, rest string) {
	var times [2][]time.Duration
	for turn := 0; b.Loop(); turn++ {
		first, names := turn*37%(yearDays-days), make([]string, days)
		for i := range names {
			names[i] = indexOfDay(first + i)
		}
		body := fmt.Sprintf(`{"query":{"bool":{"filter":{"range":{"@timestamp":{"gte":%q,"lt":%q}}}}},%s}`,
			dayOfYear(first).Format(time.RFC3339), dayOfYear(first+days).Format(time.RFC3339), rest)
		for i := range 2 {
			which := (turn + i) % 2
			start := time.Now()
			r := n.Must("GET", "/"+[]string{strings.Join(names, ","), "logs-*"}[which]+"/_search?request_cache=false", body)
			if times[which] = append(times[which], time.Since(start)); !strings.Contains(r.Body, fmt.Sprintf(`"value":%d,`, days*dailyDocs)) {
				b.Fatalf("day %d: %.500s", first, r.Body)
			}
		}
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2]) / float64(time.Microsecond)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "µs/in-range")
	b.ReportMetric(median(times[1]), "µs/year")
	b.ReportMetric(median(times[1])/median(times[0]), "ratio")
}
