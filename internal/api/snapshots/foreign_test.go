package snapshots_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// unpack puts a repository that OpenSearch made into a folder, and returns the lines of the server's own scroll.
func unpack(t *testing.T, folder string) []string {
	t.Helper()
	archive, err := zip.OpenReader("../../../snapshot/testdata/opensearch-3.5.0.zip")
	expect.Success(t, err)
	expect.Success(t, errors.Join(os.CopyFS(folder, archive), archive.Close()))
	scroll, err := os.ReadFile(filepath.Join(folder, "scroll.txt"))
	expect.Success(t, err)
	return strings.Split(string(scroll), "\n")
}

func (f fixture) holds(index string, scroll []string) {
	f.t.Helper()
	f.want("GET", "/"+index+"/_count", "", fmt.Sprint("count=", len(scroll)))
	for _, line := range scroll {
		var id, routing, version string
		_, err := fmt.Sscanf(line, "%q %q %s", &id, &routing, &version)
		expect.Success(f.t, err)
		f.want("GET", "/"+index+"/_doc/"+url.PathEscape(id), "", "_version="+version, "_routing="+routing)
	}
}

func TestAServersSnapshotIsRestoredAndLeftAlone(t *testing.T) {
	f := start(t)
	folder := filepath.Join(f.root, "theirs")
	scroll := unpack(t, folder)
	f.Must("PUT", "/_snapshot/theirs", `{"type":"fs","settings":{"location":"theirs"}}`)
	f.want("GET", "/_snapshot/theirs/_all", "", "total=2", "snapshots.1.snapshot=second", "snapshots.1.version=3.5.0", "snapshots.1.shards.successful=1")
	if status := f.Must("GET", "/_snapshot/theirs/second/_status", ""); status.Get("snapshots.0.state") != "SUCCESS" || status.Get("snapshots.0.stats.total.size_in_bytes") == "0" {
		t.Errorf("got %s", status.Body)
	}
	f.Must("POST", "/_snapshot/theirs/second/_restore?wait_for_completion=true",
		`{"rename_pattern":"(.+)","rename_replacement":"new-$1","index_settings":{"index.blocks.read_only":true}}`)
	f.holds("new-tiny", scroll)
	f.want("GET", "/new-tiny/_alias", "", "new-tiny.aliases.tiny-some.filter.term.word=w1")
	f.refuses("POST", "/_snapshot/theirs/first/_restore", `{"index_settings":{"index.sort.field":"nope"}}`, 400, "index sort field")

	for _, request := range []string{"PUT /_snapshot/theirs/mine?wait_for_completion=true", "DELETE /_snapshot/theirs/first", "POST /_snapshot/theirs/_cleanup"} {
		method, path, _ := strings.Cut(request, " ")
		f.refuses(method, path, "", 500, "a server has written")
	}
	f.refuses("PUT", "/_snapshot/theirs/first/_clone/mine", `{"indices":"tiny"}`, 500, "a server has written")

	lists, _ := filepath.Glob(filepath.Join(folder, "*", "indices", "*", "0", "snap-*"))
	for _, list := range lists {
		expect.Success(t, os.Remove(list))
	}
	f.want("GET", "/_snapshot/theirs/first/_status", "", "snapshots.0.shards_stats.failed=1")
	f.refuses("POST", "/_snapshot/theirs/first/_restore", "", 500, "shard [0] of index [tiny] cannot be restored")
}

func TestAServersSnapshotIsServed(t *testing.T) {
	t.Parallel()
	opts := server.Options{Data: t.TempDir(), Repo: t.TempDir()}
	scroll := unpack(t, opts.Repo)
	fixture{Node: servertest.Start(t, opts), t: t}.holds("tiny", scroll)
}
