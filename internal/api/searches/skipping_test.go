package searches_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

const (
	skipAll  = "&pre_filter_shard_size=1"
	skipNone = "&pre_filter_shard_size=9999"
)

// dailyMappings differ in the ways that a search can notice. Most days have the first.
var dailyMappings = []string{
	`"at":{"type":"date"},"n":{"type":"long"},"tag":{"type":"keyword"}`,
	`"at":{"type":"date"},"n":{"type":"long"},"tag":{"type":"keyword"},"other":{"type":"ip"}`,
	`"at":{"type":"date_nanos"},"n":{"type":"long"},"tag":{"type":"keyword"}`,
	`"at":{"type":"date","format":"epoch_second||strict_date_optional_time"},"n":{"type":"double"},"tag":{"type":"keyword"}`,
	`"at":{"type":"date","index":false},"n":{"type":"keyword"},"tag":{"type":"text"}`,
	`"n":{"type":"long"}`,
	`"at":{"type":"alias","path":"when"},"when":{"type":"date"},"n":{"type":"long"},"tag":{"type":"keyword"}`,
}

// days is indices a-DAY of the first mapping, and b-DAY of any. Their dates lie a week or more before now, and in the middle of
// an hour, so that no bound passes one while a test runs.
type days struct {
	nodes   []*servertest.Node
	first   time.Time
	written int
	skipped int
}

const dayCount = 7

func newDays(ready func(), nodes ...*servertest.Node) *days {
	d := &days{nodes: nodes, first: time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -2*dayCount)}
	for day := range dayCount {
		for series, properties := range map[string]string{"a": dailyMappings[0], "b": dailyMappings[day]} {
			nodes[0].Must("PUT", fmt.Sprint("/", series, "-", day), fmt.Sprintf(`{"mappings":{"dynamic":false,"properties":{%s}},
				"settings":{"number_of_shards":%d,"number_of_replicas":0,"refresh_interval":-1},"aliases":{"low-%s":{"filter":{"range":{"n":{"lt":%d}}}}}}`,
				properties, 1+day%4/3, series, 30+day/5))
		}
	}
	ready()
	for day := range dayCount {
		for hour := 0; hour < 24; hour += 11 {
			d.write("a", day, 24*day+hour)
			d.write("b", day, 24*day+hour)
		}
	}
	nodes[0].Must("POST", "/_refresh", "")
	return d
}

func (d *days) hour(n int) time.Time { return d.first.Add(time.Duration(n) * time.Hour) }

func (d *days) write(series string, day, hour int) {
	field := "at"
	if d.written++; series == "b" && strings.Contains(dailyMappings[day], "when") {
		field = "when"
	}
	d.nodes[0].Must("PUT", fmt.Sprint("/", series, "-", day, "/_doc/", d.written),
		fmt.Sprintf(`{%q:%q,"n":%d,"tag":"tag%d"}`, field, d.hour(hour).Add(30*time.Minute).Format(time.RFC3339), d.written, day))
}

func (d *days) drawRange(t *rapid.T) string {
	from := rapid.IntRange(-30, 24*dayCount+30).Draw(t, "from")
	ends := [2]time.Time{d.hour(from), d.hour(from + rapid.IntRange(-1, 50).Draw(t, "hours"))}
	style := rapid.SampledFrom([]string{"exact", "edge", "rounded", "now", "format"}).Draw(t, "style")
	var members []string
	for i, keys := range [][]string{{"gte", "gt", ""}, {"lt", "lte", ""}} {
		text := map[string]string{
			"exact": ends[i].Format("2006-01-02T15:04"), "edge": ends[i].Add(30 * time.Minute).Format(time.RFC3339), "rounded": ends[i].Format(time.DateOnly) + "||+1h/d",
			"now": fmt.Sprintf("now/h-%dh", time.Since(ends[i])/time.Hour), "format": ends[i].Format("02.01.2006"),
		}[style]
		if key := rapid.SampledFrom(keys).Draw(t, "bound"); key != "" {
			members = append(members, fmt.Sprintf("%q:%q", key, text))
		}
	}
	if members = append(members, `"time_zone":"`+rapid.SampledFrom([]string{"Z", "+12:00", "America/Chicago"}).Draw(t, "zone")+`"`); style == "format" {
		members = append(members, `"format":"dd.MM.yyyy"`)
	}
	return `{"range":{"at":{` + strings.Join(members, ",") + `}}}`
}

