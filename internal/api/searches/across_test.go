package searches_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

var annAndBob = server.Options{Users: []server.User{{Name: "ann", Password: "secret"}, {Name: "bob", Password: "secret", ReadOnly: true}}}

// define makes a remote that is read as bob.
func (u user) define(name, url string, optional bool) {
	u.Helper()
	u.want(200, "PUT /_cluster/settings", fmt.Sprintf(
		`{"persistent":{"cluster.remote.%s":{"seeds":[%q],"username":"bob","password":"secret","skip_unavailable":%t}}}`, name, url, optional))
}

// fillPart makes an index of two shards with some of the documents from 0 to 299.
func (u user) fillPart(index string, part int, green func()) {
	u.want(200, "PUT /"+index, `{"settings":{"number_of_shards":2,"number_of_replicas":0},"aliases":{"low":{"filter":{"range":{"n":{"lt":50}}}}},
		"mappings":{"properties":{"tag":{"type":"keyword"},"n":{"type":"long"},"text":{"type":"text"},"at":{"type":"date"},"kids":{"type":"nested"}}}}`)
	green()
	var lines strings.Builder
	for i := part; i < 300; i += 3 {
		fmt.Fprintf(&lines, `{"index":{"_id":"%d"}}`+"\n"+`{"n":%[1]d,"tag":"t%d","text":"fox word%d%s","at":"202%d","kids":{"age":%d}}`+"\n",
			i, i%7, i%11, strings.Repeat(" dog", i%5), part, i%4)
	}
	u.want(200, "POST /"+index+"/_bulk?refresh", lines.String(), "errors", "false")
}

var ofClusters = regexp.MustCompile(`"took":\d+,|(,"_clusters":.*)?}$|"_node":"[^"]*"`)

// compareAcross holds a search of the leader's a, east:b and west:c to that of one node with a, east-b and west-c.
func compareAcross(leader, whole user) {
	for _, body := range []string{
		``, `{"query":{"match":{"text":"dog word3"}},"from":17,"size":40,"highlight":{"fields":{"text":{}}}}`,
		`{"sort":[{"tag":"desc"},"_index"],"size":25,"search_after":["t5","a"],"fields":["n"],"track_total_hits":100}`,
		`{"query":{"match":{"text":"dog"}},"explain":true,"size":2,"from":3}`, `{"size":30,"stored_fields":"_none_","sort":"n"}`,
		`{"collapse":{"field":"tag","inner_hits":{"name":"top","size":2,"sort":{"n":"desc"}}},"sort":"n"}`,
		`{"query":{"nested":{"path":"kids","query":{"term":{"kids.age":2}},"inner_hits":{}}}}`,
		`{"size":0,"aggs":{"t":{"terms":{"field":"tag","size":3,"order":{"s":"desc"}},"aggs":{"s":{"sum":{"field":"n"}},"h":{"top_hits":{"size":4}}}},
			"i":{"terms":{"field":"_index"}},"c":{"cardinality":{"field":"n"}},"p":{"percentiles":{"field":"n"}},"g":{"global":{}},
			"d":{"date_histogram":{"field":"at","calendar_interval":"year"}},"k":{"composite":{"size":3,"sources":[{"t":{"terms":{"field":"tag"}}}]}}}}`,
		`{"suggest":{"s":{"text":"wort3 dogs","term":{"field":"text"}}}}`, `{"query":{"terms":{"tag":{"index":"a","id":"3","path":"tag"}}},"sort":"n"}`,
		`{"query":{"wildcard":{"_index":"west*"}}}`, `{"indices_boost":[{"west:c":3},{"a":2}],"query":{"match":{"text":"word1"}},"size":30}`,
	} {
		for _, params := range []string{"?typed_keys", "?search_type=dfs_query_then_fetch"} {
			got := leader.want(200, "GET /a,east:b,w*:c*/_search"+params, body, "_clusters.successful", "3")
			want := whole.want(200, "GET /a,east-b,west-c/_search"+params, strings.ReplaceAll(body, "st:", "st-"))
			if ofClusters.ReplaceAllString(strings.ReplaceAll(got.Body, "st:", "st-"), "") != ofClusters.ReplaceAllString(want.Body, "") {
				leader.Fatalf("%s %s:\n%s\n%s", params, body, got.Body, want.Body)
			}
		}
	}
}

