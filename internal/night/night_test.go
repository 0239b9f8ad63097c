//go:build pipeline && unix

// Package night plays a whole night with real processes: a producer and a reader carry on while the index
// is rebuilt, swapped and rolled back, and a task, the stream and the promotion are killed.
package night

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/promote"
	"github.com/shardsmith/shardsmith/internal/proxytest"
)

// layout is what a rebuild changes.
type layout struct {
	analyzer     string
	shards       int
	strategy     string
	shardsPerKey int
	refresh      string // the old index shows a write sooner, so a careless swap would undo one
}

var (
	before = layout{"whitespace", 2, "default", 0, "300ms"}
	after  = layout{"standard", 3, "spread", 2, "3s"}
)

func (l layout) config(t *testing.T) string {
	return writeFile(t, "config.json", fmt.Sprintf(`{
		"settings": {"number_of_shards": %d, "number_of_replicas": 0, "refresh_interval": %q, "gc_deletes": "1s"},
		"mappings": {"properties": {"id": {"type": "keyword"}, "tenant": {"type": "keyword"}, "text": {"type": "text", "analyzer": %q}}}}`,
		l.shards, l.refresh, l.analyzer))
}

func (l layout) env() []string {
	return []string{"SHARDSMITH_ROUTING_STRATEGY=" + l.strategy, fmt.Sprint("SHARDSMITH_SHARDS_PER_KEY=", l.shardsPerKey)}
}

type night struct {
	*testing.T
	server      oracle.Server
	alias, repo string
	env         []string // the flags that all commands share
	source      *source
	pause       func() // the producer
	stream      *process
}

func TestTheWholeNight(t *testing.T) {
	install(t)
	for _, s := range append(oracle.Servers(t), startNode(t)) {
		for _, versionField := range []string{"", "rev"} {
			if versionField != "" && s.Product != "shardsmith" && !oracle.Full() {
				continue
			}
			t.Run(s.Product+s.Version+"/"+cmp.Or(versionField, "offsets"), func(t *testing.T) {
				t.Parallel()
				newNight(t, s, versionField).play(versionField == "")
			})
		}
	}
}

func newNight(t *testing.T, s oracle.Server, versionField string) *night {
	n := &night{T: t, server: s, alias: "night-" + strings.ToLower(rand.Text()[:8]), repo: s.RepoDir(t)}
	n.source = newSource(t, n.alias)
	n.env = []string{
		"SHARDSMITH_TO=" + s.URL, "SHARDSMITH_TARGET=" + s.URL, "SHARDSMITH_REPO=" + n.repo, "SHARDSMITH_INDEX=" + n.alias,
		"SHARDSMITH_ID_FIELD=id", "SHARDSMITH_ROUTING_FIELD=tenant", "SHARDSMITH_VERSION_FIELD=" + versionField,
		"SHARDSMITH_LEASE=2s", "SHARDSMITH_TIMEOUT=" + patience.String(), "SHARDSMITH_QUIET=true",
	}
	t.Cleanup(func() {
		for _, index := range n.indices() {
			s.Do(t, "DELETE", "/"+index, nil, nil)
		}
	})
	return n
}

func (n *night) play(byTime bool) {
	// The day before.
	n.start(nil, before.env(), "build", "--config", before.config(n.T), "--stream-offsets", "0:0", n.source.export()).output()
	old := n.promote()
	n.startStream()
	n.produce()
	stopReading := n.read()
	n.equalsSource(before)

	// The position comes first, and changes fall before the cut and after it.
	position := "--stream-time=" + time.Now().Format(time.RFC3339Nano)
	if _, offsets := n.source.published(); !byTime {
		position = "--stream-offsets=" + offsets
	}
	n.source.awaitChanges()
	n.buildInStages(position, n.source.export())
	n.source.awaitChanges()
	n.promoteAndDie()
	slow := httptest.NewServer(n.proxy())
	defer slow.Close()
	rebuilt := n.promote("--to", slow.URL)
	n.equalsSource(after)

	if back := n.promote("--rollback"); back != old {
		n.Fatalf("the rollback went to %s, not to %s", back, old)
	}
	n.equalsSource(before)

	// The next night is the example's. It drops an index that the stream is writing to.
	env := slices.Concat(n.env, after.env(), []string{"SHARDSMITH_KEEP_OLD=1"})
	start(n.T, nil, env, "../../examples/nightly.sh", n.alias, after.config(n.T), "cat", n.source.export()).output()
	n.equalsSource(after)
	served := stopReading()
	if len(served) != 4 || !slices.Equal(served[:3], []string{old, rebuilt, old}) {
		n.Fatalf("the reader was served by %v", served)
	}
	if left := n.indices(); !slices.Equal(left, []string{old, served[3]}) {
		n.Errorf("the indices %v are left of %v", left, served)
	}
	expect.Success(n, n.stream.Process.Signal(os.Interrupt))
	_ = n.stream.wait()
}

