//go:build servers

package snapshot

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

var remake = flag.Bool("remake", false, "write the servers' repositories into testdata")

// served is an index on a server, and a repository for it.
type served struct {
	oracle.Server
	t           *testing.T
	index, repo string
	store       *store.Folder
	random      *rand.Rand
	nested      bool
}

const historyFields = `"word":{"type":"keyword"},"n":{"type":"long","store":true},"text":{"type":"text"},"@timestamp":{"type":"date"},
	"f":{"type":"double","store":true},"raw":{"type":"binary","doc_values":true}`

// serve registers a repository, and removes it and the index afterwards.
func serve(t *testing.T, s oracle.Server, index, dir, repoSettings string) *served {
	x := &served{Server: s, t: t, index: index, repo: "/_snapshot/" + index, store: store.NewFolder(dir), random: rand.New(rand.NewPCG(1, 2))}
	s.Do(t, "PUT", x.repo+"?verify=false", fmt.Sprintf(`{"type":"fs","settings":{"location":%q%s}}`, dir, repoSettings), nil)
	t.Cleanup(func() {
		s.Try(t, "DELETE", "/"+index, nil)
		s.Try(t, "DELETE", x.repo, nil)
	})
	return x
}

// create makes an index that does not merge.
func (x *served) create(shards int, settings, mappings string) {
	fields := historyFields
	if x.nested = !strings.Contains(settings, "sort"); x.nested {
		fields += `,"kids":{"type":"nested"}`
	}
	if x.Product == "opensearch" {
		settings += `,"merge_on_flush.enabled":false`
	}
	x.Do(x.t, "PUT", "/"+x.index, fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0,"refresh_interval":-1,
		"merge.policy.segments_per_tier":500,"merge.policy.deletes_pct_allowed":50%s},
		"aliases":{"%s-some":{"filter":{"term":{"word":"w1"}}}},"mappings":{%s"properties":{%s}}}`, shards, settings, x.index, mappings, fields), nil)
}

// churn writes, updates and deletes among so many ids, and flushes. One write fails inside Lucene, which deletes it for good.
func (x *served) churn(writes, ids int) {
	var body bytes.Buffer
	for i := range writes {
		n := x.random.IntN(ids)
		id := fmt.Sprintf([]string{"%d", "%07d", "doc %d é", "%08x", "__%06d"}[n%5], n) // each encoding
		target, kids := fmt.Sprintf(`"_id":%q`, id), ""
		if n%3 == 0 {
			target += fmt.Sprintf(`,"routing":"r%d"`, n%7)
		}
		if x.nested {
			kids = `,"kids":[` + []string{``, `{"a":1}`, `{"a":2},{"a":3}`}[x.random.IntN(3)] + `]`
		}
		switch verb := x.random.IntN(10); {
		case i == writes/2:
			fmt.Fprintf(&body, `{"index":{%s}}`+"\n"+`{"text":"a","word":"%s"%s}`+"\n", target, strings.Repeat("x", 33000), kids)
		case i == 5 && writes > 500:
			fmt.Fprintf(&body, `{"index":{}}`+"\n"+`{"text":"%s"}`+"\n", strings.Repeat("long text ", 120_000))
		case verb == 0:
			fmt.Fprintf(&body, `{"delete":{%s}}`+"\n", target)
		case verb == 1 && writes > 20 && x.random.IntN(writes) < 20: // only a few, since each may end a segment
			fmt.Fprintf(&body, `{"update":{%s}}`+"\n"+`{"doc":{"n":%d},"doc_as_upsert":true}`+"\n", target, i)
		default:
			if verb == 2 {
				target += fmt.Sprintf(`,"version_type":"external","version":%d`, x.random.Int64N(1<<62))
			}
			fmt.Fprintf(&body, `{"index":{%s}}`+"\n"+`{"word":["w%d","v"], "n":%d,"f":%g,"raw":"AAAA","@timestamp":%d,"text":"text %d"%s}`+"\n",
				target, n%90, x.random.Int64(), x.random.Float64(), n, i, kids)
		}
	}
	x.Do(x.t, "POST", "/"+x.index+"/_bulk?filter_path=took", body.Bytes(), nil)
	x.Do(x.t, "POST", "/"+x.index+"/_flush", nil, nil)
}

// take takes a snapshot, and returns the documents that the server's own scroll has.
func (x *served) take(snapshot string) (documents []string) {
	x.Do(x.t, "PUT", x.repo+"/"+snapshot+"?wait_for_completion=true", fmt.Sprintf(`{"indices":%q,"include_global_state":false}`, x.index), nil)
	x.Do(x.t, "POST", "/"+x.index+"/_refresh", nil, nil)
	path, body := "/"+x.index+"/_search?scroll=1m", `{"size":5000,"version":true,"sort":["_doc"]}`
	for {
		var page struct {
			Scroll string `json:"_scroll_id"`
			Hits   struct {
				Hits []struct {
					ID      string          `json:"_id"`
					Routing string          `json:"_routing"`
					Version int64           `json:"_version"`
					Source  json.RawMessage `json:"_source"`
				}
			}
		}
		if x.Do(x.t, "POST", path, body, &page); len(page.Hits.Hits) == 0 {
			x.Try(x.t, "DELETE", "/_search/scroll/"+page.Scroll, nil)
			return slices.Sorted(slices.Values(documents))
		}
		for _, hit := range page.Hits.Hits {
			documents = append(documents, documentLine(hit.ID, hit.Routing, hit.Version, hit.Source))
		}
		path, body = "/_search/scroll", fmt.Sprintf(`{"scroll":"1m","scroll_id":%q}`, page.Scroll)
	}
}

// expectFiles fails unless the history has left files of some kinds in a snapshot.
func (x *served) expectFiles(m *Manifest, patterns ...string) {
	var names []string
	for shard := range m.Indices[0].Shards {
		files, err := repository.OpenShard(x.t.Context(), x.store, m, "", shard)
		expect.Success(x.t, err)
		names = append(names, files.Names()...)
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, func(name string) bool { ok, _ := filepath.Match(pattern, name); return ok }) {
			x.t.Errorf("no %s among %q", pattern, names)
		}
	}
}

func TestASnapshotEqualsTheServersScroll(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		for _, c := range []struct {
			name, settings, repo string
			shards, writes       int
		}{
			{"plain", ``, ``, 2, 200},
			{"deflated", `,"codec":"best_compression","number_of_routing_shards":10`, `,"compress":true,"compression_type":"zstd","chunk_size":"16kb","shard_path_type":"HASHED_PREFIX"`, 2, 600},
			{"sorted", `,"sort.field":"@timestamp","sort.order":"desc"`, `,"shard_path_type":"FIXED"`, 1, 100},
			{"large", ``, `,"shard_path_type":"HASHED_INFIX"`, 1, 8000},
		} {
			if c.name == "large" && !oracle.Full() {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				x := serve(t, s, "scan-"+c.name, s.RepoDir(t), c.repo)
				x.create(c.shards, c.settings, "")
				x.churn(c.writes, 4*c.writes)
				x.churn(c.writes/4, 4*c.writes)
				first := x.take("first")
				x.churn(c.writes/4, 4*c.writes)
				x.churn(20, 4*c.writes)
				second := x.take("second")
				checkScan(t, x.store, "first", x.index, first)
				m := checkScan(t, x.store, "", x.index, second)
				x.expectFiles(m, "*.cfs", "_*_*.fnm", "_*_*_Lucene90_0.dvd")
				_, err := repository.Verify(t.Context(), x.store, "", nil)
				expect.Success(t, err)
				if c.name == "sorted" {
					checkRestore(t, x.store, m, second)
					return
				}
				if checkRestore(t, x.store, m, second); s.Product == "opensearch" {
					x.expectFiles(m, "*.liv")
				}
				if c.name == "plain" {
					return
				}
				s.Do(t, "POST", "/"+x.index+"/_forcemerge?max_num_segments=1", nil, nil)
				merged := x.take("merged")
				s.Do(t, "DELETE", x.repo+"/first", nil, nil)
				checkScan(t, x.store, "", x.index, merged)
			})
		}
	})
}

// An upgraded index has old segments, whose deletions the newer Lucene has written.
func TestAnUpgradedIndexIsRead(t *testing.T) {
	servers := oracle.Servers(t)
	for _, old := range servers {
		for _, s := range servers {
			if s.Product != old.Product || s.Version <= old.Version {
				continue
			}
			before := serve(t, old, "scan-upgraded", old.RepoDir(t), "")
			before.create(1, "", "")
			before.churn(200, 600)
			before.churn(50, 600)
			before.take("old")
			dir := s.RepoDir(t)
			expect.Success(t, os.CopyFS(dir, os.DirFS(before.store.String())))
			s.Do(t, "PUT", "/_snapshot/scan-old", fmt.Sprintf(`{"type":"fs","settings":{"location":%q,"readonly":true}}`, dir), nil)
			s.Do(t, "POST", "/_snapshot/scan-old/old/_restore?wait_for_completion=true", nil, nil)
			s.Do(t, "DELETE", "/_snapshot/scan-old", nil, nil)
			x := serve(t, s, before.index, s.RepoDir(t), "")
			x.random, x.nested = before.random, true
			x.churn(50, 600)
			want := x.take("new")
			checkRestore(t, x.store, checkScan(t, x.store, "", x.index, want), want)
		}
	}
}

func TestAnUnsupportedMappingIsExportedButAPartialSourceIsNot(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		x := serve(t, s, "scan-foreign", s.RepoDir(t), "")
		s.Do(t, "PUT", "/"+x.index, `{"mappings":{"properties":{"text":{"type":"completion"}}}}`, nil)
		s.Do(t, "PUT", "/"+x.index+"/_doc/1", `{"text":"a"}`, nil)
		want := x.take("whole")
		_, err := restoreShards(t, x.store, checkScan(t, x.store, "", x.index, want), Resources{})
		expect.Error(t, err, "completion")

		s.Do(t, "DELETE", "/"+x.index, nil, nil)
		x.create(1, "", `"_source":{"excludes":["n"]},`)
		x.churn(10, 10)
		x.take("partial")
		m, err := repository.Find(t.Context(), x.store, "", "")
		expect.Success(t, err)
		_, err = scanLines(t.Context(), x.store, m, ScanOptions{}, 1)
		expect.Error(t, err, "excludes")
	})
}

// TestTheSmallestRepository makes, with -remake, what eachServersRepository reads.
func TestTheSmallestRepository(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		x := serve(t, s, "tiny", s.RepoDir(t), `,"compress":true,"chunk_size":"4kb"`)
		x.create(1, map[bool]string{true: `,"codec":"best_compression"`}[s.Version != "3.5.0"], "")
		x.churn(16, 20)
		x.take("first")
		x.churn(5, 20)
		want := x.take("second")
		if checkScan(t, x.store, "", x.index, want); !*remake {
			return
		}
		expect.Success(t, os.WriteFile(filepath.Join(x.store.String(), "scroll.txt"), []byte(strings.Join(want, "\n")), 0o666))
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		expect.Success(t, errors.Join(w.AddFS(os.DirFS(x.store.String())), w.Close()))
		expect.Success(t, os.WriteFile(filepath.Join("testdata", s.Product+"-"+s.Version+".zip"), archive.Bytes(), 0o666))
	})
}
