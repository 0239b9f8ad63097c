package cluster_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// holds checks the status of a GET, and pairs of a path into its body and the value there.
func holds(t *testing.T, n *servertest.Node, path string, status int, pairs ...string) {
	t.Helper()
	response := n.Do("GET", path, "")
	if response.Status != status {
		t.Fatalf("%s gives %d, not %d: %s", path, response.Status, status, response.Body)
	}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if got := response.Get(pairs[0]); got != pairs[1] {
			t.Errorf("%s has %s = %q, not %q", path, pairs[0], got, pairs[1])
		}
	}
}

func nodeID(n *servertest.Node) string {
	return n.Must("GET", "/_cluster/state/master_node", "").Get("master_node")
}

func TestEachProfileSaysWhatItsClientsCheck(t *testing.T) {
	n := servertest.New(t)
	holds(t, n, "/", 200, "version.number", "8.19.0", "version.build_flavor", "default", "version.distribution", "",
		"tagline", "You Know, for Search", "shardsmith.name", "shardsmith", "version.minimum_wire_compatibility_version", "7.17.0")
	holds(t, n, "/_license", 200, "license.status", "active")
	holds(t, n, "/_xpack?categories=features", 200, "features.ilm.available", "true", "features.ml.available", "false", "license", "")
	if head := n.Must("HEAD", "/", ""); head.Body != "" {
		t.Errorf("HEAD has the body %s", head.Body)
	}

	n = servertest.Start(t, server.Options{Profile: "opensearch-2.11.1"})
	holds(t, n, "/", 200, "version.number", "2.11.1", "version.distribution", "opensearch", "version.build_flavor", "")
	holds(t, n, "/_nodes/http", 200, "nodes."+nodeID(n)+".roles", `["cluster_manager","data"]`)
}

func TestNodesAreChosenByFilters(t *testing.T) {
	n := servertest.Start(t, server.Options{Name: "node-1", Attributes: map[string]string{"rack": "r2"}})
	own := "nodes." + nodeID(n)
	for _, path := range []string{"/_nodes", "/_nodes/http", "/_nodes/_all/http", "/_nodes/_local/http,jvm", "/_nodes/node-*", "/_nodes/rack:r*/http"} {
		holds(t, n, path, 200, own+".http.publish_address", strings.TrimPrefix(n.URL(), "http://"), own+".ip", "127.0.0.1", own+".version", "8.19.0", own+".jvm", "")
	}
	for _, path := range []string{"/_nodes/other", "/_nodes/_all,data:false/http", "/_nodes/rack:r1/stats"} {
		holds(t, n, path, 200, "nodes", "{}", "_nodes.total", "0")
	}
	holds(t, n, "/_nodes/settings?flat_settings", 200, own+".settings.node.attr.rack", "r2", own+".http", "")
	holds(t, n, "/_nodes/hot_threads", 400)
	holds(t, n, "/_nodes/stats/nonsense", 400, "error.reason", "request contains unrecognized metric: [nonsense]")
}

func TestHealthWaitsForWhatItIsAskedFor(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a", `{"settings": {"number_of_shards": 2, "number_of_replicas": 3}}`)
	n.Must("PUT", "/b", `{"settings": {"auto_expand_replicas": "0-all"}}`)
	holds(t, n, "/_cluster/health/a?level=shards", 200, "status", "yellow", "active_shards", "2", "unassigned_shards", "6",
		"active_shards_percent_as_number", "25", "indices.a.shards.1.unassigned_shards", "3", "indices.b", "")
	for query, status := range map[string]int{
		"/b?wait_for_status=green": 200, "?wait_for_status=YELLOW": 200, "?wait_for_status=green": 408, "?wait_for_status=blue": 400,
		"?wait_for_active_shards=3": 200, "?wait_for_active_shards=4": 408, "?wait_for_active_shards=all": 408, "/b?wait_for_active_shards=all": 200,
		"?wait_for_nodes=1": 200, "?wait_for_nodes=ge(1)": 200, "?wait_for_nodes=%3C2": 200, "?wait_for_nodes=%3E1": 408, "?wait_for_nodes=ge(": 400,
		"?wait_for_events=languid&wait_for_no_initializing_shards": 200, "/none*?level=indices": 200,
	} {
		holds(t, n, "/_cluster/health"+query+"&timeout=1ms", status)
	}
	holds(t, n, "/_cluster/health/c?timeout=0s", http.StatusRequestTimeout, "status", "red", "timed_out", "true")

	answer := make(chan servertest.Response)
	go func() { answer <- n.Do("GET", "/_cluster/health/a,c?wait_for_status=green", "") }()
	time.Sleep(10 * time.Millisecond) // so that it most likely waits
	n.Must("PUT", "/c", "")
	n.Must("PUT", "/a,c/_settings", `{"number_of_replicas": 0}`)
	if got := <-answer; got.Status != 200 || got.Get("active_shards") != "3" {
		t.Errorf("the wait ended with %d %s", got.Status, got.Body)
	}
}

