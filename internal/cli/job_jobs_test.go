//go:build jobs

package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/storetest"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// killer stands in for the program. Its first reducer gets only the start of its input, so it writes a shard
// that lacks records and prints a receipt for it. Then it is killed.
const killer = `#!/bin/sh
if [ "$2" = reduce ] && mkdir %[2]s 2>/dev/null; then
  cat >%[2]s/all
  head -n $(($(wc -l <%[2]s/all) * 3 / 4)) %[2]s/all | %[1]s "$@"
  kill -9 $$
fi
exec %[1]s "$@"
`

func TestBuildOnHadoopToHDFS(t *testing.T) {
	testEngine(t, "hdfs://"+needed(t, "TEST_HDFS")+"/"+rand.Text(), needed(t, "TEST_HADOOP"), "hadoop", "--reducers", "2", "--work-dir", "/tmp/work dir")
}

func TestBuildOnSparkToS3(t *testing.T) {
	args := []string{"spark", "--reducers", "4"}
	repo := storetest.S3(t)
	for name, value := range storetest.Variables(needed(t, "TEST_S3")) {
		args = append(args, "--task-env", name+"="+value)
	}
	testEngine(t, repo, needed(t, "TEST_SPARK"), args...)
}

func needed(t *testing.T, variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		t.Fatalf("%s is not set: see docs/distributed.md", variable)
	}
	return value
}

func testEngine(t *testing.T, top, engineDir string, args ...string) {
	dir := t.TempDir()
	program, killed := filepath.Join(dir, "real"), filepath.Join(dir, "killed")
	// The test submits the job, so the tasks must have its version, which is none.
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, "../../cmd/shardsmith").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Chdir(dir)
	t.Setenv("PATH", filepath.Join(engineDir, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
	write(t, "killer", fmt.Sprintf(killer, shellWord(program), shellWord(killed)))
	flags := writeJobInput(t, 3000)
	input, repo := flags[len(flags)-1], top+"/the repo"
	copyFolder(t, input, top+"/"+input)

	args = slices.Concat([]string{"job"}, args, flags[:len(flags)-1],
		[]string{"--split-size", "64KiB", "--program", "killer", "--repo", repo, "--rejects", "job.rejects", top + "/" + input})
	submitted := run(t, "", args...)
	m := decode[snapshot.Manifest](t, submitted)
	if _, err := os.Stat(killed); err != nil {
		t.Errorf("no task was killed: %v", err)
	}
	if args[1] == "hadoop" && (!strings.Contains(submitted.stderr, "scanned=6004") || !strings.Contains(submitted.stderr, "reduced=6002")) {
		t.Errorf("the counters are missing from %s", submitted.stderr)
	}
	sameAsLocal(t, m, repo, "job.rejects", flags)

	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		if got, want := restoredShards(t, s, repo), restoredShards(t, s, "local"); len(got) != 5702 || !slices.Equal(got, want) {
			t.Errorf("of %d documents: %s", len(got), oracle.Diff(got, want))
		}
	})
}

// copyFolder copies the blobs below one location to another, byte for byte.
func copyFolder(t *testing.T, from, to string) {
	source, sourceErr := location.Open(from)
	target, targetErr := location.Open(to)
	expect.Success(t, errors.Join(sourceErr, targetErr))
	for dirs := []string{""}; len(dirs) > 0; dirs = dirs[1:] {
		entries, err := source.List(t.Context(), dirs[0])
		expect.Success(t, err)
		for _, entry := range entries {
			name := path.Join(dirs[0], entry.Name)
			if entry.Dir {
				dirs = append(dirs, name)
				continue
			}
			data, err := store.ReadAll(t.Context(), source, name)
			expect.Success(t, err)
			blob, err := target.Create(t.Context(), name)
			expect.Success(t, err)
			_, err = blob.Write(data)
			expect.Success(t, errors.Join(err, blob.Close()))
		}
	}
}

// restoredShards has a server restore a copy of a repository, and returns where it then finds each document.
func restoredShards(t *testing.T, s oracle.Server, repo string) (documents []string) {
	copied, name := s.RepoDir(t), "job-"+strings.ToLower(rand.Text())
	copyFolder(t, repo, copied)
	m := decode[[]snapshot.Manifest](t, run(t, "", "list", "--repo", copied))[0]
	s.Do(t, "PUT", "/_snapshot/"+name, map[string]any{"type": "fs", "settings": map[string]any{"location": copied, "readonly": true}}, nil)
	defer s.Do(t, "DELETE", "/_snapshot/"+name, nil, nil)
	s.Do(t, "POST", "/_snapshot/"+name+"/"+m.Snapshot+"/_restore?wait_for_completion=true",
		map[string]any{"rename_pattern": "^", "rename_replacement": name + "-"}, nil)
	for _, x := range m.Indices {
		index := "/" + name + "-" + x.Name
		defer s.Do(t, "DELETE", index, nil, nil)
		for shard := range x.Shards {
			var reply struct {
				Hits struct{ Hits []map[string]any }
			}
			s.Do(t, "POST", fmt.Sprintf("%s/_search?preference=_shards:%d", index, shard), `{"size":10000,"sort":"_doc","version":true}`, &reply)
			for _, hit := range reply.Hits.Hits {
				delete(hit, "_index")
				documents = append(documents, fmt.Sprint(x.Name, shard, hit))
			}
		}
	}
	return documents
}
