package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// node is a side of the http suite: a server in a process of its own.
type node struct {
	ctx           context.Context
	name, address string
	pid           int
	warmup        time.Duration
	// tuning has index settings that only this server knows.
	tuning map[string]any
	close  func() error
}

// serve starts our node with its defaults.
func (s *shardsmith) serve() (*node, error) {
	dir, err := s.emptyDir("node")
	if err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		err = free.Close()
	}
	if err != nil {
		return nil, err
	}
	n := &node{ctx: s.ctx, name: s.name(), address: free.Addr().String()}
	cmd := exec.Command(s.program, "serve", "--listen", n.address, "--log-level", "warn")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	n.pid, n.close = cmd.Process.Pid, func() error { return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) }
	const patience = 10 * time.Second
	for start := time.Now(); time.Since(start) < patience && s.ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if err = n.do("GET", "/", nil, nil); err == nil {
			return n, nil
		}
	}
	return nil, errors.Join(errors.New("our node did not start"), err, n.close())
}

func (s *openSearch) node() *node {
	return &node{
		ctx: s.ctx, name: s.name(), address: strings.TrimPrefix(s.url, "http://"), pid: s.pid, warmup: s.Warmup, close: s.close,
		tuning: map[string]any{"merge.scheduler.auto_throttle": false, "translog.flush_threshold_size": "64gb"},
	}
}

// do sends an untimed request and decodes its reply, unless that is nil.
func (n *node) do(method, path string, body []byte, reply any) error {
	return withClients(n.ctx, n.address, 1, func(_ int, c *client) error {
		text, err := c.do(method, path, body)
		if err != nil || reply == nil {
			return err
		}
		return json.Unmarshal(text, reply)
	})
}

// reset leaves an empty index, whose writes are on disk when they are answered.
func (n *node) reset(config []byte, more map[string]any) error {
	config, err := withSettings(config, n.tuning, more, map[string]any{
		"number_of_shards": 1, "number_of_replicas": 0, "translog.durability": "request", "requests.cache.enable": false,
	})
	if err == nil {
		err = n.do("DELETE", indexPath+"?ignore_unavailable=true", nil, nil)
	}
	if err != nil {
		return err
	}
	return n.do("PUT", indexPath, config, nil)
}

// load sends bulk requests, and makes their documents searchable.
func (n *node) load(bodies [][]byte, clients int) error {
	var taken atomic.Int64
	err := withClients(n.ctx, n.address, clients, func(_ int, c *client) error {
		for i := taken.Add(1); i <= int64(len(bodies)); i = taken.Add(1) {
			reply, err := c.do("POST", indexPath+"/_bulk", bodies[i-1])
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
	if err != nil {
		return err
	}
	return n.do("POST", indexPath+"/_refresh", nil, nil)
}

// expectCount checks how many documents match a query, and waits for the server's background work.
func (n *node) expectCount(query string, want int64) error {
	defer awaitIdle(n.pid)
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
