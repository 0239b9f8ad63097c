package searches_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

type node struct {
	*servertest.Node
	t *testing.T
}

// start returns a node with the index "a": three shards of 60 documents with a number n, of which every third is red.
// The alias "reds" has those.
func start(t *testing.T, limits server.Limits) node {
	t.Parallel()
	n := node{servertest.Start(t, server.Options{Limits: limits}), t}
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":3,"refresh_interval":-1},"aliases":{"reds":{"filter":{"term":{"color":"red"}}}},
		"mappings":{"properties":{"n":{"type":"long"},"color":{"type":"keyword"},"text":{"type":"text"},"at":{"type":"date"}}}}`)
	n.fill("a", 0, 60)
	return n
}

func (n node) fill(index string, from, to int) {
	var lines strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&lines, "{\"index\":{\"_id\":\"%d\"}}\n{\"n\":%d,\"color\":%q,\"text\":\"quick fox\"}\n", i, i, []string{"red", "green", "blue"}[i%3])
	}
	n.want("POST /"+index+"/_bulk?refresh=true", lines.String(), "errors", "false")
}

// want sends a request, such as "GET /a/_search", and checks pairs of a path and its value. The path "" is the status.
func (n node) want(request, body string, pairs ...string) servertest.Response {
	n.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	response := n.Do(method, path, body)
	if !slices.Contains(pairs[:min(len(pairs), 1)], "") {
		pairs = append([]string{"", "200"}, pairs...)
	}
	for pair := range slices.Chunk(pairs, 2) {
		got := fmt.Sprint(response.Status)
		if pair[0] != "" {
			got = response.Get(pair[0])
		}
		if part, loose := strings.CutPrefix(pair[1], "~"); got != pair[1] && (!loose || !strings.Contains(got, part)) {
			n.t.Errorf("%s %.200s: [%s] is %q, want %q, in %.900s", request, body, pair[0], got, pair[1], response.Body)
		}
	}
	return response
}

// page returns the hits' ids as numbers, and the last one's sort values.
func (n node) page(response servertest.Response) (ids []int, after string) {
	var hits []struct {
		ID   int `json:"_id,string"`
		Sort json.RawMessage
	}
	if err := json.Unmarshal([]byte(response.Get("hits.hits")), &hits); err != nil {
		n.t.Error(err, response.Body)
	}
	for _, hit := range hits {
		ids, after = append(ids, hit.ID), string(hit.Sort)
	}
	return ids, after
}

// drain returns all ids of a scroll, from its first response on.
func (n node) drain(response servertest.Response) (all []int) {
	for {
		ids, _ := n.page(response)
		if all = append(all, ids...); len(ids) == 0 {
			return all
		}
		response = n.want("POST /_search/scroll", `{"scroll":"1m","scroll_id":"`+response.Get("_scroll_id")+`"}`)
	}
}

func (n node) wantAll(ids []int, count int) {
	n.t.Helper()
	if slices.Sort(ids); len(ids) != count || len(slices.Compact(slices.Clone(ids))) != count || ids[count-1] != count-1 {
		n.t.Errorf("want each of %d once, got %v", count, ids)
	}
}

func TestAliasesBoundAllThatASearchReturns(t *testing.T) {
	n := start(t, server.Limits{})
	n.fill("b", 0, 6)
	n.Must("PUT", "/a/_alias/blues", `{"filter":{"term":{"color":"blue"}}}`)
	n.Must("PUT", "/a/_alias/routed", `{"routing":"x"}`)
	for path, count := range map[string]string{"reds": "20", "reds,blues": "40", "reds,a": "60", "reds,b": "26", "re*": "20"} {
		n.want("GET /"+path+"/_count", "", "count", count)
		n.want("GET /"+path+"/_search", `{"size":0,"query":{"match_none":{}},"aggs":{"g":{"global":{}}}}`, "aggregations.g.doc_count", count)
		n.want("GET /"+path+"/_search?scroll=1m", "", "hits.total.value", count)
	}
	n.want("GET /reds/_search", `{"size":1,"sort":"n","collapse":{"field":"n","inner_hits":{"name":"i"}}}`, "hits.hits.0.inner_hits.i.hits.total.value", "1")
	n.want("GET /reds/_explain/3?q=text:fox", "", "matched", "true")
	n.want("GET /reds/_explain/4?q=text:fox", "", "matched", "false")
	n.want("GET /reds/_explain/99?q=text:fox", "", "", "404", "matched", "false")
	n.want("GET /routed/_search", "", "_shards.total", "1")
	n.want("GET /routed/_search?routing=y", "", "_shards.total", "0", "hits.total.value", "0")
	point := n.want("POST /reds/_pit?keep_alive=1m", "").Get("id")
	n.want("GET /_search", `{"pit":{"id":"`+point+`"}}`, "hits.total.value", "20", "pit_id", point)
}

func TestParametersOverrideTheBody(t *testing.T) {
	n := start(t, server.Limits{})
	n.want("GET /a/_search?q=red&df=color&sort=n:desc&from=1&size=1&_source_excludes=text&docvalue_fields=n&version&rest_total_hits_as_int", `{"size":5}`,
		"hits.total", "20", "hits.hits.0._source", `{"n":54,"color":"red"}`, "hits.hits.0.fields.n", "[54]", "hits.hits.0._version", "1", "hits.hits.1", "")
	n.want("GET /a/_search?size=0&suggest_field=text&suggest_text=quack&typed_keys", "", "suggest.term#text.0.options.0.text", "quick")
	n.want("GET /a/_search?size=0&typed_keys&rest_total_hits_as_int", `{"aggs":{"t":{"top_hits":{}}}}`, "aggregations.top_hits#t.hits.total", "60")
	n.want("GET /a/_search?size=1", `{"indices_boost":[{"reds":2.5},{"a":7}]}`, "hits.max_score", "2.5")
	n.want("GET /a/_search?q=color:red+text:fox&explain&search_type=dfs_query_then_fetch", "", "hits.hits.0._explanation", `~"value":60.0,"description":"N, total`)
	n.want("GET /a/_count?terminate_after=2", "", "count", "6", "terminated_early", "true")
	n.want("GET /a/_validate/query?explain&q=x&df=n", "", "valid", "false", "explanations.0.index", "a")
	n.want("GET /a/_validate/query?explain&q=text:fox", "", "valid", "true", "explanations.0.explanation", "text:fox")
}