func TestADamagedShardIsRed(t *testing.T) {
	opts := server.Options{Data: t.TempDir()}
	n := servertest.Start(t, opts)
	n.Must("PUT", "/a", `{"settings": {"number_of_shards": 2}}`)
	n.Must("PUT", "/_cluster/settings", `{"persistent": {"search.max_buckets": 5}, "transient": {"search.max_buckets": 6}}`)
	uuid := n.Must("GET", "/a/_stats", "").Get("indices.a.uuid")
	if err := n.Close(); err != nil {
		t.Fatal(err)
	}
	commits, _ := filepath.Glob(filepath.Join(opts.Data, "*", uuid, "1", "commit*"))
	if len(commits) != 1 {
		t.Fatalf("the shard has the commits %v", commits)
	}
	if err := os.WriteFile(commits[0], []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}

	n = servertest.Start(t, opts)
	holds(t, n, "/_cluster/settings", 200, "persistent.search.max_buckets", "5", "transient", "{}")
	holds(t, n, "/_cluster/health?level=shards", 200, "status", "red", "unassigned_primary_shards", "1",
		"indices.a.shards.0.status", "yellow", "indices.a.shards.1.primary_active", "false")
	holds(t, n, "/_cluster/state/routing_table", 200, "routing_table.indices.a.shards.0.0.node", nodeID(n), "routing_table.indices.a.shards.1.0.state", "UNASSIGNED")
	holds(t, n, "/a/_stats", 200, "_shards", `{"failed":0,"successful":1,"total":4}`)
	why := n.Must("GET", "/_cluster/allocation/explain", "")
	if why.Get("can_allocate") != "no_valid_shard_copy" || !strings.Contains(why.Get("unassigned_info.details"), filepath.Base(commits[0])) {
		t.Errorf("the explanation is %s", why.Body)
	}
	if text := n.Must("GET", "/_metrics", "").Body; !strings.Contains(text, `unavailable_shards{index="a"} 1`) {
		t.Errorf("the metrics are %s", text)
	}
	n.Must("POST", "/_cluster/reroute?retry_failed", "")
	if r := n.Do("POST", "/_cluster/reroute", `{"commands": [{"cancel": {"index": "a", "shard": 0, "node": "n"}}]}`); r.Status != 400 {
		t.Errorf("a lone node takes a command: %s", r.Body)
	}
	why = n.Must("POST", "/_cluster/allocation/explain", `{"index": "a", "shard": 0, "primary": false}`)
	if why.Get("node_allocation_decisions.0.deciders.0.decider") != "same_shard" {
		t.Errorf("that of a replica is %s", why.Body)
	}
}

func TestStateHasWhatClientsRouteBy(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a", `{"settings": {"number_of_shards": 5, "hidden": true, "blocks.write": true}, "aliases": {"x": {}}}`)
	n.Must("PUT", "/b", `{"settings": {"number_of_shards": 4, "routing_partition_size": 2}, "mappings": {"_routing": {"required": true}}}`)
	holds(t, n, "/_cluster/state", 200, "metadata.indices.a.routing_num_shards", "640", "metadata.indices.a.aliases", `["x"]`,
		"metadata.indices.a.primary_terms.4", "1", "blocks.indices.a.8.levels", `["write"]`, "metadata.indices.b.settings.index.routing_partition_size", "2")
	holds(t, n, "/_cluster/state/metadata/x", 200, "metadata.indices.a.state", "open", "metadata.indices.b", "")
	holds(t, n, "/_cluster/state/metadata?wait_for_metadata_version=1", 200, "wait_for_timed_out", "false", "metadata.indices.b.state", "open")
	holds(t, n, "/_cluster/state?wait_for_metadata_version=1000&wait_for_timeout=1ms", 200, "wait_for_timed_out", "true", "metadata", "")
}

