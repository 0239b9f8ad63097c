package promote

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

func TestPromoteRepeatAndRollBack(t *testing.T) {
	everywhere(t, func(f *fixture) {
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
		f.refuses(Options{}, "7 documents", "21", "--allow-smaller")
		f.promote(Options{AllowSmaller: true, AllowTypeChange: true})
		f.serves("NAME", 7)
		f.serves("NAME-high", 0)
		for _, changed := range []bool{true, false} {
			if result := f.promote(Options{Rollback: true}); result.Changed != changed {
				f.Errorf("the rollback gave %+v", result)
			}
			f.serves("NAME", 21)
		}
		f.promote(Options{AllowSmaller: true, AllowTypeChange: true}) // takes the copy that is there
		f.serves("NAME", 7)
		f.hasIndices(3)
		f.promote(Options{Snapshot: "build+1"}) // that copy was written to
		f.serves("NAME", 20)
		f.hasIndices(4)
	})
}

func TestAnEmptySnapshotReplacesNothingUnasked(t *testing.T) {
	onNode(t, func(f *fixture) {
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
	everywhere(t, func(f *fixture) {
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
	everywhere(t, func(f *fixture) {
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

// Each round loses the cluster one change later than the last, just after that change is made.
// Under TEST_FULL it does so on our node after every kind of request.
func TestLosingTheClusterAtAnyStep(t *testing.T) {
	onNode(t, func(f *fixture) {
		var allowed atomic.Int32
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			left := allowed.Load()
			if (isChange(r) || oracle.Full() && f.isNode()) && !isAboutLeases(r) { // which come with time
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
		f.do("PUT", "/NAME-old", `{"settings":{"number_of_replicas":0},"aliases":{"NAME":{}}}`)
		for round := 1; round == 1 || allowed.Load() <= 0; round++ {
			f.build(plain, round)
			allowed.Store(int32(round))
			_, err := f.try(Options{Cluster: cluster.Options{URL: proxy.URL}, Keep: new(1), Lease: shortLease})
			if got := f.count("NAME"); got != round-1 && got != round || got == round && err != nil && strings.Contains(err.Error(), "no alias") {
				f.Fatalf("after %v, the alias serves %d documents of %d", err, got, round)
			}
			f.promote(Options{Keep: new(1)})
			f.serves("NAME", round)
			f.hasIndices(min(round+1, 3))
			f.promote(Options{Rollback: true})
			f.serves("NAME", round-1)
			f.promote(Options{})
		}
	})
}

// shortLease is for runs whose successor must wait for it.
const shortLease = 100 * time.Millisecond

// during returns options that call interfere, once, just before the first request whose path ends in suffix.
func (f *fixture) during(suffix string, interfere func()) Options {
	var once sync.Once
	proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if strings.HasSuffix(r.URL.Path, suffix) {
			once.Do(interfere)
		}
		pass.ServeHTTP(w, r)
	})
	proxy.Start()
	return Options{Cluster: cluster.Options{URL: proxy.URL}}
}

// betweenBeats returns a way to the cluster on which each look at the leases waits until the alias's has been renewed.
func (f *fixture) betweenBeats() cluster.Options {
	feeds := f.feeds()
	beats := func() (sum int64) {
		doc, err := feed.Load[leases](f.Context(), feeds, leasesID)
		expect.Success(f, err)
		for _, l := range doc.All {
			if slices.Contains(l.Aliases, f.name) {
				sum += l.Beats
			}
		}
		return sum
	}
	proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if !isChange(r) && isAboutLeases(r) {
			for start, was := time.Now(), beats(); beats() == was && time.Since(start) < time.Minute; {
				time.Sleep(10 * time.Millisecond)
			}
		}
		pass.ServeHTTP(w, r)
	})
	proxy.Start()
	return cluster.Options{URL: proxy.URL}
}

func isAboutLeases(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(leasesID))
}

func TestTwoAtOnce(t *testing.T) {
	everywhere(t, func(f *fixture) {
		f.build(plain, 1)
		f.build(plain, 2)
		to := f.betweenBeats()
		first := f.during("/_restore", func() {
			for _, second := range []Options{{Cluster: to, Snapshot: "build+1"}, {Cluster: to}, {Cluster: to, Rollback: true}} {
				if _, err := f.try(second); !errors.Is(err, ErrBusy) {
					f.Errorf("the second run gave %v", err)
				}
			}
		})
		first.Lease = 3 * shortLease
		f.promote(first)
		f.serves("NAME", 2)
		f.hasIndices(1)
	})
}

func TestALateBeatOfADeadRunKeepsNobodyOut(t *testing.T) {
	t.Parallel()
	runOn(t, []oracle.Server{startNode(t, "")}, func(f *fixture) {
		f.build(plain, 1)
		f.promote(Options{})
		f.build(plain, 2)
		beat := func(beats int) {
			f.do("PUT", "/"+feed.StateIndex+"/_doc/"+leasesID, fmt.Sprintf(`{"leases":[{"token":"dead","aliases":["NAME"],"nanoseconds":%d,"beats":%d}]}`, shortLease, beats))
		}
		beat(1)
		var late sync.Once
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if pass.ServeHTTP(w, r); strings.HasSuffix(r.URL.Path, "/_mget") {
				late.Do(func() { beat(2) })
			}
		})
		proxy.Start()
		f.promote(Options{Cluster: cluster.Options{URL: proxy.URL}})
		f.serves("NAME", 2)
	})
}

func TestAStalledRunLosesItsLease(t *testing.T) {
	onNode(t, func(f *fixture) {
		f.build(plain, 1)
		f.build(plain, 2)
		var stall sync.RWMutex
		var once sync.Once
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/_count") {
				once.Do(func() {
					stall.Lock()
					defer stall.Unlock()
					if _, err := f.try(Options{Snapshot: "build+1"}); err != nil {
						f.Error(err)
					}
				})
			}
			stall.RLock()
			defer stall.RUnlock()
			pass.ServeHTTP(w, r)
		})
		proxy.Start()
		f.refuses(Options{Cluster: cluster.Options{URL: proxy.URL}, Lease: shortLease}, "no alias was moved")
		f.serves("NAME", 1)
	})
}

