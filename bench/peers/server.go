package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is one server, which may be started again with its data.
type process struct {
	name, address string
	dir, indices  string // its folder, and that of its shards
	repos         string // where it may keep snapshots
	pid           int
	// stop does nothing unless it runs, and kill does not wait.
	start, stop, kill func() error
}

func addressesOf(processes []*process) (addresses []string) {
	for _, p := range processes {
		addresses = append(addresses, p.address)
	}
	return addresses
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func (p *process) do(ctx context.Context, method, path string, body []byte, reply any) error {
	return withClients(ctx, []string{p.address}, 1, func(_ int, c *client) error {
		text, err := c.do(method, path, body)
		if err != nil || reply == nil {
			return err
		}
		return json.Unmarshal(text, reply)
	})
}

// persist tries until it succeeds, for at most two minutes.
func (b *bench) persist(try func() error) error {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if err := try(); err == nil || b.ctx.Err() != nil || time.Since(start) > 2*time.Minute {
			return err
		}
	}
}

// process prepares one of our nodes.
func (s *shardsmith) process(name, address string, flags ...string) *process {
	p := &process{name: name, address: address, dir: filepath.Join(s.work, name)}
	p.indices, p.repos = filepath.Join(p.dir, "indices"), filepath.Join(s.work, "snapshots") // the default
	var ended chan error
	p.start = func() error {
		if ended != nil { // it has been killed
			<-ended
		}
		cmd := exec.Command(s.program, append([]string{"serve", "--name", name, "--data", p.dir, "--listen", address, "--log-level", "warn"}, flags...)...)
		cmd.Dir, cmd.Stderr = s.work, os.Stderr
		if err := cmd.Start(); err != nil {
			return err
		}
		exit := make(chan error, 1)
		go func() {
			exit <- cmd.Wait()
			close(exit)
		}()
		p.pid, p.kill, ended = cmd.Process.Pid, cmd.Process.Kill, exit
		p.stop = func() error {
			_ = cmd.Process.Signal(syscall.SIGTERM) // unless it has ended
			return <-exit
		}
		err := s.persist(func() error {
			if len(exit) > 0 {
				return nil
			}
			return p.do(s.ctx, "GET", "/", nil, nil)
		})
		if len(exit) > 0 {
			return fmt.Errorf("our node %s did not start", name)
		}
		return err
	}
	p.stop = func() error { return nil }
	return p
}

// openSearchProcess prepares a node that is tuned for loading. It is alone unless there are lines for discovery.
func (b *bench) openSearchProcess(port int, heap, discovery, settings string) *process {
	p := &process{name: fmt.Sprint("opensearch-", port), address: loopback(port)}
	p.dir = filepath.Join(b.work, p.name)
	p.indices, p.repos = filepath.Join(p.dir, "data", "nodes", "0", "indices"), filepath.Join(p.dir, "repo")
	p.start = func() error {
		start := b.openSearchTool("start", openSearchVersion, strconv.Itoa(port), p.dir, heap)
		start.Env = append(os.Environ(), "SERVER_JAVA_OPTS=-XX:-UseG1GC -XX:+UseParallelGC -XX:+UseTransparentHugePages", "SERVER_DISCOVERY="+discovery,
			"SERVER_SETTINGS=node.name: "+p.name+"\nindices.memory.index_buffer_size: 50%\nindices.breaker.total.use_real_memory: false\n"+settings)
		if _, err := output(start); err != nil {
			return err
		}
		pid, err := os.ReadFile(filepath.Join(p.dir, "pid"))
		if err == nil {
			p.pid, err = strconv.Atoi(strings.TrimSpace(string(pid)))
		}
		return err
	}
	p.stop = func() error {
		stop := b.openSearchTool("stop", p.dir)
		_, err := output(exec.Command(stop.Path, stop.Args[1:]...)) // even after an interrupt
		return err
	}
	p.kill = func() error {
		server, err := os.FindProcess(p.pid)
		if err != nil {
			return err
		}
		return errors.Join(server.Kill(), os.Remove(filepath.Join(p.dir, "pid")))
	}
	return p
}
