package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
)

// openSearchVersion is the server that is a peer. Its jars and JDK also make the Lucene peer.
const openSearchVersion = "3.5.0"

// heapSize leaves room for each thread's indexing buffer, and for garbage.
func (b *bench) heapSize() string { return fmt.Sprint(min(2+b.threads, 8), "g") }

func (b *bench) openSearchTool(args ...string) *exec.Cmd {
	return exec.CommandContext(b.ctx, filepath.Join(b.root, "tools", "opensearch"), args...)
}

// compileJava compiles the program in a folder, and returns the command that runs it.
func (b *bench) compileJava(dir, class, jars string) ([]string, error) {
	jdk, err := output(b.openSearchTool("java", openSearchVersion))
	if err != nil {
		return nil, err
	}
	classes := filepath.Join(b.work, dir+"-classes")
	classPath := jars + ":" + classes
	_, err = output(exec.CommandContext(b.ctx, filepath.Join(jdk, "bin", "javac"),
		"-proc:none", "-cp", classPath, "-sourcepath", dir, "-d", classes, filepath.Join(dir, class+".java")))
	return []string{
		filepath.Join(jdk, "bin", "java"),
		"-Xms" + b.heapSize(), "-Xmx" + b.heapSize(), "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages", "-XX:+AlwaysPreTouch",
		"-Xlog:disable", "-Xlog:all=warning:stderr", "--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED",
		"-cp", classPath, class,
	}, err
}

// lucene is one long-lived JVM that runs lucene/Peer.java.
type lucene struct {
	*bench
	jvm      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	version  string
}

func startLucene(b *bench) (*lucene, error) {
	home, err := output(b.openSearchTool("home", openSearchVersion))
	if err != nil {
		return nil, err
	}
	command, err := b.compileJava("lucene", "Peer", filepath.Join(home, "lib", "*"))
	if err != nil {
		return nil, err
	}
	l := &lucene{bench: b, jvm: exec.CommandContext(b.ctx, command[0], command[1:]...)}
	var replies io.Reader
	if l.requests, replies, err = startPiped(l.jvm); err != nil {
		return nil, err
	}
	l.replies = json.NewDecoder(replies)
	var reply struct{ Version string }
	if err := l.ask(map[string]string{"verb": "version"}, &reply); err != nil {
		return nil, errors.Join(err, l.close())
	}
	l.version = reply.Version
	return l, nil
}

func (l *lucene) ask(request, reply any) error {
	if err := cmp.Or(json.NewEncoder(l.requests).Encode(request), l.replies.Decode(reply)); err != nil {
		return fmt.Errorf("the JVM did not answer: %w", err)
	}
	return nil
}

func (l *lucene) name() string { return "lucene-" + l.version }
func (*lucene) warmsUp() bool  { return true }
func (l *lucene) close() error { return errors.Join(l.requests.Close(), l.jvm.Wait()) }

func (l *lucene) plans(c *corpus) ([]plan, error) {
	return libraryPlans(l.bench, c, "lucene", func(request libraryRequest) (built, error) {
		var reply struct{ Documents int64 }
		took, err := timeWork(l.jvm.Process.Pid, func() error { return l.ask(request, &reply) })
		return built{cost: took, documents: reply.Documents, luceneDir: func() (string, error) { return request.Dir, nil }}, err
	})
}

// statistics describes each field of the one segment in dir.
func (l *lucene) statistics(dir string) (fields map[string]string, err error) {
	err = l.ask(map[string]string{"verb": "statistics", "dir": dir}, &fields)
	return fields, err
}