func TestWrongRequestsAreRefusedByName(t *testing.T) {
	n := start(t, server.Limits{})
	n.want("GET /a/_search?sort=nowhere", "", "", "400", "error.type", "search_phase_execution_exception",
		"error.root_cause.0.type", "query_shard_exception", "error.failed_shards.0.index", "a")
	for _, c := range [][3]string{
		{"GET /a/_search?size=-1", "", "[size]"},
		{"GET /a/_search?sort=n:up", "", "asc or desc"},
		{"GET /a/_search?preference=_shards:x", "", "shard [x]"},
		{"GET /a/_search?preference=_nearest", "", "_nearest"},
		{"GET /a/_search?search_type=scan", "", "[scan]"},
		{"GET /a/_search", `{"profile":true}`, "[profile]"},
		{"GET /a/_search", `{"slice":{"id":0,"max":2}}`, "[slice]"},
		{"GET /a/_search?scroll=1m", `{"slice":{"id":2,"max":2}}`, "[slice]"},
		{"GET /a/_search?scroll=1m", `{"slice":{"id":0,"max":2,"field":"text"}}`, "[text]"},
		{"GET /a/_search?scroll=1m&size=10001", "", "max_result_window"},
		{"GET /a/_search?scroll=1m", `{"sort":"n","search_after":[1]}`, "[search_after]"},
		{"GET /a/_search?scroll=25h", "", "too large"},
		{"GET /a/_search", `{"pit":{"id":"x"}}`, "[indices]"},
		{"POST /a/_pit", "", "[keep_alive]"},
		{"POST /a/_pit?keep_alive=1m", `{"index_filter":{}}`, "[index_filter]"},
		{"GET /_msearch", "{}\n", "no body"},
		{"GET /_msearch", "{}\n{}\n{\"type\":1}\n{}\n", "search 2"},
		{"PUT /_scripts/s", `{"script":{"lang":"mustache","source":"x"}}`, "mustache"},
		{"PUT /_scripts/s/score", `{"script":{"lang":"painless","source":"1 +"}}`, ""},
	} {
		n.want(c[0], c[1], "", "400", "error.root_cause.0.reason", "~"+c[2])
	}
	n.want("DELETE /_search/scroll/_all", "", "num_freed", "0")
	n.Must("PUT", "/a/_settings", `{"blocks.read":true}`)
	n.want("GET /a/_count", "", "", "403")
}

