package member_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// operator sends requests, such as "GET /", to the nodes of a cluster.
type operator struct {
	*testing.T
	*clustertest.Cluster
}

// want checks a status, and pairs of a path into the body and the value there. A value that starts with ~ is a part of that.
func (o operator) want(node, request, body string, status int, pairs ...string) servertest.Response {
	o.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := o.Nodes[node].Do(method, path, body)
	if r.Status != status {
		o.Fatalf("%s: %d %s", request, r.Status, r.Body)
	}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if part, isPart := strings.CutPrefix(pairs[1], "~"); r.Get(pairs[0]) != part && (!isPart || !strings.Contains(r.Get(pairs[0]), part)) {
			o.Errorf("%s: %s is not %s in %s", request, pairs[0], pairs[1], r.Body)
		}
	}
	return r
}

func (o operator) table(path, want string) {
	o.Helper()
	if got := strings.Join(strings.Fields(o.want("a", "GET /_cat/"+path, "", 200).Body), " "); got != want {
		o.Errorf("%s: got %q, want %q", path, got, want)
	}
}

func (o operator) settle(index string) {
	o.Helper()
	o.want("a", "GET /_cluster/health/"+index+"?wait_for_status=green&wait_for_no_relocating_shards&wait_for_no_initializing_shards", "", 200)
}

func (o operator) reroute(query, command, members string, status int, pairs ...string) {
	o.Helper()
	o.want("a", "POST /_cluster/reroute"+query, fmt.Sprintf(`{"commands":[{%q:{"shard":0,%s}}]}`, command, members), status, pairs...)
}

func (o operator) explain(index string, primary bool, pairs ...string) {
	o.Helper()
	o.want("a", "GET /_cluster/allocation/explain", fmt.Sprintf(`{"index":%q,"shard":0,"primary":%t}`, index, primary), 200, pairs...)
}

func TestAClusterIsSeenAndSteered(t *testing.T) {
	t.Parallel()
	secret := strings.Repeat("k", 32)
	c := clustertest.New(t, server.Options{Peers: &server.Peers{Secret: secret}}, "a", "b", "c")
	for name, opts := range c.Options {
		opts.Attributes = map[string]string{"rack": "r-" + name}
		c.Start(name)
	}
	c.Await("a", "3", "")
	o := operator{t, c}
	for _, path := range []string{"/_nodes", "/_cluster/state", "/_cluster/settings?include_defaults", "/_metrics"} {
		if strings.Contains(o.want("b", "GET "+path, "", 200).Body, secret) {
			t.Errorf("%s shows the secret", path)
		}
	}
	o.seeNodes()
	o.countCopies()
	o.changeThroughTwoNodes()
	o.moveCopies()
	o.awaitARefreshThroughAStop()
	o.loseAndForcePrimaries()
}

func (o operator) seeNodes() {
	o.table("nodes?h=name,master", "a * b - c -")
	o.table("master?h=node", "a")
	o.table("nodeattrs?h=node,attr,value", "a rack r-a b rack r-b c rack r-c")
	for filter, names := range map[string]string{"_all": "abc", "_local": "b", "_master": "a", "rack:*c,a": "ac", "_all,data:false,c": "c"} {
		r := o.want("b", "GET /_nodes/"+filter+"/http", "", 200, "_nodes.successful", fmt.Sprint(len(names)))
		for _, name := range strings.Split(names, "") {
			if !strings.Contains(r.Body, strings.TrimPrefix(o.Nodes[name].URL(), "http://")) {
				o.Errorf("%s lacks the address of %s: %s", filter, name, r.Body)
			}
		}
	}
}

