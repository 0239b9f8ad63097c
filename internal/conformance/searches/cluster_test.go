//go:build servers

package searches

import (
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// incidental matches what two nodes' responses may differ in.
var incidental = regexp.MustCompile(`"(took|_primary_term)":\d+|"_?node":"[^"]*"`)

// It needs no other server: our lone node is the oracle, and every byte must agree.
func TestAClusterAnswersAsALoneNodeDoes(t *testing.T) {
	lone, cluster := servertest.New(t), clustertest.Start(t, server.Options{})
	c, docs, deleted := newCorpus(t, "synthetic3")
	c.bulkSize = 50 // as a shard indexes the parts of a large bulk side by side, in any order
	load := func(n *servertest.Node, preferences ...string) (orders []string) {
		c.Server = oracle.Server{URL: n.URL()}
		body := decodeJSON(t, encodeJSON(t, c.Ours.Config)).(obj)
		body["settings"] = obj{"index.number_of_replicas": 1, "index.refresh_interval": -1}
		maps.Copy(body["settings"].(obj), c.Ours.Config.Settings)
		n.Must("PUT", "/"+c.IndexName, string(encodeJSON(t, body)))
		cluster.Await("a", "3", "green")
		c.fill(t, docs, deleted)
		// Ties and the expansions of prefixes depend on segments, which each copy makes by itself.
		n.Must("POST", "/"+c.IndexName+"/_forcemerge?max_num_segments=1", "")
		n.Must("POST", "/"+c.IndexName+"/_refresh", "")
		for _, preference := range preferences {
			orders = append(orders, n.Must("GET", "/"+c.IndexName+"/_search?sort=_doc&size=9999&_source=false&preference="+preference, "").Get("hits"))
		}
		return orders
	}
	if len(slices.Compact(append(load(cluster.Nodes["a"], "_primary", "_replica"), load(lone, "_local")...))) > 1 {
		t.Fatal("the copies have their documents in different orders")
	}
	seed, _ := strconv.ParseUint(os.Getenv("TEST_SEED"), 10, 64)
	searches, random := 300, rand.New(rand.NewPCG(seed, 0))
	if count, err := strconv.Atoi(os.Getenv("TEST_SEARCHES")); err == nil {
		searches = count
	}
	compare := func() {
		names, answered := slices.Sorted(maps.Keys(cluster.Nodes)), 0
		for range searches {
			g := &gen{Rand: random, corpus: c, anchor: random.IntN(len(c.samples))}
			body := string(encodeJSON(t, allFeatures(g)))
			path := "/" + c.IndexName + "/_search" + pick(g, "", "", "?search_type=dfs_query_then_fetch", "?preference=_primary_first", "?routing=1", "?preference=_shards:0,2")
			got, want := cluster.Nodes[pick(g, names...)].Do("POST", path, body), lone.Do("POST", path, body)
			if incidental.ReplaceAllString(got.Body, "") != incidental.ReplaceAllString(want.Body, "") {
				t.Fatalf("TEST_SEED=%d: %s %s\ncluster: %.3000s\nlone:    %.3000s", seed, path, body, got.Body, want.Body)
			}
			if want.Status == 200 {
				answered++
			}
		}
		if t.Logf("%d of %d searches succeed on %d nodes", answered, searches, len(names)); 2*answered < searches {
			t.Error("too few searches succeed")
		}
	}
	compare()
	// A copy that is made anew might have other segments, and so break ties otherwise.
	cluster.Nodes["a"].Must("PUT", "/_cluster/settings", `{"transient":{"cluster.routing.allocation.enable":"none"}}`)
	cluster.Stop("b")
	compare()
}