func TestTheClusterGoesRightAfterTheSwap(t *testing.T) {
	onNode(t, func(f *fixture) {
		var moved, acknowledges atomic.Bool
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			switch {
			case moved.Load() && r.URL.Path == "/_alias":
				w.WriteHeader(http.StatusForbidden)
			case r.URL.Path == "/_aliases" && !moved.Swap(true) && !acknowledges.Load():
				_, _ = w.Write([]byte(`{"acknowledged":false}`))
			default:
				pass.ServeHTTP(w, r)
			}
		})
		proxy.Start()
		opts := Options{Cluster: cluster.Options{URL: proxy.URL}}
		f.build(plain, 2)
		f.promote(Options{})
		f.build(plain, 3)
		f.refuses(opts, "all aliases have moved or none has")
		f.serves("NAME", 2)

		moved.Store(false)
		acknowledges.Store(true)
		result := f.promote(opts)
		if !result.Changed || len(result.Indices[0].Aliases) != 1 || !strings.Contains(strings.Join(result.Notes, " "), "could not be read back") {
			f.Errorf("the result is %+v", result)
		}
		f.serves("NAME", 3)
	})
}

func TestTheAliasMovesMeanwhile(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{"/_restore", "/_aliases"} {
		t.Run(moment[1:], func(t *testing.T) {
			everywhere(t, func(f *fixture) {
				f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{}}}`)
				f.do("PUT", "/NAME-other", `{}`)
				f.build(plain, 2)
				f.refuses(f.during(moment, func() {
					f.do("POST", "/_aliases", `{"actions":[{"remove":{"index":"NAME-old","alias":"NAME"}},{"add":{"index":"NAME-other","alias":"NAME"}}]}`)
				}), "no alias was moved")
				f.serves("NAME", 0)
			})
		})
	}
}