func (d *days) drawBody(t *rapid.T) string {
	query := rapid.SampledFrom([]string{
		`RANGE`, `RANGE`, `{"bool":{"filter":[RANGE,RANGE]}}`, `{"bool":{"must":{"match":{"tag":"tag1 tag2"}},"filter":RANGE}}`,
		`{"bool":{"should":[RANGE,{"term":{"tag":"tag0"}}]}}`, `{"bool":{"must_not":RANGE}}`, `{"constant_score":{"filter":RANGE,"boost":2}}`,
		`{"bool":{"filter":RANGE,"must_not":{"term":{"other":"no address"}}}}`, `{"bool":{"filter":[RANGE,{"query_string":{"query":"tag*"}}]}}`,
	}).Draw(t, "query")
	for strings.Contains(query, "RANGE") {
		query = strings.Replace(query, "RANGE", d.drawRange(t), 1)
	}
	return `{"query":` + query + `,` + rapid.SampledFrom([]string{
		`"size":3,"fields":["*"]`, `"sort":{"at":"desc"}`, `"sort":{"at":{"unmapped_type":"date"}},"size":30`, `"sort":"tag"`, `"terminate_after":1`,
		`"size":0,"aggs":{"a":{"date_histogram":{"field":"at","calendar_interval":"day"},"aggs":{"n":{"cardinality":{"field":"n"}}}}}`,
		`"aggs":{"a":{"max":{"field":"at"}}}`, `"aggs":{"a":{"terms":{"field":"n","size":200}}}`, `"aggs":{"a":{"sum":{"field":"n"}}}`,
		`"aggs":{"a":{"global":{}}}`, `"aggs":{"a":{"filter":{"match_all":{}},"aggs":{"b":{"terms":{"field":"tag","min_doc_count":0}}}}}`,
		`"suggest":{"s":{"text":"tag9","term":{"field":"tag"}}}`,
	}).Draw(t, "rest") + "}"
}

var tookAndSkipped = regexp.MustCompile(`"(took|skipped)":\d+`)

func (d *days) check(t *rapid.T) {
	if rapid.IntRange(0, 9).Draw(t, "writes") == 0 { // a late document, which shows at once or with a later one
		series, day := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "series"), rapid.IntRange(0, dayCount-1).Draw(t, "day")
		if d.write(series, day, 24*day+rapid.IntRange(-30, 54).Draw(t, "hour")); rapid.Bool().Draw(t, "refresh") {
			d.nodes[0].Must("POST", "/_refresh", "")
		}
	}
	n, body := rapid.SampledFrom(d.nodes).Draw(t, "node"), d.drawBody(t)
	path := "/" + rapid.SampledFrom([]string{"a-*", "b-*", "low-a", "low-b", "*", "a-*,b-1,b-2"}).Draw(t, "indices") + "/_search?" +
		rapid.SampledFrom([]string{"", "allow_partial_search_results", "routing=1", "preference=me", "search_type=dfs_query_then_fetch"}).Draw(t, "params")
	hour := time.Now().Hour()
	got, want := n.Do("GET", path+skipAll, body), n.Do("GET", path+skipNone, body)
	if tookAndSkipped.ReplaceAllString(got.Body, "") != tookAndSkipped.ReplaceAllString(want.Body, "") && time.Now().Hour() == hour {
		t.Fatalf("%s %s:\n%s\n%s", path, body, got.Body, want.Body)
	}
	if got.Status == 200 && got.Get("_shards.skipped") != "0" {
		d.skipped++
	}
}

func (d *days) test(t *testing.T) {
	day := func(day int) string {
		return fmt.Sprintf(`{"query":{"range":{"at":{"gte":%q,"lt":%q}}}}`, d.hour(24*day).Format(time.RFC3339), d.hour(24*day+24).Format(time.RFC3339))
	}
	for _, one := range d.nodes {
		n := node{one, t}
		n.want("GET /a-*/_search?"+skipAll, day(1), "hits.total.value", "3", "_shards", `{"total":8,"successful":8,"skipped":7,"failed":0}`)
		n.want("GET /a-*/_search?"+skipAll, day(-5), "hits.total.value", "0", "_shards.skipped", "7")
		n.want("GET /a-*,b-0,b-1/_search?"+skipAll, day(4), "_shards.skipped", "9")
		n.want("GET /a-*/_search", day(1), "_shards.skipped", "0")
	}
	for late := range 3 { // which each node has to hear of
		d.write("a", late+1, -24*5)
		d.nodes[0].Must("POST", "/_refresh", "")
		for _, n := range d.nodes {
			node{n, t}.want("GET /a-*/_search?"+skipAll, day(-5), "hits.total.value", fmt.Sprint(late+1))
		}
	}
	node{d.nodes[0], t}.want("PUT /a-6/_block/read", "")
	node{d.nodes[0], t}.want("GET /a-*/_search?"+skipAll, day(1), "", "403")
	node{d.nodes[0], t}.want("PUT /a-6/_settings", `{"blocks.read":false}`)
	for round := 0; d.skipped == 0 && !t.Failed(); round++ { // as a few draws may all miss
		if rapid.Check(t, d.check); round == 30 {
			t.Error("no search has skipped a shard")
		}
	}
}

func TestSkippingChangesNoResult(t *testing.T) {
	t.Parallel()
	newDays(func() {}, servertest.New(t)).test(t)
}

// startSteady returns a cluster whose shards stay where they are, as a copy that has moved may answer otherwise.
func startSteady(t testing.TB) *clustertest.Cluster {
	c := clustertest.Start(t, server.Options{})
	c.Nodes["a"].Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.routing.rebalance.enable":"none"}}`)
	return c
}

func TestSkippingChangesNoResultInACluster(t *testing.T) {
	t.Parallel()
	c := startSteady(t)
	d := newDays(func() { c.Await("a", "3", "green") }, c.Nodes["a"], c.Nodes["b"], c.Nodes["c"])
	if d.test(t); os.Getenv("TEST_FULL") == "" {
		return
	}
	c.Stop("c") // whose shards are missing, whatever their dates were
	c.Await("a", "2", "")
	d.nodes = d.nodes[:1]
	node{d.nodes[0], t}.want("GET /*/_search?"+skipAll, `{"query":{"range":{"at":{"gte":"now"}}}}`, "", "503")
}
