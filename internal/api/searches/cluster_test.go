package searches_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// user sends requests to one node.
type user struct {
	*testing.T
	url, name string
}

// send takes a method and a path, with a space between.
func (u user) send(request, body string) servertest.Response {
	u.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(u.Context(), method, u.url+path, strings.NewReader(body))
	expect.Success(u, err)
	r.SetBasicAuth(u.name, "secret")
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	expect.Success(u, err)
	text, err := io.ReadAll(response.Body)
	expect.Success(u, err)
	expect.Success(u, response.Body.Close())
	return servertest.Response{Status: response.StatusCode, Body: string(text)}
}

// want checks a response's status, and pairs of a path in it and a value.
func (u user) want(status int, request, body string, pairs ...string) servertest.Response {
	u.Helper()
	r := u.send(request, body)
	for i := 0; i < len(pairs); i += 2 {
		if r.Get(pairs[i]) != pairs[i+1] {
			u.Fatalf("%s %s: %s is not %s in %s", request, body, pairs[i], pairs[i+1], r.Body)
		}
	}
	if r.Status != status {
		u.Fatalf("%s %s: %d %s", request, body, r.Status, r.Body)
	}
	return r
}

func (u user) mention(r servertest.Response, part string) {
	u.Helper()
	if !strings.Contains(r.Body, part) {
		u.Errorf("%s is not in %s", part, r.Body)
	}
}

func (u user) await(request, path, value string) {
	u.Helper()
	for start := time.Now(); u.send(request, "").Get(path) != value && time.Since(start) < time.Minute; {
		time.Sleep(10 * time.Millisecond)
	}
	u.want(200, request, "", path, value)
}

// fill makes the index a, with a replica, and b, without.
func (u user) fill(green func()) {
	const mappings = `"mappings":{"properties":{"tag":{"type":"keyword","store":true},"n":{"type":"long"},"text":{"type":"text"}}}`
	u.want(200, "PUT /a", `{"settings":{"number_of_shards":3,"number_of_replicas":1,"refresh_interval":-1},`+mappings+`,"aliases":{"low":{"filter":{"range":{"n":{"lt":30}}}}}}`)
	u.want(200, "PUT /b", `{"settings":{"number_of_shards":3,"number_of_replicas":0,"refresh_interval":-1},`+mappings+`}`)
	green()
	var lines strings.Builder
	for i := range 900 {
		fmt.Fprintf(&lines, `{"index":{"_id":"%d"}}`+"\n"+`{"n":%d,"tag":"t%d","text":"fox w%d%s"}`+"\n", i, i, i%7, i%11, strings.Repeat(" dog", i%5))
	}
	u.want(200, "POST /a/_bulk?refresh", lines.String(), "errors", "false")
	u.want(200, "POST /b/_bulk?refresh", lines.String(), "errors", "false")
	u.want(200, "PUT /_scripts/twice", `{"script":{"lang":"painless","source":"2 * doc.n.value"}}`)
}

// scrolled returns the ids of all hits of a scroll, whose pages are asked of some nodes in turn.
func scrolled(body string, users ...user) (ids []string) {
	r := users[0].want(200, "POST /a,b/_search?scroll=1m&size=250", body)
	for turn := 1; r.Get("hits.hits") != "[]"; turn++ {
		ids = append(ids, regexp.MustCompile(`"_index":"\w+","_id":"\d+"`).FindAllString(r.Body, -1)...)
		r = users[turn%len(users)].want(200, "GET /_search/scroll/"+r.Get("_scroll_id"), "")
	}
	users[len(users)-1].want(200, "DELETE /_search/scroll/"+r.Get("_scroll_id"), "", "num_freed", "1")
	return ids
}

// three is a cluster, and a lone node with the same documents.
type three struct {
	*clustertest.Cluster
	lone  user
	users []user
}

