//go:build pipeline && unix

package night

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

// install builds the program, and puts it on the PATH.
func install(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "../../cmd/shardsmith").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// process is a running program. Its standard error goes to the test's log.
type process struct {
	*exec.Cmd
	t      *testing.T
	stdout strings.Builder
	wait   func() error
}

func start(t *testing.T, stdin io.Reader, env []string, program string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), program, args...), t: t}
	p.Env, p.Stdin, p.Stdout, p.Stderr = append(os.Environ(), env...), stdin, &p.stdout, t.Output()
	p.WaitDelay = patience
	p.wait = sync.OnceValue(p.Wait)
	expect.Success(t, p.Start())
	t.Cleanup(func() { _ = p.wait() })
	return p
}

// output waits for the process to succeed.
func (p *process) output() string {
	p.t.Helper()
	if err := p.wait(); err != nil {
		p.t.Fatalf("%v: %v", p.Args, err)
	}
	return p.stdout.String()
}

// kill sends SIGKILL, which must be what ends the process.
func (p *process) kill() {
	p.t.Helper()
	_ = p.Process.Kill()
	_ = p.wait()
	if p.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		p.t.Fatalf("%v had ended by itself: %v", p.Args, p.ProcessState)
	}
}

func startNode(t *testing.T) oracle.Server {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Success(t, err)
	address, root := free.Addr().String(), t.TempDir()
	expect.Success(t, free.Close())
	start(t, nil, nil, "shardsmith", "serve", "--listen", address, "--data", t.TempDir(), "--repo-root", root)
	node := oracle.Server{Product: "shardsmith", URL: "http://" + address, RepoRoot: root}
	eventually(t, func() error { return call(node, "/_cluster/health", nil, new(any)) })
	return node
}

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	expect.Success(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// patience is how long a step may take on a busy machine.
const patience = 2 * time.Minute

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Since(began) > patience || t.Failed() {
			t.Fatalf("%.3000s", err)
		}
	}
}