func TestScrollsSeeEachDocumentOnceAsItWas(t *testing.T) {
	n := start(t, server.Limits{})
	sorted := n.want("GET /a/_search?scroll=1m&size=7&sort=n", `{"from":0,"stored_fields":["*"],"_source":true,"aggs":{"m":{"max":{"field":"n"}}}}`,
		"aggregations.m.value", "59.0", "hits.hits.0._source.n", "0")
	var byShard, bySlice []servertest.Response
	for shard := range 3 {
		byShard = append(byShard, n.want(fmt.Sprintf("GET /a/_search?scroll=1m&sort=_doc&preference=_shards%%3A%d%%7C_local", shard), "", "_shards.total", "1"))
	}
	for id := range 7 {
		n.fill("a", 10*id%60, 10*id%60+5) // which moves them between the slices' points in time
		bySlice = append(bySlice, n.want("GET /a/_search?scroll=1m&size=4", fmt.Sprintf(`{"slice":{"id":%d,"max":7}}`, id)))
	}
	n.fill("a", 30, 90)
	n.Must("POST", "/a/_forcemerge?max_num_segments=1", "")
	ids := n.drain(sorted)
	if !slices.IsSorted(ids) {
		t.Error(ids)
	}
	n.wantAll(ids, 60)
	for _, parts := range [][]servertest.Response{byShard, bySlice} {
		ids = nil
		for _, part := range parts {
			ids = append(ids, n.drain(part)...)
		}
		n.wantAll(ids, 60)
	}
}

func TestReadersOfOneScrollShareItsHits(t *testing.T) {
	n := start(t, server.Limits{})
	first := n.want("GET /a/_search?scroll=1m&size=2", "")
	var readers sync.WaitGroup
	var found [4][]int
	for i := range found {
		readers.Go(func() { found[i] = n.drain(n.want("GET /_search/scroll/"+first.Get("_scroll_id"), "")) })
	}
	readers.Wait()
	ids, _ := n.page(first)
	n.wantAll(append(ids, slices.Concat(found[:]...)...), 60)
}

func TestPointsInTimePageThroughTies(t *testing.T) {
	n := start(t, server.Limits{})
	elastic, open := n.want("POST /a/_pit?keep_alive=1m", "").Get("id"), n.want("POST /a/_search/point_in_time?keep_alive=1m", "").Get("pit_id")
	n.fill("a", 30, 90)
	for point, sort := range map[string]string{elastic: `"color"`, open: `["color","_shard_doc"]`} {
		var all []int
		for slice := range 5 {
			for rest := ""; len(all) <= 60; {
				ids, after := n.page(n.want("GET /_search", fmt.Sprintf(`{"size":3,"pit":{"id":%q},"sort":%s,"slice":{"id":%d,"max":5}%s}`, point, sort, slice, rest)))
				if all, rest = append(all, ids...), `,"search_after":`+after; len(ids) == 0 {
					break
				}
			}
		}
		n.wantAll(all, 60)
	}
	n.want("GET /_search?sort=color", `{"pit":{"id":"`+open+`"}}`, "hits.hits.0.sort", `["blue"]`)
	n.want("DELETE /_pit", `{"id":"`+elastic+`"}`, "num_freed", "1")
	n.want("DELETE /_pit", `{"id":"`+elastic+`"}`, "", "404")
	n.want("GET /_search", `{"pit":{"id":"`+elastic+`"}}`, "", "404", "error.root_cause.0.type", "search_context_missing_exception")
}

func TestContextsAreLimitedAndEnd(t *testing.T) {
	n := start(t, server.Limits{OpenContexts: 1})
	const open = "_all.total.search.open_contexts"
	for _, request := range []string{"POST /a/_search?scroll=", "POST /a/_pit?keep_alive="} {
		n.want(request+"1ms", "")
		for deadline := time.Now().Add(time.Minute); n.Must("GET", "/_stats", "").Get(open) != "0"; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal(request, "does not expire")
			}
		}
		first := n.want(request+"1h", "")
		n.want(request+"1h", "", "", "429")
		n.Must("DELETE", "/a", "")
		n.fill("a", 0, 3)
		n.want(request+"1h", "")
		n.want("GET /_search/scroll/"+cmp.Or(first.Get("_scroll_id"), first.Get("id")), "", "", "404")
		n.want("DELETE /_search/scroll/_all", "")
		n.want("DELETE /_search/point_in_time/_all", "")
		n.want("GET /_stats", "", open, "0")
	}
}

