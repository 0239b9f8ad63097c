//go:build servers

package promote

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func init() { realServers = oracle.Servers }

func onRealServers(t *testing.T, test func(*fixture)) {
	t.Parallel()
	runOn(t, realServers(t), test)
}

func TestFailuresLeaveTheOldIndexServing(t *testing.T) {
	onRealServers(t, func(f *fixture) {
		f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{}}}`)
		f.build(plain, 500)
		f.refuses(Options{Location: f.TempDir()}, "path.repo: [", f.server.RepoRoot)
		f.refuses(Options{Location: f.store.String() + "/elsewhere"}, "cannot see snapshot")

		blob, data := f.largestBlob()
		expect.Success(f, os.Remove(blob))
		f.refuses(Options{SkipChecksums: true}, filepath.Base(blob), "missing")
		data[len(data)/2] ^= 1
		expect.Success(f, os.WriteFile(blob, data, 0o666))
		f.refuses(Options{}, filepath.Base(blob), "checksum")
		f.refuses(Options{SkipChecksums: true}, "the restore failed", filepath.Base(blob))
		f.hasIndices(1)
		f.serves("NAME", 0)

		// The server has seen generation 1 when the repository starts again from 0.
		f.build(`{"settings":{"routing.allocation.require.testattr":"nowhere"}}`, 1)
		f.refuses(Options{}, "the restore failed", "nowhere")
		f.hasIndices(1)
		expect.Success(f, os.RemoveAll(f.store.String()))
		f.build(plain, 2)
		f.promote(Options{})
		f.serves("NAME", 2)

		f.do("POST", "/NAME-old/_close", "")
		f.refuses(Options{Rollback: true}, "cannot serve")
		f.do("DELETE", "/NAME-old", "")
		f.refuses(Options{Rollback: true, Alias: "NAME"}, "has been deleted")
		f.serves("NAME", 2)
	})
}

func TestAStalledRestoreTimesOutAndIsTakenUp(t *testing.T) {
	onRealServers(t, func(f *fixture) {
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			reply := httptest.NewRecorder()
			r.Header.Del("Accept-Encoding")
			pass.ServeHTTP(reply, r)
			w.WriteHeader(reply.Code)
			_, _ = w.Write([]byte(strings.ReplaceAll(reply.Body.String(), `"STARTED"`, `"INITIALIZING"`)))
		})
		proxy.Start()
		f.build(plain, 3)
		f.refuses(Options{Cluster: cluster.Options{URL: proxy.URL}, Timeout: 100 * time.Millisecond}, "no progress")
		f.promote(Options{})
		f.serves("NAME", 3)
		f.hasIndices(1)
	})
}

// A server that is given the repository can read, extend and thin it out. Then it is no longer ours.
func TestAServerTakesTheRepositoryOver(t *testing.T) {
	onRealServers(t, func(f *fixture) {
		f.build(`{"settings":{"number_of_shards":3},"aliases":{"NAME-low":{"filter":{"range":{"n":{"lt":3}}}}}}`, 9)
		f.build(`{"mappings":{"_meta":{"big":18446744073709551615,"half":-0.5,"":""}}}`, 5)
		expect.Success(f, filepath.Walk(f.store.String(), func(path string, _ os.FileInfo, err error) error {
			return errors.Join(err, os.Chmod(path, 0o777))
		}))
		f.do("PUT", "/_snapshot/NAME", `{"type":"fs","settings":{"location":"`+f.store.String()+`"}}`)
		f.do("POST", "/_snapshot/NAME/build%2B1/_restore?wait_for_completion=true", `{}`)
		f.serves("NAME-low", 3)
		f.do("PUT", "/NAME/_doc/new?refresh=true", `{"n":100}`)
		if got := f.do("PUT", "/_snapshot/NAME/theirs?wait_for_completion=true", `{"indices":"NAME","include_global_state":false}`); !strings.Contains(got, `"SUCCESS"`) {
			f.Fatal(got)
		}
		f.do("DELETE", "/_snapshot/NAME/build%2B1", "")
		f.do("DELETE", "/_snapshot/NAME", "")

		f.refuses(Options{Alias: "NAME-again"}, "only a build is promoted")
		f.promote(Options{Alias: "NAME-again", Snapshot: "build+2"})
		f.serves("NAME-again", 5)
		mapping := f.do("GET", "/NAME-again/_mapping", "")
		for _, part := range []string{`"big":18446744073709551615`, `"half":-0.5`, `"":""`} {
			if !strings.Contains(mapping, part) {
				f.Errorf("no %s in %s", part, mapping)
			}
		}
		_, err := repository.Begin(f.Context(), f.store, "more", repository.Target(f.server.Product))
		expect.Error(f, err, "a server has written")
	})
}
