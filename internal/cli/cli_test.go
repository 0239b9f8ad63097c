package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/snapshot"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func run(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// decode demands success, and decodes the result.
func decode[T any](t *testing.T, o outcome) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &result); o.status != success || err != nil {
		t.Fatalf("%+v: %v", o, err)
	}
	return result
}

func (o outcome) mustFail(t *testing.T, status int, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if o.status != status || !strings.Contains(o.stderr, mention) {
			t.Errorf("got %+v, want status %d and a mention of %q", o, status, mention)
		}
	}
}

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func example(t *testing.T, name string) string {
	path, err := filepath.Abs("../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBuildListVerifyNeedNoFlag(t *testing.T) {
	places := example(t, "places.csv")
	t.Chdir(t.TempDir())
	t.Setenv("SHARDSMITH_SHARDS", "")
	built := run(t, "", "build", places)
	manifest := decode[snapshot.Manifest](t, built)
	if x := manifest.Indices[0]; x.Name != "places" || x.Documents != 500 || manifest.Read != 500 || !strings.HasPrefix(manifest.Snapshot, "places-20") {
		t.Errorf("got %s", built.stdout)
	}
	if !strings.Contains(built.stderr, "shardsmith promote --repo snapshots --snapshot "+manifest.Snapshot) {
		t.Errorf("no next step in %q", built.stderr)
	}
	if listed := decode[[]snapshot.Manifest](t, run(t, "", "list")); len(listed) != 1 || listed[0].UUID != manifest.UUID {
		t.Errorf("listed %+v", listed)
	}
	if report := decode[struct{ Documents int }](t, run(t, "", "verify")); report.Documents != 500 {
		t.Errorf("verified %+v", report)
	}

	blobs, _ := filepath.Glob("snapshots/indices/*/0/__*")
	write(t, blobs[0], "damaged")
	run(t, "", "verify").mustFail(t, failure, filepath.Base(blobs[0]))
}

func TestBadRecords(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "config.json", `{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	write(t, "in.ndjson", "{\"n\":1}\n{\"_id\":\"b\",\"n\":\"x\"}\n{\"n\":\n{\"n\":4}\n")
	t.Setenv("SHARDSMITH_CONFIG", "config.json")
	t.Setenv("SHARDSMITH_REPO", t.TempDir())
	run(t, "", "build", "in.ndjson").mustFail(t, failure, "in.ndjson:2", `"n"`, "--max-errors")

	built := run(t, "", "build", "in.ndjson", "--max-errors", "2", "--rejects", "bad.ndjson")
	if m := decode[snapshot.Manifest](t, built); m.Rejected != 2 || m.Indices[0].Documents != 2 || !strings.Contains(built.stderr, "in.ndjson:3") {
		t.Errorf("got %+v", built)
	}
	run(t, "", "build", "bad.ndjson", "--rejects", "./bad.ndjson").mustFail(t, wrongCall, "overwrite")
	run(t, "", "build", "in.ndjson", "--rejects", "config.json").mustFail(t, wrongCall, "overwrite")
	taken := decode[snapshot.Manifest](t, built).Snapshot
	run(t, "", "build", "in.ndjson", "--rejects", "bad.ndjson", "--snapshot", taken).mustFail(t, failure, taken)
	run(t, "", "build", ".", "--index", "x", "--rejects", "bad.ndjson").mustFail(t, wrongCall, "overwrite")
	if rejects, _ := os.ReadFile("bad.ndjson"); string(rejects) != "{\"_id\":\"b\",\"n\":\"x\"}\n{\"n\":\n" {
		t.Errorf("the rejects are %q", rejects)
	}

	decode[snapshot.Manifest](t, run(t, "", "build", "in.ndjson", "--max-errors", "-1", "--snapshot", "again"))
	if files, _ := filepath.Glob("in-*.rejects.ndjson"); len(files) != 1 {
		t.Errorf("the rejects files are %v", files)
	}
	decode[snapshot.Manifest](t, run(t, "{}", "build", "--index", "good", "--rejects", "bad.ndjson", "-"))
	if rejects, _ := os.ReadFile("bad.ndjson"); len(rejects) > 0 {
		t.Errorf("a clean build left the rejects %q", rejects)
	}
}

func TestDryRunPrintsAConfigThatBuilds(t *testing.T) {
	t.Chdir(t.TempDir())
	const table = "zip;price\n00123;1\n45678;1,5\n"
	planned := run(t, table, "build", "--dry-run", "--index", "shops", "--shards", "2", "-")
	config := decode[struct {
		Mappings struct {
			Properties map[string]struct{ Type string }
		}
	}](t, planned)
	if p := config.Mappings.Properties; p["zip"].Type != "text" || p["price"].Type != "double" {
		t.Errorf("got %s", planned.stdout)
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("a dry run wrote %v", files)
	}
	write(t, "config.json", planned.stdout)
	m := decode[snapshot.Manifest](t, run(t, table, "build", "--index", "shops", "--config", "config.json", "--target", "elasticsearch-9.1", "-"))
	if len(m.Indices[0].Shards) != 2 || m.Target != "elasticsearch-9.1" {
		t.Errorf("got %+v", m)
	}
}

func TestWrongCalls(t *testing.T) {
	t.Chdir(t.TempDir())
	for mention, args := range map[string][]string{
		"build":      {},
		"<input>":    {"build"},
		"--colour":   {"build", "--colour", "-"},
		"--index":    {"build", "-"},
		"--shards":   {"build", "--shards", "0", "-"},
		"16 MiB":     {"build", "--memory", "1kB", "-"},
		"2.18":       {"build", "--target", "opensearch-1", "-"},
		"8.16":       {"build", "--target", "elasticsearch-8.15.2", "-"},
		"--target":   {"build", "--target", "solr", "-"},
		"gs://":      {"list", "--repo", "gs://bucket"},
		"lower case": {"build", "--index", "UP", "-"},
		"spread":     {"build", "--index", "a", "--shards-per-key", "2", "-"},
		"URL":        {"promote", "--to", "ftp://127.0.0.1"},
		"klingon":    {"build", "--encoding", "klingon", "-"},
		"--to":       {"promote"},
		"argument":   {"promote", "http://me:hunter2@127.0.0.1:1"},
	} {
		o := run(t, "{}", args...)
		if o.mustFail(t, wrongCall, mention); strings.Contains(o.stderr, "hunter2") {
			t.Errorf("a secret is in %q", o.stderr)
		}
	}
	if o := run(t, "", "build", "--help"); o.status != success || !strings.Contains(o.stdout, "shardsmith build places.csv") {
		t.Errorf("help: %+v", o)
	}
}

func TestStageShowsRateAndTimeLeft(t *testing.T) {
	got := stage{"reading", 0.25, 30_000, "records"}.describe(10 * time.Second)
	if want := "reading  25%  30,000 records  3,000/s  30s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShellWordStaysText(t *testing.T) {
	if got, want := shellWord("it's $HOME"), `'it'\''s $HOME'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
