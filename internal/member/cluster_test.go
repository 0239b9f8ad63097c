package member_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// load writes numbered documents through a node until it is stopped, and returns how many. All must be acknowledged.
func load(t *testing.T, n *servertest.Node, prefix string) (stop func() int) {
	var stopped atomic.Bool
	var done sync.WaitGroup
	written := 0
	done.Go(func() {
		for ; !stopped.Load(); written++ {
			if r := n.Do("PUT", fmt.Sprint("/x/_create/", prefix, written), fmt.Sprintf(`{"n":%d,"f%d":1}`, written, written%20)); r.Status != 201 {
				t.Errorf("%s%d: %d %s", prefix, written, r.Status, r.Body)
				return
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	return func() int {
		stopped.Store(true)
		done.Wait()
		return written
	}
}

func wantAll(t *testing.T, n *servertest.Node, prefix string, written int) {
	t.Helper()
	for i := range written {
		if got := n.Must("GET", fmt.Sprint("/x/_doc/", prefix, i), "").Get("_source.n"); got != strconv.Itoa(i) {
			t.Fatalf("%s%d has %s", prefix, i, got)
		}
	}
}

func TestAGracefulStopLeavesNoWriteInDoubt(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, server.Options{})
	c.Nodes["c"].Must("PUT", "/x", `{"settings":{"number_of_shards":3,"number_of_replicas":2}}`)
	c.Await("c", "3", "green")
	stops := map[string]func() int{}
	for _, prefix := range []string{"p", "q", "r", "s"} {
		stops[prefix] = load(t, c.Nodes["c"], prefix)
	}
	c.Stop("a")
	for prefix, stop := range stops {
		wantAll(t, c.Nodes["b"], prefix, stop())
	}
}

func TestALoneNodeGrowsAndItsNodesComeAndGo(t *testing.T) {
	t.Parallel()
	c := clustertest.New(t, server.Options{Peers: &server.Peers{Secret: strings.Repeat("s", 32)}}, "a", "b", "c")
	lone := *c.Options["a"]
	lone.Peers = nil
	first := servertest.Start(t, lone)
	first.Must("PUT", "/x", `{"settings":{"number_of_shards":3,"number_of_replicas":1,"unassigned.node_left.delayed_timeout":"0s"}}`)
	first.Must("PUT", "/x/_doc/old0", `{"n":0}`)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	for name := range c.Options {
		c.Start(name)
	}
	for c.Nodes["c"].Do("GET", "/_cluster/health", "").Status != 200 {
		time.Sleep(time.Millisecond)
	}
	c.Nodes["c"].Must("GET", "/x/_doc/old0", "") // no node serves before the data is in
	c.Await("c", "3", "green")
	stop := load(t, c.Nodes["c"], "new")
	c.Stop("a")
	c.Await("c", "2", "green")
	c.Prepare("a") // with an empty disk
	c.Start("a")
	c.Await("c", "3", "green")
	c.Stop("b")
	c.Await("c", "2", "green")
	written := stop()
	wantAll(t, c.Nodes["a"], "old", 1)
	wantAll(t, c.Nodes["a"], "new", written)

	c.Stop("a")
	for c.Nodes["c"].Do("GET", "/x/_doc/old0", "").Status != 503 {
		time.Sleep(50 * time.Millisecond)
	}
	if r := c.Nodes["c"].Do("PUT", "/x/_doc/minority", `{}`); r.Status != 503 {
		t.Errorf("a minority has answered %d %s", r.Status, r.Body)
	}
	o := operator{t, c}
	o.want("c", "GET /_cluster/health", "", 503, "error.type", "master_not_discovered_exception")
	o.want("c", "GET /_cluster/health?local", "", 200, "discovered_master", "false")
	o.want("c", "GET /_metrics", "", 200, "", "~shardsmith_cluster_quorum 0\n")
	c.Stop("c")
	for name := range c.Options {
		c.Start(name)
	}
	c.Await("b", "3", "green")
	wantAll(t, c.Nodes["b"], "new", written)
	c.Stop("a")
	lone.Data = c.Options["a"].Data
	if _, err := server.Start(t.Context(), lone); err == nil || !strings.Contains(err.Error(), "cluster's node") {
		t.Errorf("a member's folder has opened alone: %v", err)
	}
}

func TestANodeWithTheNameOfARunningOneIsRefused(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, server.Options{})
	twin := *c.Options["b"]
	twin.Data, twin.Listen, twin.Peers = t.TempDir(), "127.0.0.1:0", new(*twin.Peers)
	twin.Peers.Listen = clustertest.FreePorts(t)
	node, err := server.Start(t.Context(), twin)
	expect.Success(t, err)
	<-node.Done()
	expect.Error(t, node.Close(), "another node is running at")
	c.Stop("a")
	c.Await("c", "2", "green") // so b has kept its vote
}
