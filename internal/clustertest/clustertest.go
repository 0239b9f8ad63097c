// Package clustertest answers: how does a test get a cluster, with its real etcd, in its own process?
package clustertest

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/etcd"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// Cluster is nodes on loopback, which end with the test. With TEST_LOG set, they log to standard error.
type Cluster struct {
	// Options has those of each node, by name. Nodes has the nodes that have been started.
	Options map[string]*server.Options
	Nodes   map[string]*servertest.Node

	t      testing.TB
	common server.Options
	peers  map[string]string
}

// New prepares nodes that know each other, with some options in common.
func New(t testing.TB, common server.Options, names ...string) *Cluster {
	c := &Cluster{t: t, common: common, Options: map[string]*server.Options{}, Nodes: map[string]*servertest.Node{}, peers: map[string]string{}}
	for _, name := range names {
		c.peers[name] = FreePorts(t)
		c.Prepare(name)
	}
	return c
}

// Start returns a cluster of the nodes a, b and c, once all have joined.
func Start(t testing.TB, common server.Options) *Cluster {
	c := New(t, common, "a", "b", "c")
	for name := range c.Options {
		c.Start(name)
	}
	c.Await("a", "3", "")
	return c
}

// Prepare makes the options of a node with an empty data folder, which knows the first ones.
func (c *Cluster) Prepare(name string) *server.Options {
	opts := c.common
	opts.Name, opts.Data, opts.Peers = name, c.t.TempDir(), &server.Peers{Nodes: c.peers, Etcd: etcd.Embedded{}}
	if c.peers[name] == "" {
		opts.Peers.Listen = FreePorts(c.t)
	}
	if given := c.common.Peers; given != nil {
		if opts.Peers.Secret = given.Secret; given.Etcd != nil {
			opts.Peers.Etcd = given.Etcd
		}
	}
	if os.Getenv("TEST_LOG") != "" {
		opts.Log = slog.New(slog.NewTextHandler(os.Stderr, nil)).With("on", name)
	}
	c.Options[name] = &opts
	return &opts
}

// Start starts a node, or starts it again. It joins in the background.
func (c *Cluster) Start(name string) *servertest.Node {
	c.Nodes[name] = servertest.Start(c.t, *c.Options[name])
	return c.Nodes[name]
}

// Stop stops a node gracefully.
func (c *Cluster) Stop(name string) {
	c.t.Helper()
	expect.Success(c.t, c.Nodes[name].Close())
	delete(c.Nodes, name)
}

// Await waits until a node sees so many nodes and, unless that is empty, at least a health.
func (c *Cluster) Await(name, nodes, health string) {
	c.t.Helper()
	path := "/_cluster/health?timeout=5s&wait_for_nodes=" + nodes
	if health != "" {
		path += "&wait_for_status=" + health
	}
	for try := 1; ; try++ {
		if r := c.Nodes[name].Do("GET", path, ""); r.Status == 200 {
			return
		} else if try == 24 {
			c.t.Fatalf("%s: %d %s", path, r.Status, r.Body)
		}
	}
}

// FreePorts returns an address on loopback that is free, as are the two ports above it. It lies below those that the system deals out.
// No other test gets it, in any process, even while its node is stopped: this one listens on the next port until it ends.
func FreePorts(t testing.TB) string {
	const ports = 3
	address := func(port int) string { return fmt.Sprint("127.0.0.1:", port) }
	for range 100 {
		first, free := 10_000+(ports+1)*rand.IntN(2000), 0
		claim, err := net.Listen("tcp", address(first+ports))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		for offset := range ports {
			if listener, err := net.Listen("tcp", address(first+offset)); err == nil && listener.Close() == nil {
				free++
			}
		}
		if free == ports {
			return address(first)
		}
	}
	t.Fatal("no ports are free")
	return ""
}