func (o operator) countCopies() {
	o.want("a", "PUT /x?wait_for_active_shards=all", `{"settings":{"number_of_shards":3}}`, 200, "shards_acknowledged", "true")
	o.want("b", "GET /_cluster/health?level=indices", "", 200, "status", "green", "active_shards", "6", "active_primary_shards", "3", "number_of_nodes", "3")
	o.want("c", "PUT /x/_doc/1?wait_for_active_shards=2", "{}", 201, "_shards", `{"total":2,"successful":2,"failed":0}`)
	o.want("c", "PUT /x/_doc/2?wait_for_active_shards=3&timeout=5ms", "{}", 503, "error.reason", "~(have 2, needed 3)")
	for api, copies := range map[string]string{"_refresh": "6", "_flush": "6", "_forcemerge": "6", "_forcemerge?primary_only": "3", "_cache/clear": "6"} {
		o.want("b", "POST /x/"+api, "", 200, "_shards.total", copies, "_shards.successful", copies)
	}
	o.want("b", "GET /x/_stats", "", 200, "_shards.successful", "6", "_all.primaries.docs.count", "1", "_all.total.docs.count", "2")
	o.want("b", "GET /_cluster/stats", "", 200, "indices.docs.count", "1", "indices.shards.replication", "1", "nodes.count.total", "3")
	o.want("b", "GET /_metrics", "", 200, "", "~shardsmith_cluster_nodes 3\n", "", `~shardsmith_cluster_copies{state="started"} 6`)
	o.table("allocation?h=node,shards", "a 2 b 2 c 2")
	o.table("segments?h=prirep,docs.count", "p 1 r 1")
	o.table("indices?h=docs.count,iito,pri.indexing.index_total", "1 2 1")
	for _, path := range strings.Fields(o.want("c", "GET /_cat", "", 200).Body)[1:] {
		if !strings.Contains(path, "{") {
			o.want("c", "GET "+path+"?h=*", "", 200)
		}
	}

	var waiting sync.WaitGroup
	waiting.Go(func() {
		if r := o.Nodes["b"].Do("PUT", "/x/_doc/2?wait_for_active_shards=3", "{}"); r.Get("_shards.successful") != "3" {
			o.Errorf("the wait for a third copy has ended with %s", r.Body)
		}
	})
	o.want("a", "PUT /x/_settings", `{"auto_expand_replicas":"0-all"}`, 200)
	waiting.Wait()
	o.want("c", "GET /x/_settings", "", 200, "x.settings.index.number_of_replicas", "2")
	o.table("indices?h=rep", "2")
	o.settle("x")
	o.want("a", "PUT /x/_settings", `{"replication.async":true}`, 200)
	o.want("c", "PUT /x/_doc/3", "{}", 201, "_shards", `{"total":3,"successful":1,"failed":0}`)

	o.want("a", "POST /x/_close", "", 200, "acknowledged", "true")
	o.want("b", "GET /x/_doc/1", "", 400, "error.type", "index_closed_exception")
	o.want("b", "POST /x/_open?wait_for_active_shards=all", "", 200, "shards_acknowledged", "true")
	o.want("c", "DELETE /x", "", 200, "acknowledged", "true")
	o.want("a", "HEAD /x", "", 404)
}

func (o operator) changeThroughTwoNodes() {
	o.want("a", "PUT /logs-1", `{"settings":{"number_of_replicas":0},"aliases":{"logs":{}}}`, 200)
	o.want("a", "PUT /logs/_doc/1?refresh", "{}", 201)
	var both sync.WaitGroup
	var rolled [2]string
	for i, name := range []string{"b", "c"} {
		both.Go(func() {
			rolled[i] = o.Nodes[name].Do("POST", "/logs/_rollover", `{"conditions":{"max_docs":1}}`).Get("shards_acknowledged")
		})
	}
	if both.Wait(); rolled != [2]string{"true", "false"} && rolled != [2]string{"false", "true"} {
		o.Errorf("two rollovers at once give %v", rolled)
	}
	o.table("aliases?h=index", "logs-000002")
	o.want("a", "DELETE /logs-*", "", 200)
}

func (o operator) moveCopies() {
	const nowhere = `{"settings":{"number_of_replicas":0,"routing.allocation.include.rack":"none"}}`
	o.want("a", "PUT /m?timeout=5ms", nowhere, 200, "shards_acknowledged", "false")
	o.explain("m", true, "can_allocate", "no", "node_allocation_decisions.2.deciders.0.decider", "filter")
	o.want("a", "PUT /m/_settings", `{"routing.allocation.include.rack":"r-b"}`, 200)
	o.want("a", "PUT /m/_doc/1", "{}", 201)
	o.want("a", "PUT /_cluster/settings", `{"transient":{"cluster.routing.allocation.exclude._name":["b","c"]}}`, 200)
	o.explain("m", true, "can_remain_on_current_node", "no", "can_move_to_other_node", "no")
	o.want("a", "PUT /m/_settings", `{"routing.allocation.include.rack":null}`, 200)
	o.settle("m")
	o.table("shards?h=node", "a")

	const move = `"index":"m","from_node":"a","to_node":"c"`
	o.reroute("", "move", move, 400, "error.reason", "~rules out the node [c]")
	o.reroute("?explain", "move", move, 200, "explanations.0.decisions.0.decision", "NO")
	o.want("a", "PUT /_cluster/settings", `{"transient":{"cluster.routing.allocation.exclude.*":null,"cluster.routing.allocation.enable":"primaries"}}`, 200)
	o.reroute("?dry_run", "move", move, 200, "state.routing_table.indices.m.shards.0.0.state", "RELOCATING")
	o.table("shards?h=node", "a")
	o.reroute("", "move", move, 200)
	o.settle("m")
	o.want("a", "PUT /m/_settings", `{"number_of_replicas":1}`, 200)
	o.explain("m", false, "can_allocate", "no", "unassigned_info.reason", "REPLICA_ADDED", "node_allocation_decisions.0.deciders.0.decider", "enable")
	o.reroute("", "allocate_replica", `"index":"m","node":"b"`, 200)
	o.settle("m")
	o.table("shards?h=prirep,node", "p c r b")
	o.reroute("?retry_failed", "cancel", `"index":"m","node":"c","allow_primary":true`, 200)
	o.table("shards?h=prirep,node,unassigned.reason", "p b r REROUTE_CANCELLED")
	o.want("a", "PUT /_cluster/settings", `{"transient":{"cluster.routing.allocation.enable":null}}`, 200)
	o.want("a", "GET /m/_doc/1", "", 200)
	o.want("a", "DELETE /m", "", 200)
}