func (n *night) start(stdin io.Reader, env []string, args ...string) *process {
	return start(n.T, stdin, slices.Concat(n.env, env), "shardsmith", args...)
}

func (n *night) produce() { n.pause = repeat(n.T, 40*time.Millisecond, n.source.change) }

// startStream gives it no routing strategy, and no place for bad records, so that any would end it.
func (n *night) startStream() {
	n.stream = n.start(nil, nil, "stream", "--kafka", os.Getenv("TEST_KAFKA"), "--topic", n.source.topic, "--session-timeout", "3s")
}

// promote returns the index that serves afterwards.
func (n *night) promote(flags ...string) string {
	n.Helper()
	var result promote.Result
	expect.Success(n, json.Unmarshal([]byte(n.start(nil, nil, append([]string{"promote"}, flags...)...).output()), &result))
	if !result.Changed {
		n.Fatalf("the result is %+v", result)
	}
	return result.Indices[0].Name
}

func (n *night) indices() (names []string) {
	var rows []struct{ Index string }
	n.server.Do(n, "GET", "/_cat/indices/"+n.alias+"*?format=json&s=index", nil, &rows)
	for _, row := range rows {
		names = append(names, row.Index)
	}
	return names
}

// buildInStages does what Hadoop would. The reducer's first attempt is killed once it has written blobs.
func (n *night) buildInStages(position, input string) {
	planned := n.start(nil, after.env(), "job", "plan", "--config", after.config(n.T), position, "--split-size", "8KiB", "--reducers", "1", input)
	env := []string{"SHARDSMITH_PLAN=" + writeFile(n.T, "plan.json", planned.output())}
	stage := func(name, stdin string) string { return n.start(strings.NewReader(stdin), env, "job", name).output() }
	sorted := start(n.T, strings.NewReader(stage("map", stage("parts", ""))), []string{"LC_ALL=C"}, "sort").output()

	blobs := func() int {
		paths, _ := filepath.Glob(filepath.Join(n.repo, "indices", "*", "*", "*"))
		return len(paths)
	}
	had := blobs()
	stdin, pipe, err := os.Pipe()
	expect.Success(n, err)
	doomed := n.start(stdin, env, "job", "reduce")
	_, err = pipe.WriteString(sorted[:len(sorted)-1])
	expect.Success(n, err)
	eventually(n.T, func() error {
		if blobs() == had {
			return errors.New("the reducer has written no blob")
		}
		return nil
	})
	doomed.kill()
	expect.Success(n, errors.Join(pipe.Close(), stdin.Close()))
	stage("commit", stage("reduce", sorted))
}

// proxy passes requests on to the server. It delays the answer to a refresh, so that writes arrive during the swap.
func (n *night) proxy() http.Handler {
	target, err := url.Parse(n.server.URL)
	expect.Success(n, err)
	pass := proxytest.To(target)
	pass.ErrorLog = log.New(io.Discard, "", 0)
	pass.ModifyResponse = func(r *http.Response) error {
		if strings.HasSuffix(r.Request.URL.Path, "/_refresh") {
			time.Sleep(700 * time.Millisecond)
		}
		return nil
	}
	return pass
}

// promoteAndDie has a promotion talk through a proxy, which shows how far it is. The stream is killed and started
// again as the swap begins, and the promotion when it holds the stream and is about to move the alias.
func (n *night) promoteAndDie() {
	pass := n.proxy()
	swapping, moving, streamKilled := make(chan struct{}), make(chan struct{}), make(chan struct{})
	isSwapping := sync.OnceFunc(func() { close(swapping) })
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/_refresh"):
			isSwapping()
			select {
			case <-streamKilled:
			case <-n.Context().Done():
			}
		case r.URL.Path == "/_aliases":
			close(moving)
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		pass.ServeHTTP(w, r)
	}))
	n.Cleanup(proxy.Close)

	doomed := n.start(nil, nil, "promote", "--to", proxy.URL)
	ended := make(chan error, 1)
	go func() { ended <- doomed.wait() }()
	await := func(moment chan struct{}) {
		select {
		case <-moment:
		case err := <-ended:
			n.Fatalf("the promotion has ended early: %v", err)
		}
	}
	await(swapping)
	n.stream.kill()
	close(streamKilled)
	n.startStream()
	await(moving)
	doomed.kill()
}
