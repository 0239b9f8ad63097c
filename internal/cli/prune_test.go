package cli

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func TestPruneNeedsToBeToldWhat(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, "", "prune").mustFail(t, wrongCall, "--keep N")
	run(t, "", "prune", "--keep", "0").mustFail(t, wrongCall, "at least 1")
	run(t, "", "prune", "--keep", "1").mustFail(t, failure, "there is no repository")
}

func TestEveryCommandOnAFolder(t *testing.T) { checkCommands(t, filepath.Join(t.TempDir(), "repo")) }

// checkCommands takes a new repository through its life.
func checkCommands(t *testing.T, repo string) {
	places := example(t, "places.csv")
	t.Chdir(t.TempDir())
	t.Setenv("SHARDSMITH_CACHE_DIR", "cache")
	on := func(args ...string) outcome { return run(t, "", append(args, "--repo", repo)...) }
	for _, name := range []string{"monday", "tuesday"} {
		decode[struct{}](t, on("build", "--snapshot", name, places))
	}
	st, err := location.Open(repo)
	expect.Success(t, err)
	_, err = repository.Begin(t.Context(), st, "running", repository.OpenSearch)
	expect.Success(t, err)

	for _, step := range []struct{ flags, want string }{
		{"--keep 1 --dry-run", "[monday] [tuesday] 1"}, {"--keep 1", "[monday] [tuesday] 1"}, {"--abandon-after 24h", "[] [tuesday] 1"},
		{"--keep 1 --abandon-after 0s", "[] [tuesday] 0"},
	} {
		pruned := decode[repository.Pruned](t, on(strings.Fields("prune "+step.flags)...))
		if got := fmt.Sprint(pruned.Deleted, pruned.Kept, len(pruned.Spared)); got != step.want {
			t.Errorf("prune %s: %+v", step.flags, pruned)
		}
	}
	on("prune", "--delete", "monday").mustFail(t, failure, `no snapshot "monday"`)
	if listed := decode[[]repository.Manifest](t, on("list")); len(listed) != 1 || decode[repository.Report](t, on("verify")).Documents != 500 {
		t.Errorf("listed %+v", listed)
	}
	if found := decode[struct {
		Hits struct{ Total struct{ Value int } }
	}](t, on("search", "*")); found.Hits.Total.Value != 500 {
		t.Errorf("found %+v", found)
	}
	if exported := on("export", "--index", "places"); strings.Count(exported.stdout, "\n") != 500 {
		t.Errorf("exported %d bytes: %s", len(exported.stdout), exported.stderr)
	}

	url, stop := serve(t, "--repo", repo, "--repo-root", repo)
	ask(t, http.MethodGet, url+"/places/_count", "", http.StatusOK, `"count":500`)
	ask(t, http.MethodDelete, url+"/places", "", http.StatusOK, "")
	decode[struct{}](t, on("promote", "--to", url))
	ask(t, http.MethodGet, url+"/places/_count", "", http.StatusOK, `"count":500`)
	stop()
	if pruned := decode[repository.Pruned](t, on("prune", "--delete", "tuesday")); len(pruned.Kept) > 0 || pruned.Freed.Bytes == 0 {
		t.Errorf("at the end: %+v", pruned)
	}
}

func TestAnEmptyBuildDisplacesNoOther(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, records := range []string{"", "{}", "{}", "", ""} {
		decode[any](t, run(t, records, "build", "--index", "x", "--snapshot", fmt.Sprint("s", i), "-"))
	}
	if got := decode[repository.Pruned](t, run(t, "", "prune", "--abandon-after", "0s")); len(got.Kept) != 5 {
		t.Errorf("got %+v", got)
	}
	if got := decode[repository.Pruned](t, run(t, "", "prune", "--keep", "1")); fmt.Sprint(got.Kept) != "[s2 s4]" {
		t.Errorf("got %+v", got)
	}
}
