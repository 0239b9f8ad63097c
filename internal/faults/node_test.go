//go:build faults && linux

package faults

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// node is a data folder on a host, and the process that serves it. Only the test's goroutine starts and ends that.
type node struct {
	*host
	disk
	cluster *cluster
	name    string
	flags   []string
	process *process // nil unless it is meant to run
}

type process struct {
	*exec.Cmd
	ended chan struct{}
	// These follow from its log.
	isVoter, etcdIsOutOfSpace atomic.Bool
}

func (n *node) data() string        { return filepath.Join(n.path, "data") }
func (n *node) peerAddress() string { return n.ip + ":9300" }

func (n *node) start() {
	c := n.cluster
	args := []string{
		"netns", "exec", n.namespace, os.Getenv(programVariable), "serve", "--no-repo",
		"--name", n.name, "--data", n.data(), "--listen", n.ip + ":9200", "--password-file", c.passwordFile,
	}
	p := &process{Cmd: exec.Command("ip", append(args, n.flags...)...), ended: make(chan struct{})}
	p.Dir, p.Env, p.SysProcAttr = n.path, append(os.Environ(), "GORACE=halt_on_error=1"), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := p.StderrPipe()
	expect.Success(c, err)
	expect.Success(c, p.Start())
	n.process = p
	go func() {
		defer close(p.ended)
		for lines := bufio.NewReader(output); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				_ = p.Wait() // its state says how it has ended
				return
			}
			c.journal.Print(n.name, ": ", line)
			p.isVoter.CompareAndSwap(false, strings.Contains(line, "the node is a voter"))
			p.etcdIsOutOfSpace.CompareAndSwap(false, strings.Contains(line, "etcd") && strings.Contains(line, syscall.ENOSPC.Error()))
		}
	}()
}

func (n *node) signal(s syscall.Signal) { _ = n.process.Process.Signal(s) } // supervise finds one that has ended

// end sends SIGKILL, or SIGTERM, and waits.
func (n *node) end(s syscall.Signal) {
	n.signal(s)
	<-n.process.ended
	if status := n.process.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL && (s == syscall.SIGKILL || status.ExitStatus() != 0) {
		n.judgeExit()
	}
	n.process = nil
}

// supervise starts a node again that has ended by itself.
func (n *node) supervise() {
	if n.process == nil {
		return
	}
	select {
	case <-n.process.ended:
		n.judgeExit()
		n.start()
	default:
	}
}

// judgeExit allows one cause only: etcd ends its process when it cannot write.
func (n *node) judgeExit() {
	if !n.process.etcdIsOutOfSpace.Load() {
		n.cluster.Fatalf("%s has ended by itself: %v", n.name, n.process.ProcessState)
	}
	n.cluster.note("%s has ended, as its disk was full", n.name)
}

var client = http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}

// send is safe for concurrent use.
func (n *node) send(timeout time.Duration, method, path, body string) (status int, reply []byte, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+n.ip+":9200"+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.SetBasicAuth("admin", n.cluster.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// call is a request that has to succeed.
func (n *node) call(method, path, body string, into any) error {
	status, reply, err := n.send(patience/4, method, path, body)
	if err != nil {
		return err
	} else if status != http.StatusOK {
		return fmt.Errorf("%s %s on %s: %d %s", method, path, n.name, status, reply)
	}
	return json.Unmarshal(reply, into)
}
