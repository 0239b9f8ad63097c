package snapshots_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// fixture is a node that has the repository "r" in the folder of that name under its root.
type fixture struct {
	*servertest.Node
	t    *testing.T
	root string
}

func start(t *testing.T) fixture {
	t.Parallel()
	root := t.TempDir()
	f := fixture{servertest.Start(t, server.Options{RepoRoots: []string{root}}), t, root}
	f.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r","compress":true}}`)
	return f
}

// want checks a response's values, which come as path=value.
func (f fixture) want(method, path, body string, values ...string) {
	f.t.Helper()
	response := f.Must(method, path, body)
	for _, pair := range values {
		if key, want, _ := strings.Cut(pair, "="); response.Get(key) != want {
			f.t.Errorf("%s %s: %s is not %q in %s", method, path, key, want, response.Body)
		}
	}
}

func (f fixture) refuses(method, path, body string, status int, part string) {
	f.t.Helper()
	if response := f.Do(method, path, body); response.Status != status || !strings.Contains(response.Body, part) {
		f.t.Errorf("%s %s %s: got %d %s, want %d with %q", method, path, body, response.Status, response.Body, status, part)
	}
}

const wait = "?wait_for_completion=true"

// blobs returns the paths of the repository's files whose names have a prefix.
func (f fixture) blobs(prefix string) (paths []string) {
	expect.Success(f.t, filepath.WalkDir(filepath.Join(f.root, "r"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(d.Name(), prefix) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestARestoreChangesNamesAndSettings(t *testing.T) {
	f := start(t)
	f.Must("PUT", "/books-1", `{"settings":{"number_of_shards":2,"refresh_interval":"1h","gc_deletes":"5s"},"aliases":{"old":{"filter":{"term":{"n":1}}}}}`)
	for i := range 3 {
		f.Must("PUT", fmt.Sprint("/books-1/_doc/", i), fmt.Sprintf(`{"n":%d}`, i))
	}
	f.Must("PUT", "/other", "")
	f.want("PUT", "/_snapshot/r/s"+wait, `{"indices":"*,-other"}`, `snapshot.indices=["books-1"]`, "snapshot.shards.total=2")
	f.Must("DELETE", "/books-1/_doc/1", "")

	const restore = "/_snapshot/r/s/_restore"
	f.want("POST", restore, `{"rename_pattern":"books-(\\d)","rename_replacement":"v$1_\\$", "rename_alias_pattern":"old","rename_alias_replacement":"new",
		"index_settings":{"index":{"number_of_replicas":0}},"ignore_index_settings":"index.refresh_*"}`, "accepted=true")
	f.want("GET", "/v1_$/_settings?flat_settings", "", "v1_$.settings.index.number_of_replicas=0", "v1_$.settings.index.refresh_interval=", "v1_$.settings.index.gc_deletes=5s")
	f.want("GET", "/v1_$/_count", "", "count=3")
	f.want("GET", "/new/_count", "", "count=1")
	f.want("GET", "/v1_$,other/_recovery", "", "v1_$.shards.1.source.index=books-1", "other.shards.0.type=EMPTY_STORE")

	f.refuses("POST", restore, "", 500, "an open index with same name")
	f.refuses("POST", restore, `{"indices":"other"}`, 404, "index_not_found_exception")
	f.refuses("POST", restore, `{"rename_pattern":".+","rename_replacement":"../up"}`, 400, "invalid_index_name_exception")
	f.refuses("POST", restore, `{"rename_pattern":".+","rename_replacement":"new"}`, 400, "already exists as alias")
	f.refuses("POST", restore, `{"rename_pattern":".+","rename_replacement":"$1"}`, 400, "no group")
	f.refuses("POST", restore, `{"index_settings":{"number_of_shards":1}}`, 500, "cannot modify setting")
	f.refuses("POST", restore, `{"index_settings":{"nonsense":1}}`, 400, "nonsense")
	f.refuses("POST", restore, `{"storage_type":"remote_snapshot"}`, 400, "storage_type")

	f.Must("PUT", "/books-1/_alias/later", "")
	f.Must("POST", "/books-1/_close", "")
	f.want("POST", restore+wait, "", "snapshot.shards.successful=2")
	f.want("GET", "/later/_doc/1", "", "_source.n=1")
}

func TestGlobalStateIsRestoredOnlyIfAsked(t *testing.T) {
	f := start(t)
	f.Must("PUT", "/_index_template/t", `{"index_patterns":["t-*"],"template":{"settings":{"number_of_shards":3}}}`)
	f.Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.metadata.a":"1"}}`)
	f.Must("PUT", "/_snapshot/r/with"+wait, "")
	f.Must("PUT", "/_snapshot/r/without"+wait, `{"include_global_state":false}`)
	f.Must("DELETE", "/_index_template/t", "")
	f.Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.metadata.a":"2"}}`)

	f.refuses("POST", "/_snapshot/r/without/_restore", `{"include_global_state":true}`, 500, "without global state")
	f.Must("POST", "/_snapshot/r/with/_restore"+wait, "")
	f.refuses("GET", "/_index_template/t", "", 404, "")
	f.Must("POST", "/_snapshot/r/with/_restore"+wait, `{"include_global_state":true}`)
	f.want("GET", "/_cluster/settings", "", "persistent.cluster.metadata.a=1")
	f.want("PUT", "/t-1/_doc/1", `{}`)
	f.want("GET", "/t-1/_settings", "", "t-1.settings.index.number_of_shards=3")
}

func TestSnapshotsShareFilesUntilTheLastIsDeleted(t *testing.T) {
	f := start(t)
	f.Must("PUT", "/a/_doc/1", `{"n":1}`)
	f.Must("PUT", "/b/_doc/1", `{"n":1}`)
	f.Must("PUT", "/_snapshot/r/first"+wait, "")
	f.refuses("PUT", "/_snapshot/r/first", "", 400, "already exists")
	f.refuses("PUT", "/_snapshot/r/Upper", "", 400, "invalid_snapshot_name_exception")
	f.Must("PUT", "/_snapshot/r/%3Csecond-%7Bnow%7Byyyy%7D%7D%3E"+wait, "")
	f.want("GET", "/_snapshot/r/second-2*/b/_status", "", "snapshots.0.stats.total.file_count=2", "snapshots.0.stats.incremental.file_count=1")
	f.Must("PUT", "/_snapshot/r/first/_clone/clone", `{"indices":"b"}`)
	f.Must("DELETE", "/_snapshot/r/first,sec*", "")
	f.want("GET", "/_snapshot/r/_all", "", "total=1", `snapshots.0.indices=["b"]`)

	stray := filepath.Join(filepath.Dir(f.blobs("data-")[0]), "data-stray")
	expect.Success(t, os.WriteFile(stray, []byte("123"), 0o600))
	f.want("POST", "/_snapshot/r/_cleanup", "", "results.deleted_blobs=0")
	for _, path := range f.blobs("") {
		expect.Success(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -2)))
	}
	f.Must("POST", "/_snapshot/r/_cleanup", "")
	if _, err := os.Stat(stray); err == nil {
		t.Error("the stray blob is still there")
	}

	f.Must("DELETE", "/b", "")
	f.Must("POST", "/_snapshot/r/clone/_restore"+wait, "")
	f.want("GET", "/b/_count", "", "count=1")
	f.Must("DELETE", "/_snapshot/r/clone", "")
	f.refuses("DELETE", "/_snapshot/r/clone", "", 404, "snapshot_missing_exception")
	if left := f.blobs("data-"); left != nil {
		t.Errorf("%v remain", left)
	}
}

func TestADamagedSnapshotChangesNothing(t *testing.T) {
	f := start(t)
	f.Must("PUT", "/a", "")
	f.Must("PUT", "/b/_doc/1", `{"n":1}`)
	f.Must("PUT", "/_snapshot/r/s"+wait, "")
	for _, path := range f.blobs("data-") {
		if data, _ := os.ReadFile(path); !strings.HasPrefix(string(data), "SCOM") { // which leaves b's segment
			data[len(data)/2]++
			expect.Success(t, os.WriteFile(path, data, 0o600))
		}
	}
	f.Must("DELETE", "/a", "")
	f.Must("POST", "/b/_close", "")
	f.refuses("POST", "/_snapshot/r/s/_restore", "", 500, "damaged")
	f.refuses("GET", "/a", "", 404, "index_not_found_exception")
	f.refuses("GET", "/a/_recovery", "", 500, "damaged")
	f.Must("POST", "/b/_open", "")
	f.want("GET", "/b/_count", "", "count=1")
}

func TestNoRepositoryLeavesItsRoot(t *testing.T) {
	f, outside := start(t), t.TempDir()
	if os.Symlink(outside, filepath.Join(f.root, "link")) != nil {
		t.Skip("this system makes no links")
	}
	expect.Success(t, os.Symlink(filepath.Join(outside, "new"), filepath.Join(f.root, "dangling")))
	for _, location := range []string{outside, "..", "../" + filepath.Base(outside), f.root + "2", "link", "link/new", "dangling", "dangling/new"} {
		f.refuses("PUT", "/_snapshot/out?verify=false", fmt.Sprintf(`{"type":"fs","settings":{"location":%q}}`, location), 500, "--repo-root")
	}
	f.Must("PUT", "/a", "")
	inner := filepath.Join(f.root, "r", "indices")
	expect.Success(t, os.Symlink(outside, inner))
	f.refuses("PUT", "/_snapshot/r/s"+wait, "", 500, "")
	expect.Success(t, os.Remove(inner))
	expect.Success(t, os.RemoveAll(filepath.Dir(inner)))
	expect.Success(t, os.Symlink(outside, filepath.Dir(inner)))
	f.refuses("PUT", "/_snapshot/r/s"+wait, "", 500, "--repo-root")
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Errorf("%v lie outside", written)
	}

	f.refuses("PUT", "/_snapshot/s3", `{"type":"s3"}`, 500, "[s3]")
	f.refuses("PUT", "/_snapshot/slow", `{"type":"fs","settings":{"location":"x","max_restore_bytes_per_sec":"1mb"}}`, 400, "max_restore_bytes_per_sec")
	f.Must("PUT", "/_snapshot/ro", `{"type":"fs","settings":{"location":"ro","readonly":true}}`)
	f.refuses("PUT", "/_snapshot/ro/s", "", 500, "readonly")
	f.refuses("DELETE", "/_snapshot/ro/s", "", 500, "readonly")
	if _, err := os.Stat(filepath.Join(f.root, "ro")); err == nil {
		t.Error("a read-only repository has made its folder")
	}
}
