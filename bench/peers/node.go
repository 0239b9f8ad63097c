package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// node is a side of the suites http and cluster: one server, or the three of a cluster.
type node struct {
	*bench
	name      string
	processes []*process
	warmup    time.Duration
	// tuning has index settings that only this server knows.
	tuning map[string]any
	// leader returns the process that leads a cluster's consensus.
	leader func() (*process, error)
}

// serve starts our node with its defaults.
func (s *shardsmith) serve() (*node, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		err = free.Close()
	}
	if err == nil {
		_, err = s.emptyDir("node")
	}
	if err != nil {
		return nil, err
	}
	n := &node{bench: s.bench, name: s.name(), processes: []*process{s.process("node", free.Addr().String())}}
	return n.start()
}

func serveOpenSearch(b *bench) (*node, error) {
	return b.openSearchNode(b.openSearchProcess(b.Port, b.heapSize(), "", "")).start()
}

func (s *openSearch) node() *node { return s.openSearchNode(s.process) }

func (b *bench) openSearchNode(processes ...*process) *node {
	return &node{
		bench: b, name: "opensearch-" + openSearchVersion, processes: processes, warmup: b.Warmup,
		tuning: map[string]any{"merge.scheduler.auto_throttle": false, "translog.flush_threshold_size": "64gb"},
	}
}

func (n *node) clustered() bool { return len(n.processes) > 1 }

func (n *node) each(work func(*process) error) error {
	var group errgroup.Group
	for _, p := range n.processes {
		group.Go(func() error { return work(p) })
	}
	return group.Wait()
}

func (n *node) start() (*node, error) {
	err := n.each(func(p *process) error { return p.start() })
	if err == nil {
		err = n.awaitGreen()
	}
	if err != nil {
		return nil, errors.Join(err, n.close())
	}
	return n, nil
}

func (n *node) close() error { return n.each(func(p *process) error { return p.stop() }) }

// awaitIdle waits for the servers' background work.
func (n *node) awaitIdle() {
	_ = n.each(func(p *process) error { awaitIdle(p.pid); return nil })
}

// awaitGreen waits until a cluster has all of its nodes, and every copy is in sync and in its place.
func (n *node) awaitGreen() error {
	const path = "/_cluster/health?timeout=10m&wait_for_status=green&wait_for_no_relocating_shards=true&wait_for_nodes=3"
	if !n.clustered() {
		return nil
	}
	return n.persist(func() error { return n.do("GET", path, nil, nil) }) // a node that has not joined yet answers 503
}

// evenly rounds a number of clients up, so that every process has as many.
func (n *node) evenly(clients int) int {
	return clients + (len(n.processes)-clients%len(n.processes))%len(n.processes)
}

func (n *node) withClients(clients int, work func(i int, c *client) error) error {
	return withClients(n.ctx, addressesOf(n.processes), clients, work)
}

// do sends an untimed request and decodes its reply, unless that is nil.
func (n *node) do(method, path string, body []byte, reply any) error {
	return n.processes[0].do(n.ctx, method, path, body, reply)
}

// reset leaves an empty index, whose writes are on disk when they are answered.
func (n *node) reset(config []byte, more map[string]any) error {
	config, err := withSettings(config, n.tuning, map[string]any{
		"number_of_shards": len(n.processes), "number_of_replicas": min(len(n.processes)-1, 1),
		"translog.durability": "request", "requests.cache.enable": false,
	}, more)
	if err == nil {
		err = n.do("DELETE", indexPath+"?ignore_unavailable=true", nil, nil)
	}
	if err == nil {
		err = n.do("PUT", indexPath, config, nil)
	}
	if err != nil {
		return err
	}
	return n.awaitGreen()
}

// load sends bulk requests, and makes their documents searchable.
func (n *node) load(bodies [][]byte, clients int) error {
	if err := n.send(indexPath, bodies, clients); err != nil {
		return err
	}
	return n.do("POST", indexPath+"/_refresh", nil, nil)
}

// send posts bulk requests under a path.
func (n *node) send(path string, bodies [][]byte, clients int) error {
	var taken atomic.Int64
	return n.withClients(clients, func(_ int, c *client) error {
		for i := taken.Add(1); i <= int64(len(bodies)); i = taken.Add(1) {
			reply, err := c.do("POST", path+"/_bulk", bodies[i-1])
			if err != nil {
				return err
			}
			if !bytes.Contains(reply, []byte(`"errors":false`)) {
				_, reason, _ := bytes.Cut(reply, []byte(`"error":`))
				return fmt.Errorf("a document was rejected: %.1000s", reason)
			}
		}
		return nil
	})
}

// expectCount checks how many documents match a query, and waits for the server's background work.
func (n *node) expectCount(query string, want int64) error {
	defer n.awaitIdle()
	var reply struct{ Count int64 }
	err := errors.Join(n.do("POST", indexPath+"/_refresh", nil, nil), n.do("POST", indexPath+"/_count", []byte(`{"query":`+query+`}`), &reply))
	if err == nil && reply.Count != want {
		err = fmt.Errorf("%d documents match %s, not %d", reply.Count, query, want)
	}
	return err
}

const matchAll = `{"match_all":{}}`

// warm repeats a run for as long as the server needs.
func (n *node) warm(run timer) (err error) {
	for start := time.Now(); err == nil && time.Since(start) < n.warmup; {
		_, err = run()
	}
	return err
}