func TestAnyNodeOfAClusterSearches(t *testing.T) {
	t.Parallel()
	opts := server.Options{Users: []server.User{{Name: "ann", Password: "secret"}, {Name: "bob", Password: "secret", ReadOnly: true}}}
	c := three{lone: user{t, servertest.Start(t, opts).URL(), "ann"}}
	opts.Peers = &server.Peers{Secret: strings.Repeat("s", 32)}
	c.Cluster = clustertest.New(t, opts, "a", "b", "c")
	c.Options["b"].Users = []server.User{opts.Users[1], opts.Users[0]} // whose order must not matter
	for _, name := range []string{"a", "b", "c"} {
		c.users = append(c.users, user{t, c.Start(name).URL(), "ann"})
	}
	c.users[0].await("GET /_cluster/health", "number_of_nodes", "3")
	c.users[0].fill(func() { c.users[0].await("GET /_cluster/health", "status", "green") })
	c.lone.fill(func() {})

	c.answersAlike()
	c.keepsContexts()
	c.honoursPreferences()
	c.cachesNothingStale()
	c.losesANode()
}

var incidental = regexp.MustCompile(`"took":\d+|"_?node":"[^"]*"`)

func (c *three) answersAlike() {
	const fails = `{"query":{"script":{"script":"if (doc.n.value == 1) throw new IllegalStateException('one'); true"}},"size":1}`
	for _, request := range [][2]string{
		{"GET /_search?q=text:w3&sort=tag:desc,n&from=4&size=30&docvalue_fields=n&_source=false&version&track_total_hits=50"},
		{"GET /b/_search?size=0&suggest_field=text&suggest_text=dogs&terminate_after=3&timeout=1m&stored_fields=tag"},
		{"GET /low,b/_search?search_type=dfs_query_then_fetch", `{"query":{"match":{"text":"w1 dog"}},"indices_boost":[{"a":3}],"explain":true}`},
		{"GET /b/_search", `{"query":{"terms":{"tag":{"index":"a","id":"3","path":"tag"}}},"script_fields":{"f":{"script":{"id":"twice"}}}}`},
		{"GET /b/_count", `{"query":{"terms":{"n":{"index":"low","query":{"term":{"tag":"t2"}},"path":"n"}}}}`},
		{"GET /b/_search", `{"query":{"match":{"text":{"query":"w2","_name":"x"}}},"highlight":{"fields":{"text":{}}},"collapse":{"field":"tag","inner_hits":{"name":"i"}}}`},
		{"GET /b/_search?typed_keys&batched_reduce_size=2", `{"size":0,"aggs":{"t":{"terms":{"field":"tag"},"aggs":{"h":{"top_hits":{}}}}}}`},
		{"GET /_msearch", `{"index":"low"}` + "\n{}\n" + `{"index":"b","routing":"x"}` + "\n" + `{"sort":"nothing"}` + "\n"},
		{"GET /b/_search", fails},
		{"GET /b/_search?allow_partial_search_results", fails},
		{"GET /b/_search", `{"query":{"script":{"script":{"id":"none"}}}}`},
		{"GET /low/_explain/40?q=text:fox&stored_fields=tag"},
		{"GET /b/_explain/1?q=text:fox"},
		{"GET /b/_explain/1?q=n:x"},
		{"GET /b/_explain/none?q=text:fox"},
		{"GET /low/_validate/query?explain&q=text:fox"},
		{"GET /_field_caps?fields=n", `{"index_filter":{"term":{"_index":"b"}}}`},
		{"GET /b/_doc/5?stored_fields=tag"},
		{"GET /b/_mget", someIDs},
	} {
		want := c.lone.send(request[0], request[1])
		for _, u := range c.users {
			if got := u.want(want.Status, request[0], request[1]); incidental.ReplaceAllString(got.Body, "") != incidental.ReplaceAllString(want.Body, "") {
				u.Errorf("%s\n got %s\nwant %s", request, got.Body, want.Body)
			}
		}
	}
	c.users[0].want(200, "GET /a/_stats/get", "", "_all.total.get.total", "3") // one lookup through each node
	c.lone.want(400, "GET /b/_search", fails, "error.reason", "Partial shards failure", "error.failed_shards.0.reason.caused_by.reason", "one")
	c.lone.want(200, "GET /b/_search?allow_partial_search_results", fails, "_shards.successful", "2", "_shards.failures.0.reason.type", "script_exception")
	c.lone.want(200, "GET /a,b/_search?batched_reduce_size=3", "", "num_reduce_phases", "3", "hits.total.value", "1800")
}