func TestStatisticsCountWhatHasHappened(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a", `{"settings": {"refresh_interval": -1}, "mappings": {"properties": {"n": {"type": "nested"}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"n": [{}, {}]}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{}`)
	n.Do("PUT", "/a/_create/2", `{}`)
	n.Must("GET", "/a/_doc/1", "")
	n.Do("GET", "/a/_doc/3", "")
	scroll := n.Must("GET", "/a/_search?scroll=1m&size=1", "").Get("_scroll_id")
	holds(t, n, "/a/_stats?level=shards", 200, "_all.total.docs.count", "4", "_all.total.indexing.index_total", "2", "_all.total.indexing.index_failed", "1",
		"_all.total.get", `{"exists_total":1,"missing_total":1,"total":2}`, "_all.total.search", `{"open_contexts":1,"query_total":1}`,
		"_all.total.refresh.total", "2", "indices.a.shards.0.0.seq_no.max_seq_no", "1")
	holds(t, n, "/a/_segments", 200, "indices.a.shards.0.0.segments._0.num_docs", "3", "indices.a.shards.0.0.segments._1.num_docs", "1")

	n.Must("DELETE", "/_search/scroll/"+scroll, "")
	n.Must("POST", "/a/_forcemerge?max_num_segments=1", "")
	n.Must("POST", "/a/_refresh", "")
	own := "nodes." + nodeID(n) + ".indices"
	holds(t, n, "/_nodes/stats/indices/merge,search?level=indices", 200, own+".merges.total", "1", own+".indices.a.search.open_contexts", "0", own+".docs", "")
	holds(t, n, "/_cluster/stats?human", 200, "status", "yellow", "indices.docs.count", "4", "indices.segments.count", "1", "indices.segments.index_writer_memory", "0b")

	n.Must("PUT", "/b", `{"settings": {"refresh_interval": "1ms"}}`)
	n.Must("PUT", "/b/_doc/1?refresh=wait_for", `{}`)
	if refreshes := n.Must("GET", "/_cat/indices/b?h=refresh.total", "").Body; refreshes == "0\n" {
		t.Error("a timed refresh is not counted")
	}
}

func TestTablesChooseSortAndAlignTheirColumns(t *testing.T) {
	n := servertest.Start(t, server.Options{Name: "one", Attributes: map[string]string{"rack": "r2"}})
	n.Must("PUT", "/a", `{"settings": {"number_of_shards": 10, "number_of_replicas": 0}, "aliases": {"some": {"filter": {"term": {"x": 1}}}}}`)
	n.Must("PUT", "/longer", `{"settings": {"number_of_shards": 9}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"x": 1}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{"x": 2}`)
	for path, want := range map[string]string{
		"indices?v&h=i,pri,health&s=pri":                  "i      pri health\nlonger   9 yellow\na       10 green\n",
		"indices/a?v&h=docs.*,nothing":                    "docs.count docs.deleted\n         2            0\n",
		"indices/longer?h=ss&pri&bytes=b&format=json":     `[{"ss":"0","pri.ss":"0"}]`,
		"count?ts=false":                                  "2\n",
		"count/some?h=count":                              "1\n",
		"allocation?h=node,shards,disk.total&format=json": `[{"node":"one","shards":"19","disk.total":null},{"node":"UNASSIGNED","shards":"9","disk.total":null}]`,
		"health?h=status,unassign,asp":                    "yellow 9 67.9%\n",
		"nodeattrs?h=attr,value":                          "rack r2\n",
		"master?h=node":                                   "one\n",
		"nodes?h=name,master,indexing.index_total":        "one * 2\n",
		"plugins?v":                 "name component version\n",
		"pending_tasks?format=json": "[]",
	} {
		if got := n.Must("GET", "/_cat/"+path, "").Body; got != want {
			t.Errorf("%s gives\n%s\nnot\n%s", path, got, want)
		}
	}
	for _, path := range []string{"indices?s=nothing", "indices?bytes=lots", "indices?format=yaml"} {
		holds(t, n, "/_cat/"+path, 400)
	}
	holds(t, n, "/_cat/shards/missing", 404)
	// Each table that is listed exists, and can fill all of its columns.
	for _, path := range strings.Fields(n.Must("GET", "/_cat", "").Body)[1:] {
		if !strings.Contains(path, "{") {
			n.Must("GET", path+"?h=*", "")
			n.Must("GET", path+"?help", "")
		}
	}
}
