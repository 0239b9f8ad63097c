//go:build faults && linux

package faults

import (
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// patience is how long a step may take on a busy machine.
const patience = 3 * time.Minute

// cluster is the nodes of one test.
type cluster struct {
	*testing.T
	*network
	seed                               uint64
	password, passwordFile, secretFile string
	// journal has the nodes' logs between the test's own steps.
	journal *log.Logger
	present atomic.Pointer[[]*node]
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{T: t, network: newNetwork(t), seed: uint64(time.Now().UnixNano()), password: rand.Text()}
	if text := os.Getenv("TEST_SEED"); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		expect.Success(t, err)
		c.seed = seed
	}
	dir := t.TempDir()
	c.passwordFile, c.secretFile = filepath.Join(dir, "password"), filepath.Join(dir, "secret")
	expect.Success(t, os.WriteFile(c.passwordFile, []byte(c.password), 0o600))
	expect.Success(t, os.WriteFile(c.secretFile, []byte(rand.Text()+rand.Text()), 0o600))
	file, err := os.CreateTemp("", "shardsmith-faults-*.log")
	expect.Success(t, err)
	t.Cleanup(func() {
		if _ = file.Close(); t.Failed() || os.Getenv("TEST_LOG") != "" {
			t.Log("the nodes' logs are in", file.Name())
		} else {
			_ = os.Remove(file.Name())
		}
	})
	c.journal = log.New(file, "", log.Lmicroseconds)
	c.present.Store(new([]*node))
	c.note("TEST_SEED=%d", c.seed)
	return c
}

func (c *cluster) note(format string, args ...any) {
	c.Helper()
	c.Logf(time.Now().Format("15:04:05.0 ")+format, args...)
	c.journal.Printf("== "+format, args...)
}

// nodes returns those that are not gone for good. It is safe for concurrent use.
func (c *cluster) nodes() []*node { return *c.present.Load() }

// add returns a node with an empty disk, which is yet to start.
func (c *cluster) add(name string, on *host) *node {
	n := &node{host: on, disk: newDisk(c.T), cluster: c, name: name}
	c.Cleanup(func() {
		if n.process != nil {
			n.end(syscall.SIGKILL)
		}
	})
	c.present.Store(new(append(slices.Clone(c.nodes()), n)))
	return n
}

// destroy ends a node for good.
func (c *cluster) destroy(n *node) {
	n.end(syscall.SIGKILL)
	c.present.Store(new(slices.DeleteFunc(slices.Clone(c.nodes()), func(other *node) bool { return other == n })))
}

// join starts a node that is told of some peers.
func (c *cluster) join(n *node, peers ...*node) {
	var list []string
	for _, p := range peers {
		list = append(list, p.name+"="+p.peerAddress())
	}
	n.flags = []string{"--peer-listen", n.peerAddress(), "--peers", strings.Join(list, ","), "--peer-secret-file", c.secretFile}
	n.start()
}

func (c *cluster) supervise() {
	for _, n := range c.nodes() {
		n.supervise()
	}
}

// eventually waits until something holds.
func (c *cluster) eventually(what string, check func() error) {
	c.Helper()
	for began, noted := time.Now(), time.Now(); ; time.Sleep(100 * time.Millisecond) {
		c.supervise()
		if err := check(); err == nil {
			return
		} else if time.Since(began) > patience || c.Failed() {
			c.Fatalf("it never came to %s: %.3000s", what, err)
		} else if time.Since(noted) > 3*time.Second {
			c.journal.Printf("== waiting for %s: %.3000s", what, err)
			noted = time.Now()
		}
	}
}

type health struct {
	Status     string
	Nodes      int `json:"number_of_nodes"`
	Relocating int `json:"relocating_shards"`
}

// awaitGreen waits until each node finds all nodes there, and all copies in place.
func (c *cluster) awaitGreen() {
	c.Helper()
	c.eventually("green", func() error {
		for _, n := range c.nodes() {
			var got health
			if err := n.call("GET", "/_cluster/health", "", &got); err != nil {
				return err
			} else if got != (health{"green", len(c.nodes()), 0}) {
				_, shards, _ := n.send(time.Second, "GET", "/_cat/shards", "")
				return fmt.Errorf("%s has %+v\n%s", n.name, got, shards)
			}
		}
		return nil
	})
	c.note("green")
}

// indices are those that the clients use. The copies of "one" are soon made elsewhere, and "ruled" keeps changing its mapping.
var indices = []struct {
	name             string
	shards, replicas int
	delay            string
}{{"one", 3, 1, "1s"}, {"two", 2, 2, "1m"}, {"ruled", 2, 1, "1m"}}

func (c *cluster) createIndices(through *node, withReplicas bool) {
	for _, x := range indices {
		if !withReplicas {
			x.replicas = 0
		}
		body := fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":%d,"unassigned.node_left.delayed_timeout":%q},
			"mappings":{"properties":{"value":{"type":"keyword"},"tag":{"type":"keyword"}}}}`, x.shards, x.replicas, x.delay)
		c.eventually("the index "+x.name, func() error {
			if through.call("GET", "/"+x.name, "", new(any)) == nil {
				return nil
			}
			return through.call("PUT", "/"+x.name, body, new(any))
		})
	}
}