func (c *three) honoursPreferences() {
	u := c.users[0]
	var table struct {
		Nodes  map[string]struct{ Name string }
		Shards [][]struct {
			Node    string
			Primary bool
		}
	}
	expect.Success(u, json.Unmarshal([]byte(u.want(200, "GET /a/_search_shards?preference=_shards:1|_primary_first", "").Body), &table))
	if len(table.Shards) != 1 || len(table.Shards[0]) != 2 || !table.Shards[0][0].Primary || table.Shards[0][1].Primary {
		u.Fatalf("%+v", table)
	}
	primary, replica := table.Shards[0][0].Node, table.Shards[0][1].Node
	servers := func(preference string, users ...user) []string {
		nodes := map[string]bool{}
		for _, u := range slices.Concat(users, users) {
			nodes[u.want(200, "GET /a/_search?explain&size=1&preference=_shards:1|"+preference, "").Get("hits.hits.0._node")] = true
		}
		return slices.Sorted(maps.Keys(nodes))
	}
	for preference, want := range map[string][]string{
		"_primary": {primary}, "_primary_first": {primary}, "_replica": {replica}, "_replica_first": {replica}, "": {min(primary, replica), max(primary, replica)},
		"_only_nodes:" + table.Nodes[replica].Name: {replica}, "_prefer_nodes:none," + primary: {primary},
		"_only_nodes:_all,data:false," + replica: {replica}, "mine": servers("mine", u)[:1],
	} {
		if got := servers(preference, c.users...); !slices.Equal(got, want) {
			u.Errorf("%q is served by %v, and not %v", preference, got, want)
		}
	}
	for i, u := range c.users {
		name, local := string(rune('a'+i)), servers("_local", u)
		if table.Nodes[primary].Name != name && table.Nodes[replica].Name != name {
			u.want(503, "GET /a/_search?preference=_shards:1|_only_local", "")
		} else if len(local) != 1 || table.Nodes[local[0]].Name != name || !slices.Equal(servers("_only_local", u), local) {
			u.Errorf("%s has taken %v for itself", name, local)
		}
	}
	u.want(400, "GET /a/_search?preference=_only_nodes:none", "")
	c.getsHonourPreferences(primary, replica)
}

func (c *three) getsHonourPreferences(primary, replica string) {
	u := c.users[1]
	id := u.want(200, "GET /a/_search?preference=_shards:1", "").Get("hits.hits.0._id")
	gets := func(node string) int {
		n, err := strconv.Atoi(u.want(200, "GET /_nodes/"+node+"/stats/indices", "").Get("nodes." + node + ".indices.get.total"))
		expect.Success(u, err)
		return n
	}
	for query, node := range map[string]string{
		"_primary": primary, "_replica_first": primary, "mine": primary, "_only_nodes:" + primary: primary,
		"_primary&realtime=false": primary, "_replica&realtime=false": replica, "_prefer_nodes:" + replica + "&realtime=false&stored_fields=tag": replica,
	} {
		before := gets(node)
		u.want(200, "GET /a/_doc/"+id+"?preference="+query, "", "_id", id)
		u.want(200, "GET /a/_mget?preference="+query, `{"ids":["`+id+`"]}`, "docs.0.found", "true")
		if served := gets(node) - before; served != 2 {
			u.Errorf("%s: its node has served %d of 2 gets", query, served)
		}
	}
	for _, preference := range []string{"_replica", "_only_nodes:" + replica} {
		u.mention(u.want(400, "GET /a/_doc/"+id+"?preference="+preference, ""), "realtime=false")
	}
	u.want(200, "PUT /a/_doc/"+id, `{"tag":"fresh"}`)
	u.want(200, "GET /a/_doc/"+id+"?stored_fields=tag", "", "fields.tag.0", "fresh", "_version", "2")
}

// someIDs is the body of an mget that reaches every shard.
var someIDs = `{"ids":["` + strings.Join(strings.Split("0123456789x98765432100", ""), `","`) + `"]}`

const statsOfB, openOnB = "GET /b/_stats/search", "_all.total.search.open_contexts"

