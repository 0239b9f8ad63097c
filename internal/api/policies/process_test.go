package policies_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/etcd"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// This file runs nodes as processes of the test's own program, so that they can be killed. They share a folder with
// the file "clock", and with a file in "traps" for each line of the log at which the node that writes it is to die.

const nodeVariable = "TEST_POLICIES_NODE"

type nodeSpec struct {
	Name, Folder, Listen string
	// Peers is nil for a lone node.
	Peers map[string]string
}

// serveIfAsked makes the process a node, until its input ends.
func serveIfAsked() {
	var spec nodeSpec
	if json.Unmarshal([]byte(os.Getenv(nodeVariable)), &spec) != nil {
		return
	}
	opts := server.Options{
		Name: spec.Name, Data: filepath.Join(spec.Folder, spec.Name), Listen: spec.Listen, RepoRoots: []string{spec.Folder},
		Attributes: map[string]string{"box": spec.Name},
		Log:        slog.New(slog.NewTextHandler(trapper(spec.Folder), &slog.HandlerOptions{Level: slog.LevelDebug})),
		Clock: func() time.Time {
			text, _ := os.ReadFile(filepath.Join(spec.Folder, "clock"))
			elapsed, _ := strconv.ParseInt(string(text), 10, 64)
			return epoch.Add(time.Duration(elapsed))
		},
	}
	if spec.Peers != nil {
		opts.Peers = &server.Peers{Nodes: spec.Peers, Etcd: etcd.Embedded{}}
	}
	if _, err := server.Start(context.Background(), opts); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

// trapper is a log that kills its process at a line which has a trap's text. Each trap springs once.
type trapper string

func (folder trapper) Write(line []byte) (int, error) {
	if os.Getenv("TEST_LOG") != "" && !strings.Contains(string(line), "msg=request") {
		_, _ = os.Stderr.Write(line)
	}
	traps, _ := filepath.Glob(filepath.Join(string(folder), "traps", "*"))
	for _, trap := range traps {
		if text, err := os.ReadFile(trap); err == nil && strings.Contains(string(line), string(text)) && os.Remove(trap) == nil {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	}
	return len(line), nil
}

// processes are nodes, of which each starts again when it has died.
type processes struct {
	client
	folder string
	urls   []string
}

// startProcesses starts a node for each kind of box, and returns once all serve.
func startProcesses(t *testing.T, traps []string, boxes ...string) *processes {
	p := &processes{folder: t.TempDir()}
	p.client = client{t, p.ask}
	expect.Success(t, os.Mkdir(filepath.Join(p.folder, "traps"), 0o700))
	for i, text := range traps {
		expect.Success(t, os.WriteFile(filepath.Join(p.folder, "traps", fmt.Sprint(i)), []byte(text), 0o600))
	}
	taken := map[string]bool{"": true}
	freePorts := func() (address string) {
		for taken[address] {
			address = clustertest.FreePorts(t)
		}
		taken[address] = true
		return address
	}
	var peers map[string]string
	if len(boxes) > 1 {
		peers = map[string]string{}
		for _, box := range boxes {
			peers[box] = freePorts()
		}
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, box := range boxes {
		spec := nodeSpec{box, p.folder, freePorts(), peers}
		p.urls = append(p.urls, "http://"+spec.Listen)
		running.Go(func() { keepRunning(t, spec) })
	}
	p.await("/_cluster/health", fmt.Sprint("number_of_nodes=", len(boxes)))
	return p
}

func keepRunning(t *testing.T, spec nodeSpec) {
	encoded, _ := json.Marshal(spec)
	for t.Context().Err() == nil {
		node := exec.CommandContext(t.Context(), os.Args[0])
		node.Env, node.Stderr = append(os.Environ(), nodeVariable+"="+string(encoded)), os.Stderr
		if _, err := node.StdinPipe(); err != nil {
			t.Error(err)
			return
		}
		if err := node.Run(); node.ProcessState != nil && node.ProcessState.ExitCode() == 2 {
			t.Errorf("the node %s has crashed: %v", spec.Name, err)
		}
		time.Sleep(200 * time.Millisecond) // a pause between starts, on which nothing depends
	}
}

// ask sends a request, which may be repeated, until some node answers it.
func (p *processes) ask(method, path, body string) (r servertest.Response) {
	try := 0
	eventually(p.t, func() string {
		try++
		if r = send(method, p.urls[try%len(p.urls)]+path, body); r.Status == 0 || r.Status >= 500 {
			return fmt.Sprint(method, " ", path, ": ", r.Status, " ", r.Body)
		}
		return ""
	})
	return r
}

func (p *processes) setClock(elapsed time.Duration) {
	next := filepath.Join(p.folder, "next")
	expect.Success(p.t, os.WriteFile(next, []byte(fmt.Sprint(int64(elapsed))), 0o600))
	eventually(p.t, func() string { // on Windows, not while a node reads it
		if err := os.Rename(next, filepath.Join(p.folder, "clock")); err != nil {
			return err.Error()
		}
		return ""
	})
}

// awaitTraps returns once all have sprung.
func (p *processes) awaitTraps() {
	eventually(p.t, func() string {
		traps, _ := filepath.Glob(filepath.Join(p.folder, "traps", "*"))
		for _, trap := range traps {
			if text, err := os.ReadFile(trap); err == nil {
				return "no node has come to " + string(text)
			}
		}
		return ""
	})
}