func TestAResponseIsHeldToItsMemory(t *testing.T) {
	n := start(t, server.Limits{RequestBytes: 100_000})
	for id := range 4 {
		n.Must("PUT", fmt.Sprintf("/big/_doc/%d?refresh", id), `{"text":"`+strings.Repeat("x ", 20_000)+`"}`)
	}
	const breaker = "circuit_breaking_exception"
	n.want("GET /big/_search", "", "", "400", "error.type", breaker)
	n.want("GET /big/_search?scroll=1m", "", "", "400", "error.type", breaker)
	n.want("GET /big/_search?size=0", `{"aggs":{"t":{"top_hits":{}}}}`, "", "400", "error.type", breaker)
	n.want("GET /big/_search?_source=false", "", "hits.total.value", "4")
	n.want("GET /big/_msearch", strings.Repeat("{}\n{\"size\":2}\n", 2), "responses.0.status", "200", "responses.1.error.type", breaker)
	n.wantAll(n.drain(n.want("GET /big/_search?scroll=1m&size=2", "")), 4)
}

func TestCachedAggregationsFollowEachChange(t *testing.T) {
	n := start(t, server.Limits{})
	const body = `{"size":0,"aggs":{"c":{"terms":{"field":"color"}}}}`
	ask := func(path, total string) {
		t.Helper()
		for range 2 {
			n.want("GET "+path, body, "hits.total.value", total)
		}
	}
	ask("/a/_search", "60")
	ask("/reds/_search", "20")
	ask("/a/_search?q=n:1", "1")
	ask("/a/_search?preference=_shards:7", "0")
	n.want("GET /a/_search?typed_keys", body, "aggregations.sterms#c.buckets.0.doc_count", "20")
	n.Must("DELETE", "/a/_doc/0?refresh", "")
	ask("/a/_search", "59")
	ask("/reds/_search", "19")
	n.Must("PUT", "/a/_alias/reds", `{"filter":{"term":{"n":1}}}`)
	ask("/reds/_search", "1")
	n.Must("PUT", "/_cluster/settings", `{"transient":{"search.max_buckets":2}}`)
	n.want("GET /a/_search", body, "", "503", "error.root_cause.0.type", "too_many_buckets_exception")

	const present = `{"size":0,"aggs":{"r":{"date_range":{"field":"at","ranges":[{"to":"now"}]}}}}`
	before := n.want("GET /a/_search", present).Get("aggregations")
	if time.Sleep(2 * time.Millisecond); n.want("GET /a/_search", present).Get("aggregations") == before {
		t.Error("the present has been cached:", before)
	}
}

func TestStoredScriptsAndLookupsAreReadAnew(t *testing.T) {
	n := start(t, server.Limits{})
	const summary = `{"size":0,"aggs":{"s":{"max":{"script":{"id":"s","params":{"by":2}}}}}}`
	n.want("GET /a/_search", summary, "", "404", "error.type", "resource_not_found_exception")
	for source, want := range map[string]string{"doc['n'].value * params.by": "118.0", "doc['n'].value + params.by": "61.0"} {
		n.want("PUT /_scripts/s", `{"script":{"lang":"painless","source":"`+source+`"}}`)
		n.want("GET /_scripts/s", "", "script.source", source)
		n.want("GET /a/_search", summary, "aggregations.s.value", want)
	}
	n.want("GET /a/_search?size=1", `{"query":{"script_score":{"query":{"match_all":{}},"script":{"id":"s","params":{"by":3}}}}}`, "hits.hits.0._id", "59")
	n.want("DELETE /_scripts/s", "")
	n.want("DELETE /_scripts/s", "", "", "404")

	const lookup = `{"size":0,"aggs":{"g":{"global":{}}},"query":{"terms":{"n":{"index":"lists","id":"l","path":"of.n"}}}}`
	for doc, want := range map[string]string{`{"of":[{"n":[1,2]},{"n":null}],"of.n":3}`: "3", `{"of":{"n":4},"often":5}`: "1"} {
		n.Must("PUT", "/lists/_doc/l", doc)
		n.want("GET /a/_search", lookup, "hits.total.value", want)
	}
	n.want("GET /a/_count", `{"query":{"terms":{"n":{"index":"reds","path":"n","query":{"range":{"n":{"lt":9}}}}}}}`, "count", "3")
	if n.Do("PUT", "/a/_alias/loop", `{"filter":{"terms":{"n":{"index":"loop","path":"n","query":{"match_all":{}}}}}}`).Status == 200 {
		n.want("GET /loop/_count", "", "", "400", "error.reason", "~deep")
	}
}