func (c *three) keepsContexts() {
	a, b := c.users[0], c.users[1]
	for _, body := range []string{`{"sort":"_doc"}`, `{"query":{"match":{"text":"dog"}}}`, `{"sort":{"n":"desc"},"slice":{"id":1,"max":5}}`} {
		if got, want := scrolled(body, c.users...), scrolled(body, c.lone); len(want) == 0 || !slices.Equal(got, want) {
			a.Errorf("%s: %d hits differ from a lone node's %d", body, len(got), len(want))
		}
	}
	bob := user{a.T, b.url, "bob"}
	scroll := a.want(200, "GET /b/_search?scroll=1m", "").Get("_scroll_id")
	bob.want(404, "GET /_search/scroll/"+scroll, "")
	bob.want(404, "DELETE /_search/scroll/"+scroll, "")
	b.want(200, "DELETE /_search/scroll/_all", "", "num_freed", "1")
	b.want(404, "GET /_search/scroll/"+scroll, "")

	point := a.want(200, "POST /b/_pit?keep_alive=1m", "").Get("id")
	b.want(200, "POST /b/_delete_by_query?refresh&q=tag:t0", "", "deleted", "129")
	inPoint := `{"pit":{"id":"` + point + `"},"sort":"n","size":50}`
	for _, u := range c.users {
		u.want(200, "GET /_search?from=7", inPoint, "hits.total.value", "900", "hits.hits.0._id", "7", "pit_id", point)
		u.want(200, "GET /_search/point_in_time/_all", "", "pits.0.pit_id", point)
	}
	bob.want(404, "GET /_search", inPoint)
	b.want(200, "DELETE /_pit", `{"id":"`+point+`"}`, "num_freed", "1")
	a.want(200, statsOfB, "", openOnB, "0")
	a.want(200, "GET /b/_search?scroll=1ms", "") // which expires
	a.await(statsOfB, openOnB, "0")
}

func (c *three) cachesNothingStale() {
	const body = `{"size":0,"aggs":{"top":{"max":{"field":"n"}}}}`
	for n := 1000; n < 1006; n++ {
		c.users[0].want(201, fmt.Sprintf("PUT /a/_doc/%d?refresh", n), fmt.Sprintf(`{"n":%d}`, n))
		for _, u := range slices.Repeat(c.users, 4) {
			u.want(200, "GET /a/_search", body, "aggregations.top.value", fmt.Sprint(n, ".0"))
		}
	}
}

func (c *three) losesANode() {
	a, b := c.users[0], c.users[1]
	a.want(200, "POST /a/_close", "")
	a.want(200, "POST /a/_open?wait_for_active_shards=0", "")
	b.want(200, "GET /a/_count", "", "count", "906")
	a.await("GET /_cluster/health", "status", "green")

	theirs := c.users[2].want(200, "GET /b/_search?scroll=1h", "").Get("_scroll_id")
	point := a.want(200, "POST /b/_pit?keep_alive=1m", "").Get("id")
	c.Stop("c")
	for _, u := range slices.Repeat(c.users[:2], 3) {
		u.want(200, "GET /a/_count", "", "count", "906", "_shards.failed", "0")
	}
	a.await("GET /_cluster/health", "number_of_nodes", "2")
	a.mention(a.want(404, "GET /_search/scroll/"+theirs, ""), "its node [c] has left")
	b.mention(b.want(503, "GET /_search", `{"pit":{"id":"`+point+`"}}`, "error.reason", "Partial shards failure"), "the node [c] does not answer")
	b.want(200, "GET /_search?allow_partial_search_results", `{"pit":{"id":"`+point+`"}}`, "_shards.failed", "1")
	b.want(200, "DELETE /_pit", `{"id":"`+point+`"}`)
	a.await(statsOfB, openOnB, "0")

	const missing = "no_shard_available_action_exception"
	a.want(503, "GET /b/_search", "", "error.reason", "Partial shards failure", "error.root_cause.0.type", missing)
	a.want(200, "GET /b/_search?allow_partial_search_results", "", "_shards.total", "3", "_shards.successful", "2", "_shards.failures.0.reason.type", missing)
	a.mention(a.want(200, "GET /b/_mget", someIDs), missing)
	a.want(200, "PUT /_cluster/settings", `{"transient":{"search.default_allow_partial_results":true}}`)
	b.want(200, "GET /b/_count", "", "_shards.failed", "1")
	scroll := b.want(200, "GET /b/_search?scroll=1m", "", "_shards.failed", "1").Get("_scroll_id")
	a.want(200, "GET /_search/scroll/"+scroll, "", "_shards.failed", "1")
	b.want(503, "GET /b/_search?allow_partial_search_results=false", "")
	b.want(503, "POST /b/_delete_by_query?q=tag:t1", "")
}
