//go:build servers

package promote

import (
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

const plain = `{"settings":{"number_of_replicas":0}}`

func TestPromoteRepeatAndRollBack(t *testing.T) {
	onEachServer(t, func(f *fixture) {
		const aliases = `{"aliases":{"NAME":{"is_write_index":true},` +
			`"NAME-low":{"filter":{"range":{"n":{"lt":3}}},"index_routing":"1","search_routing":"1,2,3,4,5,6,7,8"}}}`
		f.do("PUT", "/NAME-old", aliases)
		before := f.do("GET", "/NAME-old/_alias", "")
		f.build(`{"settings":{"number_of_shards":3},"mappings":{"properties":{"parts":{"type":"nested"}}},`+
			`"aliases":{"NAME-high":{"filter":{"range":{"n":{"gte":15}}}}}}`, 20)
		last := map[Stage]Progress{}
		first := f.promote(Options{Progress: func(p Progress) { last[p.Stage] = p }})
		index := first.Indices[0]
		if *index.Documents != 20 || index.Replicas+index.UnassignedReplicas != 3 || (index.UnassignedReplicas > 0) != (len(first.Notes) > 0) {
			f.Errorf("the result is %+v", first)
		}
		for _, stage := range []Stage{Verifying, Restoring} {
			if p := last[stage]; p.Done == 0 || p.Done != p.Total {
				f.Errorf("%s ended at %+v", stage, p)
			}
		}
		f.serves("NAME", 20)
		f.serves("NAME-high", 5)
		_, kept, _ := strings.Cut(before, `"aliases"`)
		if got := f.do("GET", "/_alias/NAME,NAME-low", ""); !strings.HasSuffix(got, kept) || strings.Contains(got, "NAME-old") {
			f.Errorf("the aliases were %s and are %s", before, got)
		}
		if got := f.do("GET", "/_snapshot/"+first.Repository, ""); !strings.Contains(got, `"readonly":"true"`) {
			f.Errorf("the repository is %s", got)
		}

		f.do("PUT", "/NAME/_doc/new?refresh=true", `{"n":100}`)
		if f.promote(Options{}).Changed {
			f.Error("promoting again changed something")
		}
		f.serves("NAME", 21)

		f.build(plain, 7)
		f.promote(Options{})
		f.serves("NAME", 7)
		f.serves("NAME-high", 0)
		for _, changed := range []bool{true, false} {
			if result := f.promote(Options{Rollback: true}); result.Changed != changed {
				f.Errorf("the rollback gave %+v", result)
			}
			f.serves("NAME", 21)
		}
		f.promote(Options{}) // takes the copy that is there
		f.serves("NAME", 7)
		f.hasIndices(3)
		f.promote(Options{Snapshot: "build+1"}) // that copy was written to
		f.serves("NAME", 20)
		f.hasIndices(4)
	})
}

func TestAnEmptySnapshotReplacesNothingUnasked(t *testing.T) {
	onEachServer(t, func(f *fixture) {
		f.build(`{}`, 3)
		f.promote(Options{})
		f.build(`{}`, 0)
		f.refuses(Options{}, "--allow-empty")
		f.serves("NAME", 3)
		f.promote(Options{AllowEmpty: true})
		f.serves("NAME", 0)
	})
}

func TestAnIndexHasTheName(t *testing.T) {
	onEachServer(t, func(f *fixture) {
		f.do("PUT", "/NAME", `{"aliases":{"NAME-too":{}}}`)
		f.build(`{"aliases":{"NAME":{"filter":{"range":{"n":{"lt":3}}}}}}`, 4)
		if _, err := f.try(Options{}); !errors.Is(err, ErrNeedsConsent) {
			f.Fatal(err)
		}
		f.hasIndices(1)
		if result := f.promote(Options{DeleteIndex: true}); len(result.Deleted) != 1 {
			f.Errorf("the result is %+v", result)
		}
		f.serves("NAME", 3)
		f.serves("NAME-too", 4)
		f.refuses(Options{Rollback: true}, "no index was kept")
	})
}

func TestSeveralIndicesThroughAGuardedProxy(t *testing.T) {
	onEachServer(t, func(f *fixture) {
		var moves atomic.Int32
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if user, password, _ := r.BasicAuth(); user != "ops" || password != "p@ss/word" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			if r.Header.Del("Authorization"); r.URL.Path == "/search/_aliases" {
				moves.Add(1)
			}
			http.StripPrefix("/search", pass).ServeHTTP(w, r)
		})
		proxy.StartTLS()
		to := cluster.Options{URL: proxy.URL + "/search/", CAFile: filepath.Join(f.TempDir(), "ca.pem")}
		expect.Success(f, os.WriteFile(to.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}), 0o600))
		const odd = "NAME-é+$1%"
		f.build(plain, 2, "NAME-a", odd)
		f.refuses(Options{Cluster: to}, "401")

		to.URL = strings.Replace(to.URL, "//", "//ops:p%40ss%2Fword@", 1)
		if result := f.promote(Options{Cluster: to}); strings.Contains(result.Cluster, "word") {
			f.Errorf("the result shows %s", result.Cluster)
		}
		f.build(plain, 3, "NAME-a", odd)
		f.promote(Options{Cluster: to})
		f.serves("NAME-a", 3)
		f.serves(odd, 3)
		f.promote(Options{Cluster: to, Rollback: true})
		f.serves("NAME-a", 2)
		f.serves(odd, 2)
		if moves.Load() != 3 {
			f.Errorf("two promotions and a rollback took %d alias requests", moves.Load())
		}
	})
}

