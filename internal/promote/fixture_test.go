package promote

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

const plain = `{"settings":{"number_of_replicas":0}}`

// fixture is a repository and a name of its own on a server. In the texts that it takes and
// returns, NAME stands for that name.
type fixture struct {
	*testing.T
	server oracle.Server
	store  *store.Folder
	name   string
	builds int
	// These are given to the builds, and to their records.
	position   *repository.StreamPosition
	routingKey string
}

// realServers has none without the build tag "servers".
var realServers = func(testing.TB) []oracle.Server { return nil }

// everywhere runs a test on a node of our own and on the real servers, all at once, and beside the other tests.
func everywhere(t *testing.T, test func(*fixture)) {
	t.Parallel()
	runOn(t, append(realServers(t), startNode(t, "")), test)
}

// onNode is everywhere under TEST_FULL, and else leaves out the real servers.
func onNode(t *testing.T, test func(*fixture)) {
	if oracle.Full() {
		everywhere(t, test)
		return
	}
	t.Parallel()
	runOn(t, []oracle.Server{startNode(t, "")}, test)
}

func (f *fixture) isNode() bool { return f.server.Version == "shardsmith" }

// startNode returns a node that takes the builds for OpenSearch. Without a data folder it is in memory.
func startNode(t *testing.T, data string) oracle.Server {
	root := t.TempDir()
	node := servertest.Start(t, server.Options{Data: data, RepoRoots: []string{root}})
	return oracle.Server{Product: "opensearch", Version: "shardsmith", URL: node.URL(), RepoRoot: root}
}

func runOn(t *testing.T, servers []oracle.Server, test func(*fixture)) {
	for _, s := range servers {
		t.Run(s.Product+"-"+s.Version, func(t *testing.T) {
			t.Parallel()
			f := &fixture{T: t, server: s, store: store.NewFolder(s.RepoDir(t)), name: "promote-" + strings.ToLower(rand.Text()[:8])}
			t.Cleanup(f.cleanUp)
			test(f)
		})
	}
}

func (f *fixture) cleanUp() {
	for _, index := range f.indices() {
		f.do("DELETE", cluster.Path(index), "")
	}
	var repositories map[string]struct{ Settings struct{ Location string } }
	f.server.Do(f, "GET", "/_snapshot", nil, &repositories)
	for name, r := range repositories {
		if r.Settings.Location == f.store.String() {
			f.do("DELETE", "/_snapshot/"+name, "")
		}
	}
}

func (f *fixture) expand(text string) string { return strings.ReplaceAll(text, "NAME", f.name) }

func (f *fixture) do(method, path, body string) string {
	f.Helper()
	var reply json.RawMessage
	f.server.Do(f, method, f.expand(path), f.expand(body), &reply)
	return strings.ReplaceAll(string(reply), f.name, "NAME")
}

func (f *fixture) indices() []string {
	var reply map[string]any
	f.server.Do(f, "GET", "/"+f.name+"*/_alias", nil, &reply)
	return keys(reply)
}

// build adds a snapshot that has that many documents in each index, by default in NAME.
func (f *fixture) build(config string, documents int, indices ...string) *repository.Manifest {
	f.Helper()
	if len(indices) == 0 {
		indices = []string{"NAME"}
	}
	records := func(yield func(snapshot.Record, error) bool) {
		for i := range documents * len(indices) {
			source := fmt.Appendf(nil, `{"n":%d,"parts":[{"size":1},{"size":2}]}`, i/len(indices))
			if !yield(snapshot.Record{Index: f.expand(indices[i%len(indices)]), ID: fmt.Sprint(i / len(indices)), Routing: f.routingKey, Source: source}, nil) {
				return
			}
		}
	}
	f.builds++
	m, err := snapshot.Build(f.Context(), f.store, records, snapshot.Options{
		Index: f.name, Config: []byte(f.expand(config)), Snapshot: fmt.Sprint("build+", f.builds), Target: repository.Target(f.server.Product),
		Stream: f.position,
	})
	expect.Success(f, err)
	return m
}

func (f *fixture) try(opts Options) (*Result, error) {
	if opts.Alias = f.expand(opts.Alias); opts.Cluster.URL == "" {
		opts.Cluster.URL = f.server.URL
	}
	return Run(f.Context(), f.store, opts)
}

func (f *fixture) promote(opts Options) *Result {
	f.Helper()
	result, err := f.try(opts)
	expect.Success(f, err)
	return result
}

func (f *fixture) refuses(opts Options, parts ...string) {
	f.Helper()
	_, err := f.try(opts)
	expect.Error(f, err, parts...)
}

func (f *fixture) count(alias string) int {
	f.Helper()
	var reply struct{ Count int }
	f.server.Do(f, "GET", cluster.Path(f.expand(alias), "_count"), nil, &reply)
	return reply.Count
}

func (f *fixture) serves(alias string, documents int) {
	f.Helper()
	if got := f.count(alias); got != documents {
		f.Fatalf("%s serves %d documents, want %d", alias, got, documents)
	}
}

func (f *fixture) hasIndices(want int) {
	f.Helper()
	if got := f.indices(); len(got) != want {
		f.Fatalf("the server has the indices %v, want %d", got, want)
	}
}

// largestBlob returns the path of a shard's file.
func (f *fixture) largestBlob() (path string, data []byte) {
	paths, _ := filepath.Glob(filepath.Join(f.store.String(), "indices", "*", "*", "__*"))
	for _, candidate := range paths {
		content, err := os.ReadFile(candidate)
		if expect.Success(f, err); len(content) > len(data) {
			path, data = candidate, content
		}
	}
	return path, data
}

func isChange(r *http.Request) bool {
	return r.Method != http.MethodGet && !slices.Contains([]string{"_mget", "_analyze", "_simulate"}, path.Base(r.URL.Path))
}

// proxy returns an unstarted proxy of the server, whose handler decides what to pass on.
func (f *fixture) proxy(handle func(w http.ResponseWriter, r *http.Request, pass http.Handler)) *httptest.Server {
	target, err := url.Parse(f.server.URL)
	expect.Success(f, err)
	pass := proxytest.To(target)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, pass) }))
	pass.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Config.ErrorLog = pass.ErrorLog
	f.Cleanup(proxy.Close)
	return proxy
}
