//go:build rest

// Package rest answers: does the node pass OpenSearch's own REST tests?
//
// It needs python3 with PyYAML, and the tests in SHARED_DATA/conformance/rest. Each line of known/*.tsv
// has a glob for tests that fail, a tab, and the feature that they need. Those of known/cluster/*.tsv
// fail only through a cluster, as they assume one node.
package rest

import (
	"encoding/json"
	"errors"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// leastCore is the share of the core tests that must pass, in percent.
const leastCore = 95

// result is that of one test, whose name is "FOLDER/FILE: TITLE".
type result struct {
	Test, Reason string
	Core, Passed bool
}

// gap is a line of known/*.tsv.
type gap struct {
	file, glob string
	pattern    *regexp.Regexp
}

// covers matches a test's folder, file or whole name, as the runner's --only does.
func (g gap) covers(r result) bool {
	folder, _, _ := strings.Cut(r.Test, "/")
	file, _, _ := strings.Cut(r.Test, ": ")
	return slices.ContainsFunc([]string{folder, file, r.Test}, g.pattern.MatchString)
}

func readGaps(t *testing.T, folder string) (gaps []gap) {
	files, err := filepath.Glob(folder + "/*.tsv")
	expect.Success(t, err)
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	for _, file := range files {
		text, err := os.ReadFile(file)
		expect.Success(t, err)
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			glob, _, hasFeature := strings.Cut(line, "\t")
			if !hasFeature {
				t.Errorf("%s: %q names no feature", file, glob)
			}
			gaps = append(gaps, gap{file, glob, regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(glob)) + "$")})
		}
	}
	return gaps
}

func options(t *testing.T) server.Options {
	return server.Options{Data: t.TempDir(), RepoRoots: []string{t.TempDir()}, Attributes: map[string]string{"testattr": "test"}}
}

func TestSuite(t *testing.T) {
	t.Parallel()
	judge(t, runSuite(t, servertest.Start(t, options(t)).URL()), readGaps(t, "known"))
}

// Each request goes to the next node.
func TestSuiteThroughACluster(t *testing.T) {
	t.Parallel()
	var nodes []*url.URL
	for _, n := range clustertest.Start(t, options(t)).Nodes {
		address, err := url.Parse(n.URL())
		expect.Success(t, err)
		nodes = append(nodes, address)
	}
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{Transport: proxytest.Transport{}, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(nodes[int(turn.Add(1))%len(nodes)])
		r.Out.URL.RawQuery = r.In.URL.RawQuery // even if it is malformed
	}})
	defer balancer.Close()
	judge(t, runSuite(t, balancer.URL), append(readGaps(t, "known"), readGaps(t, "known/cluster")...))
}

func runSuite(t *testing.T, address string) []result {
	shared := os.Getenv("SHARED_DATA")
	if shared == "" {
		t.Fatal("set SHARED_DATA to the folder that holds conformance/rest")
	}
	path := filepath.Join(t.TempDir(), "results.json")
	output, runErr := exec.CommandContext(t.Context(), "python3", "../../../tools/rest-suite", address,
		"--suite", filepath.Join(shared, "conformance", "rest"), "--json", path).CombinedOutput()
	text, err := os.ReadFile(path) // the status is 1 also if only known tests fail
	if err != nil {
		t.Fatalf("the runner broke off: %v\n%s", errors.Join(runErr, err), output)
	}
	var report struct{ Tests []result }
	expect.Success(t, json.Unmarshal(text, &report))
	return report.Tests
}

// judge fails unless the gaps cover just the failures.
func judge(t *testing.T, results []result, gaps []gap) {
	var failures []result
	core, corePassed := 0, 0
	for _, r := range results {
		if r.Core {
			core++
		}
		if !r.Passed {
			failures = append(failures, r)
		} else if r.Core {
			corePassed++
		}
	}
	for _, r := range failures {
		if !slices.ContainsFunc(gaps, func(g gap) bool { return g.covers(r) }) {
			t.Errorf("%s\n%s", r.Test, r.Reason)
		}
	}
	for _, g := range gaps {
		if !slices.ContainsFunc(failures, g.covers) {
			t.Errorf("%s: %q covers no failure", g.file, g.glob)
		}
	}
	t.Logf("%d of %d tests pass, and %d of %d in the core", len(results)-len(failures), len(results), corePassed, core)
	if core == 0 || 100*corePassed < leastCore*core {
		t.Errorf("less than %d%% of the core passes", leastCore)
	}
}