func (o operator) awaitARefreshThroughAStop() {
	o.want("a", "PUT /w", `{"settings":{"refresh_interval":"1h","routing.allocation.include._name":"c"}}`, 200)
	o.want("a", "PUT /w/_settings", `{"routing.allocation.include._name":"b,c"}`, 200)
	o.settle("w")
	a, found := o.Nodes["a"], make(chan string)
	go func() {
		a.Do("PUT", "/w/_doc/1?refresh=wait_for", "{}")
		found <- a.Do("GET", "/w/_count", "").Get("count")
	}()
	for a.Do("GET", "/w/_doc/1", "").Status == 404 {
		time.Sleep(time.Millisecond)
	}
	o.Stop("c")
	o.Start("c")
	o.Await("a", "3", "green")
	for count := ""; count != "1"; {
		o.want("a", "POST /w/_refresh", "", 200)
		select {
		case count = <-found:
			if count != "1" {
				o.Fatalf("the write is answered while a search finds %q documents", count)
			}
		case <-time.After(10 * time.Millisecond):
		}
	}
	o.want("a", "DELETE /w", "", 200)
}

// The copy on c comes to have a write, in a term of its own, whose sequence number the new history gives to another.
func (o operator) loseAndForcePrimaries() {
	for index, node := range map[string]string{"sound": "a", "stale": "b", "empty": "c"} {
		o.want("a", "PUT /"+index, `{"settings":{"number_of_replicas":0,"routing.allocation.include._name":"`+node+`"}}`, 200)
		o.want("a", "PUT /"+index+"/_doc/old", "{}", 201)
	}
	o.want("a", "PUT /stale/_settings", `{"number_of_replicas":1,"routing.allocation.include._name":"b,c"}`, 200)
	o.settle("stale")
	o.Stop("b")
	o.want("a", "GET /_cluster/health?wait_for_nodes=2", "", 200, "status", "yellow", "delayed_unassigned_shards", "1")
	o.want("a", "PUT /stale/_doc/lost", "{}", 201, "_shards", `{"total":2,"successful":1,"failed":0}`)
	for start := time.Now(); o.Nodes["a"].Do("GET", "/stale/_stats?level=shards", "").Get("indices.stale.shards.0.0.seq_no.global_checkpoint") != "1"; time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			o.Fatal("the checkpoint does not come")
		}
	}
	o.Stop("c")
	o.Start("b")
	o.Await("b", "2", "")
	o.Await("a", "2", "")
	o.want("a", "GET /_cluster/health", "", 200, "status", "red", "unassigned_primary_shards", "2")
	o.want("a", "POST /_bulk?timeout=5ms", `{"index":{"_index":"stale"}}`+"\n{}\n"+`{"index":{"_index":"sound"}}`+"\n{}\n", 200,
		"items.0.index.error.type", "unavailable_shards_exception", "items.1.index.status", "201")
	o.explain("stale", true, "can_allocate", "no_valid_shard_copy", "allocate_explanation", "~[c]",
		"node_allocation_decisions.0.store.found", "false", "node_allocation_decisions.1.store", `{"found":true,"in_sync":false}`)

	o.reroute("", "allocate_stale_primary", `"index":"stale","node":"b"`, 400, "error.reason", "~accept_data_loss")
	o.reroute("", "allocate_stale_primary", `"index":"stale","node":"a","accept_data_loss":true`, 400, "error.reason", "~No data")
	o.reroute("", "allocate_empty_primary", `"index":"sound","node":"b","accept_data_loss":true`, 400, "error.reason", "~assigned already")
	o.reroute("", "allocate_stale_primary", `"index":"stale","node":"b","accept_data_loss":true`, 200)
	o.reroute("", "allocate_empty_primary", `"index":"empty","node":"a","accept_data_loss":true`, 200)
	o.want("a", "PUT /stale/_doc/new", "{}", 201, "_seq_no", "1", "_primary_term", "3")
	o.want("a", "PUT /empty/_doc/new", "{}", 201, "_seq_no", "0", "_primary_term", "2")
	o.Start("c")
	o.Await("a", "3", "green")
	o.reroute("", "cancel", `"index":"stale","node":"b","allow_primary":true`, 200)
	o.settle("")
	o.table("shards/stale,empty?h=index,prirep,node&s=index,prirep", "empty p c stale p c stale r b")
	for path, status := range map[string]int{"stale/_doc/old": 200, "stale/_doc/lost": 404, "stale/_doc/new": 200, "empty/_doc/old": 404, "empty/_doc/new": 200} {
		o.want("a", "GET /"+path, "", status)
	}
}
