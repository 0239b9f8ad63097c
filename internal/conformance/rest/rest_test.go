//go:build rest

// Package rest answers: does the node pass OpenSearch's own REST tests?
//
// It needs python3 with PyYAML, and the tests in SHARED_DATA/conformance/rest. Each line of known/*.tsv
// has a glob for tests that fail, a tab, and the feature that they need.
package rest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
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

func readGaps(t *testing.T) (gaps []gap) {
	files, err := filepath.Glob("known/*.tsv")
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

func runSuite(t *testing.T) []result {
	shared := os.Getenv("SHARED_DATA")
	if shared == "" {
		t.Fatal("set SHARED_DATA to the folder that holds conformance/rest")
	}
	node := servertest.Start(t, server.Options{Data: t.TempDir(), RepoRoots: []string{t.TempDir()}, Attributes: map[string]string{"testattr": "test"}})
	path := filepath.Join(t.TempDir(), "results.json")
	output, runErr := exec.CommandContext(t.Context(), "python3", "../../../tools/rest-suite", node.URL(),
		"--suite", filepath.Join(shared, "conformance", "rest"), "--json", path).CombinedOutput()
	text, err := os.ReadFile(path) // the status is 1 also if only known tests fail
	if err != nil {
		t.Fatalf("the runner broke off: %v\n%s", errors.Join(runErr, err), output)
	}
	var report struct{ Tests []result }
	expect.Success(t, json.Unmarshal(text, &report))
	return report.Tests
}

func TestSuite(t *testing.T) {
	gaps, results := readGaps(t), runSuite(t)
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