func TestFailuresLeaveTheOldIndexServing(t *testing.T) {
	onEachServer(t, func(f *fixture) {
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

// Each round loses the cluster one change later than the last, just after that change is made.
// Under TEST_FULL it does so after every kind of request.
func TestLosingTheClusterAtAnyStep(t *testing.T) {
	onEachServer(t, func(f *fixture) {
		var allowed atomic.Int32
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			left := allowed.Load()
			if r.Method != http.MethodGet || oracle.Full() {
				left = allowed.Add(-1)
			}
			if left == 0 {
				pass.ServeHTTP(httptest.NewRecorder(), r)
			}
			if left <= 0 {
				w.WriteHeader(http.StatusRequestTimeout)
				return
			}
			pass.ServeHTTP(w, r)
		})
		proxy.Start()
		f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{}}}`)
		for round, err := 1, errors.ErrUnsupported; err != nil; round++ {
			f.build(plain, round)
			allowed.Store(int32(round))
			_, err = f.try(Options{Cluster: cluster.Options{URL: proxy.URL}})
			if got := f.count("NAME"); got != round-1 && got != round || got == round && err != nil && strings.Contains(err.Error(), "no alias") {
				f.Fatalf("after %v, the alias serves %d documents of %d", err, got, round)
			}
			f.promote(Options{})
			f.serves("NAME", round)
			f.hasIndices(round + 1)
			if round > 2 { // the first two changes are the registration and the restore
				f.promote(Options{Rollback: true})
				f.serves("NAME", round-1)
				f.promote(Options{})
			}
		}
	})
}

func TestAStalledRestoreTimesOutAndIsTakenUp(t *testing.T) {
	onEachServer(t, func(f *fixture) {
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

func TestAnotherPromotionGetsInFirst(t *testing.T) {
	onEachServer(t, func(f *fixture) {
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if r.URL.Path == "/_aliases" {
				if _, err := f.try(Options{Snapshot: "build+1"}); err != nil {
					f.Error(err)
				}
			}
			pass.ServeHTTP(w, r)
		})
		proxy.Start()
		f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{}}}`)
		f.build(plain, 1)
		f.build(plain, 2)
		f.refuses(Options{Cluster: cluster.Options{URL: proxy.URL}}, "no alias was moved")
		f.serves("NAME", 1)
	})
}

// A server that is given the repository can read, extend and thin it out. Then it is no longer ours.
func TestAServerTakesTheRepositoryOver(t *testing.T) {
	onEachServer(t, func(f *fixture) {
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

		f.promote(Options{Alias: "NAME-again"})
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
