package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/promote"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot"
)

const stopConfig = `{"settings":{"number_of_shards":2,"analysis":{"analyzer":{"default":{"type":"stop","stopwords_path":"words/stop.txt"}}}},
	"mappings":{"properties":{"n":{"type":"byte"}}},"aliases":{"live":{}}}`

// mixedCluster returns the URL of a node that passes for OpenSearch in the middle of an upgrade, and wants a password.
func mixedCluster(t *testing.T, node *servertest.Node) string {
	u, err := url.Parse(node.URL())
	expect.Success(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/":
			_, _ = io.WriteString(w, `{"version":{"number":"3.5.0","distribution":"opensearch"}}`)
		case r.URL.Path == "/_nodes/_all/http":
			_, _ = io.WriteString(w, `{"nodes":{"a":{"version":"3.5.0"},"b":{"version":"2.19.1"}}}`)
		default:
			proxytest.To(u).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("SHARDSMITH_USERNAME", "me")
	t.Setenv("SHARDSMITH_PASSWORD", "secret")
	return proxy.URL
}

func TestABuildLikeALiveIndex(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	expect.Success(t, os.MkdirAll("config/words", 0o755))
	write(t, "config/words/stop.txt", "red\n")
	write(t, "stale.txt", "blue\n")
	write(t, "in.ndjson", `{"t":"a red car","n":1}`+"\n")
	node := servertest.Start(t, server.Options{AnalysisDir: "config", RepoRoots: []string{root}})
	node.Must("PUT", "/live-1", stopConfig)
	address := mixedCluster(t, node)
	like, stale := "--like="+address+"/live", "--analysis-file=words/stop.txt=stale.txt"

	run(t, "", "build", "--like", address, "in.ndjson").mustFail(t, wrongCall, "one index")
	run(t, "", "build", like+"x", "in.ndjson").mustFail(t, failure, "--like", "livex")
	run(t, "", "build", like, "in.ndjson").mustFail(t, failure, "--analysis-file", "words/stop.txt=FILE", "--analysis-dir")
	run(t, "", "build", strings.Replace(like, "http://", "", 1), "in.ndjson").mustFail(t, failure, "--analysis-file")
	if got := run(t, "", "build", "--target=me:secret@"+strings.TrimPrefix(address, "http://"), "in.ndjson"); strings.Contains(got.stderr, "secret") {
		t.Errorf("got %q", got.stderr)
	}
	run(t, "", "build", like, "--analysis-dir=.", "in.ndjson").mustFail(t, failure, "not in --analysis-dir")
	for _, command := range [][]string{{"build"}, {"job", "plan"}} {
		run(t, "", append(command, like, stale, "in.ndjson")...).mustFail(t, failure, "a red car", `"red"@1`, "--skip-preflight")
	}
	if built := decode[[]snapshot.Manifest](t, run(t, "", "list")); len(built) > 0 {
		t.Errorf("got %+v", built)
	}

	decode[snapshot.Manifest](t, run(t, "", "build", like, stale, "--skip-preflight", "in.ndjson"))
	run(t, "", "promote", "--to", address).mustFail(t, failure, "a red car", "Nothing was restored")
	if indices := node.Must("GET", "/_cat/indices?h=index&expand_wildcards=all", "").Body; strings.Contains(indices, "preflight") || strings.Count(indices, "live") != 1 {
		t.Errorf("the node has %s", indices)
	}

	write(t, "more.json", `{"settings":{"number_of_shards":3}}`)
	built := run(t, `{"t":"a red car","n":1}`, "build", like, "--analysis-dir=config", "--config=more.json", "-")
	m := decode[snapshot.Manifest](t, built)
	if x := m.Indices[0]; m.Target != "opensearch-2.19.1" || x.Name != "live" || len(x.Shards) != 3 || x.Inferred["n"] != "" || x.Basis.Files != nil ||
		!strings.Contains(built.stderr, "has our tokens") {
		t.Errorf("got %+v", built)
	}
	decode[promote.Result](t, run(t, "", "promote", "--to", address))
	if got := node.Must("GET", "/live/_count?q=t:car", "").Get("count"); got != "1" {
		t.Errorf("%s hits", got)
	}
}

func TestFilesTravelAndSearchAnalyzersPass(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SHARDSMITH_CACHE_DIR", t.TempDir())
	write(t, "stop.txt", "red\n")
	write(t, "in.ndjson", `{"t":"a red car","u":"word"}`+"\n")
	write(t, "config.json", strings.Replace(stopConfig, `"n":{"type":"byte"}`, `"u":{"type":"text","analyzer":"simple","search_analyzer":"kuromoji"}`, 1))
	flags := []string{"--config=config.json", "--analysis-file=words/stop.txt=stop.txt", "in.ndjson"}
	run(t, "", append([]string{"build", "--target=native"}, flags...)...).mustFail(t, failure, "kuromoji")

	planned := run(t, "", append([]string{"job", "plan"}, flags...)...)
	if decode[struct{}](t, planned); !strings.Contains(planned.stderr, `Passed on to the server: analyzer "kuromoji"`) {
		t.Errorf("got %q", planned.stderr)
	}
	write(t, "plan.json", planned.stdout)
	expect.Success(t, os.Remove("stop.txt"))
	var stage outcome
	for _, name := range []string{"parts", "map", "reduce", "commit"} {
		lines := strings.SplitAfter(stage.stdout, "\n")
		slices.Sort(lines)
		stage = run(t, strings.Join(lines, ""), "job", name, "--plan=plan.json")
	}
	decode[snapshot.Manifest](t, stage)
	for query, want := range map[string]int{"t:car": 1, "t:red": 0} {
		if got := decode[struct{ Hits struct{ Hits []any } }](t, run(t, "", "search", query)).Hits.Hits; len(got) != want {
			t.Errorf("%s has the hits %v", query, got)
		}
	}
	for _, query := range []string{"u:word", "word"} { // The second is lenient, which excuses only what does not suit a field.
		run(t, "", "search", query).mustFail(t, wrongCall, "only the server", "kuromoji")
	}

	// A build whose file has changed is not the same build.
	write(t, "stop.txt", "red\n")
	first := decode[snapshot.Manifest](t, run(t, "", append([]string{"build"}, flags...)...))
	write(t, "stop.txt", "car\n")
	if second := decode[snapshot.Manifest](t, run(t, "", append([]string{"build"}, flags...)...)); second.UUID == first.UUID {
		t.Error("the second build was skipped")
	}
}