func TestExpensiveQueriesCanBeForbidden(t *testing.T) {
	n := start(t, server.Limits{})
	n.Must("PUT", "/_cluster/settings", `{"transient":{"search.allow_expensive_queries":false}}`)
	for _, q := range []string{"color:r*", "color:r?d", "color:rad~1", "color:/r.d/", "color:>r"} {
		body, err := json.Marshal(map[string]any{"query": map[string]any{"query_string": map[string]string{"query": q}}})
		expect.Success(t, err)
		n.want("GET /a/_count", string(body), "", "400", "error.root_cause.0.reason", "~allow_expensive_queries")
	}
	n.want("GET /a/_count", `{"query":{"range":{"n":{"lt":5}}}}`, "count", "5")
}

func TestEachSearchOfAnMsearchStandsAlone(t *testing.T) {
	n := start(t, server.Limits{})
	n.want("POST /a/_msearch", strings.Join([]string{
		`{}`, `{"size":0}`, ``, `{"sort":"nowhere"}`, `{"index":["reds","missing"],"ignore_unavailable":true}`, `{}`, `{"index":"missing"}`, `{}`, ``,
	}, "\n"), "responses.0.hits.total.value", "60", "responses.1.status", "400", "responses.2.hits.total.value", "20", "responses.3.status", "404")
}

func TestContextsEndWithTheirIndex(t *testing.T) {
	n := start(t, server.Limits{})
	n.want("POST /a/_search?scroll=1h", "")
	n.want("POST /a/_pit?keep_alive=1h", "")
	n.Must("POST", "/a/_close", "")
	n.Must("POST", "/a/_open", "")
	n.want("GET /_stats", "", "_all.total.search.open_contexts", "0")
}

func TestAScrollWithoutAKeepAliveGetsTheDefault(t *testing.T) {
	n := start(t, server.Limits{})
	n.Must("PUT", "/_cluster/settings", `{"transient":{"search.default_keep_alive":"1h"}}`)
	var next string
	for next == "" || n.Do("GET", next, "").Status == 404 { // as it may expire before it is renewed
		next = "/_search/scroll/" + n.want("POST /a/_search?scroll=50ms", "").Get("_scroll_id")
	}
	time.Sleep(100 * time.Millisecond)
	n.want("GET "+next, "")
}

func TestAContextBelongsToItsCredential(t *testing.T) {
	users := []server.User{{Name: "admin", Password: "x"}, {Name: "ann", Password: "x", ReadOnly: true}, {Name: "bob", Password: "x", ReadOnly: true}}
	n := servertest.Start(t, server.Options{Users: users})
	as := func(user, line, body string, status int) servertest.Response {
		t.Helper()
		method, path, _ := strings.Cut(line, " ")
		request, err := http.NewRequest(method, n.URL()+path, strings.NewReader(body))
		expect.Success(t, err)
		request.SetBasicAuth(user, "x")
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		expect.Success(t, err)
		text, err := io.ReadAll(response.Body)
		if expect.Success(t, errors.Join(err, response.Body.Close())); response.StatusCode != status {
			t.Errorf("%s by %s: got %d %s", line, user, response.StatusCode, text)
		}
		return servertest.Response{Body: string(text)}
	}
	as("admin", "PUT /a", "", 200)
	scroll := " /_search/scroll/" + as("ann", "GET /a/_search?scroll=1h", "", 200).Get("_scroll_id")
	point := `{"pit":{"id":"` + as("ann", "POST /a/_pit?keep_alive=1h", "", 200).Get("id") + `"}}`
	if listed := as("bob", "GET /_search/point_in_time/_all", "", 200).Get("pits"); listed != "[]" {
		t.Errorf("bob sees %s", listed)
	}
	as("bob", "DELETE"+scroll, "", 404)
	closeAllAndRead := func(closer string, statuses map[string]int) {
		as(closer, "DELETE /_search/scroll/_all", "", 200)
		as(closer, "DELETE /_search/point_in_time/_all", "", 200)
		for user, status := range statuses {
			as(user, "GET"+scroll, "", status)
			as(user, "GET /_search", point, status)
		}
	}
	closeAllAndRead("bob", map[string]int{"ann": 200, "bob": 404, "admin": 404})
	closeAllAndRead("admin", map[string]int{"ann": 404})
}
