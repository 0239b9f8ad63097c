package oracle

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

//go:embed java/*.java
var javaSources embed.FS

// inspector is a running java/Inspector.java. Starting one takes seconds, so each serves all
// requests for one set of jars. It ends when this process does, and so closes its input.
type inspector struct {
	sync.Mutex
	process  *exec.Cmd // nil until it is needed
	requests io.Writer
	replies  *bufio.Reader
	stderr   bytes.Buffer
}

var inspectors sync.Map // by Server.Home

// inspect sends a request to the inspector that has the server's jars, and returns the reply.
func (s Server) inspect(t testing.TB, verb string, args ...string) []string {
	t.Helper()
	entry, _ := inspectors.LoadOrStore(s.Home, new(inspector))
	lines, err := entry.(*inspector).ask(s, verb+"\t"+strings.Join(args, "\t"))
	if err != nil {
		t.Fatalf("Lucene of %s %s: %s %s: %v", s.Product, s.Version, verb, strings.Join(args, " "), err)
	}
	return lines
}

func (in *inspector) ask(s Server, request string) ([]string, error) {
	in.Lock()
	defer in.Unlock()
	if in.process == nil {
		if err := in.start(s); err != nil {
			return nil, err
		}
	}
	var lines []string
	_, err := io.WriteString(in.requests, request+"\n")
	for err == nil {
		var line string
		line, err = in.replies.ReadString('\n')
		switch line = strings.TrimSuffix(line, "\n"); line {
		case "=done":
			return lines, nil
		case "=failed":
			return nil, fmt.Errorf("failed:\n%s", strings.Join(lines[max(len(lines)-80, 0):], "\n"))
		}
		lines = append(lines, line)
	}
	_ = in.process.Wait() // its state says how it ended
	state := in.process.ProcessState
	in.process = nil
	return nil, fmt.Errorf("the JVM ended with %s:\n%s", state, &in.stderr)
}

func (in *inspector) start(s Server) error {
	jars := filepath.Join(s.Home, "lib", "*")
	classes, err := compile(s, jars)
	if err != nil {
		return err
	}
	args := []string{"-ea", "-Xmx3g", "-XX:+UseSerialGC", "-XX:-UsePerfData"}
	if !Full() {
		args = append(args, "-XX:TieredStopAtLevel=1") // samples end before the optimiser pays
	}
	// Elasticsearch's codecs call native libraries.
	platform := runtime.GOOS + "-" + strings.NewReplacer("amd64", "x64", "arm64", "aarch64").Replace(runtime.GOARCH)
	args = append(args, "--enable-native-access=ALL-UNNAMED", "-Des.nativelibs.path="+filepath.Join(s.Home, "lib", "platform", platform))
	args = append(args, "-cp", classes+string(filepath.ListSeparator)+jars, "Inspector")
	process := exec.Command(filepath.Join(s.JavaHome, "bin", "java"), args...)
	in.stderr.Reset()
	process.Stderr = &in.stderr
	if in.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	in.process, in.replies = process, bufio.NewReaderSize(replies, 1<<16)
	return nil
}

// compile returns the folder of the inspector's classes, which it keeps in the user's cache.
func compile(s Server, jars string) (string, error) {
	digest := sha256.New()
	digest.Write([]byte(s.Home + "\n" + s.JavaHome))
	names, _ := fs.Glob(javaSources, "java/*") // the pattern is valid
	for _, name := range names {
		source, _ := javaSources.ReadFile(name) // it is embedded
		digest.Write(source)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	cache = filepath.Join(cache, "shardsmith-oracle")
	classes := filepath.Join(cache, fmt.Sprintf("%.8x", digest.Sum(nil)))
	if _, err := os.Stat(classes); err == nil {
		return classes, nil
	}

	if err := os.MkdirAll(cache, 0o777); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(cache, "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := os.CopyFS(draft, javaSources); err != nil {
		return "", err
	}
	args := append([]string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", jars, "-d", "."}, names...)
	javac := exec.Command(filepath.Join(s.JavaHome, "bin", "javac"), args...)
	javac.Dir = draft
	if output, err := javac.CombinedOutput(); err != nil {
		return "", fmt.Errorf("javac: %w\n%s", err, output)
	}
	_ = os.Rename(draft, classes) // it fails if another process was first, which is as good
	_, err = os.Stat(classes)
	return classes, err
}