func TestASearchSpansClusters(t *testing.T) {
	t.Parallel()
	var users [4]user
	var nodes [4]*servertest.Node
	for i := range users {
		nodes[i] = servertest.Start(t, annAndBob)
		users[i] = user{t, nodes[i].URL(), "ann"}
	}
	leader, east, west, whole := users[0], users[1], users[2], users[3]
	for part, names := range [][2]string{{"a", "a"}, {"b", "east-b"}, {"c", "west-c"}} {
		users[part].fillPart(names[0], part, func() {})
		whole.fillPart(names[1], part, func() {})
	}
	leader.define("east", east.url, false)
	leader.define("west", west.url, true)
	reader := user{t, leader.url, "bob"}
	compareAcross(reader, whole)
	reader.want(200, "GET /low,*:low/_count", "", "count", "50", "_shards.total", "6")
	reader.want(200, "GET /_msearch", `{"index":"east:b"}`+"\n{}\n"+`{"index":"north:b"}`+"\n{}\n",
		"responses.0.hits.hits.0._index", "east:b", "responses.0.status", "200", "responses.1.error.type", "no_such_remote_cluster_exception")
	reader.want(200, "GET /n*:b/_search", "", "hits.total.value", "0")
	reader.want(200, "GET /a,*st:*,-west:*/_search", "", "_clusters.total", "2", "hits.total.value", "200")
	reader.want(404, "GET /east:nothing/_search", "", "error.type", "index_not_found_exception")
	reader.want(200, "GET /a,west:nothing/_search", "", "_clusters.details.west.failures.0.reason.type", "index_not_found_exception")
	reader.want(400, "GET /east:b/_search?sort=nothing", "", "error.failed_shards.0.index", "east:b")
	for _, request := range []string{
		"GET /east:b/_search?scroll=1m", "POST /east:b/_pit?keep_alive=1m", "GET /east:west:c/_search",
		"GET /_resolve/index/east:*", "GET /east:*/_validate/query", "GET /east:*/_search_shards",
	} {
		leader.mention(leader.want(400, request, ""), "not supported")
	}

	west.want(201, "PUT /c2/_doc/1?refresh", `{"n":"text","at":"2030-01-01"}`)
	reader.want(200, "GET /a,west:c*/_search?pre_filter_shard_size=1", `{"query":{"range":{"at":{"gte":"2029"}}}}`,
		"hits.total.value", "1", "_shards.total", "5", "_clusters.details.west._shards.successful", "3")
	reader.want(200, "GET /a,west:c*/_search?sort=n&allow_partial_search_results", "",
		"_shards.failures.0.index", "west:c2", "_clusters.partial", "1", "hits.total.value", "200")
	reader.want(200, "GET /a,*:*/_field_caps?fields=n,tag&include_unmapped", "", "indices", `["a","east:b","west:c","west:c2"]`,
		"fields.n.long.indices", `["a","east:b","west:c"]`, "fields.n.text.aggregatable", "false", "fields.tag.unmapped.indices", `["west:c2"]`)
	reader.want(200, "GET /*:*/_field_caps?fields=n", `{"index_filter":{"term":{"tag":"t1"}}}`, "indices", `["east:b","west:c"]`, "fields.n.long.indices", "")
	east.await("GET /b/_stats", "_all.total.search.open_contexts", "0")

	if nodes[1].Close() != nil || nodes[2].Close() != nil {
		t.Fatal("a remote has not stopped")
	}
	gone := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer gone.Close()
	leader.define("east", gone.URL, false)
	leader.define("west", gone.URL, true)
	reader.want(200, "GET /a,west:c/_count", "", "count", "100", "_clusters.skipped", "1")
	reader.want(200, "GET /a,west:c/_search", "", "hits.total.value", "100", "_clusters.skipped", "1", "_clusters.details.(local).status", "successful")
	reader.want(200, "GET /a,west:c/_field_caps?fields=n", "", "indices", `["a"]`, "failures.0.indices", `["west:c"]`)
	reader.want(503, "GET /a,east:b/_search", "", "error.type", "connect_transport_exception")
	reader.want(503, "GET /a,east:b/_field_caps?fields=n", "")
}

func TestASearchSpansClustersOfSeveralNodes(t *testing.T) {
	t.Parallel()
	c, whole := startSteady(t), user{t, servertest.New(t).URL(), "ann"}
	leader := user{t, c.Nodes["a"].URL(), "ann"}
	for part, names := range [][2]string{{"a", "a"}, {"b", "east-b"}, {"c", "west-c"}} {
		leader.fillPart(names[0], part, func() { c.Await("a", "3", "green") })
		whole.fillPart(names[1], part, func() {})
	}
	// Each step of a search meets another node.
	leader.define("east", takingTurns(t, c.Nodes["a"], c.Nodes["b"], c.Nodes["c"]), false)
	leader.define("west", c.Nodes["c"].URL(), false)
	compareAcross(leader, whole)
	leader.await("GET /_stats", "_all.total.search.open_contexts", "0")
}

func takingTurns(t *testing.T, nodes ...*servertest.Node) string {
	var turn atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: proxytest.Transport{}, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(nodes[int(turn.Add(1))%len(nodes)].URL(), "http://")
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}
