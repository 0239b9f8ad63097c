package snapshots_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/promote"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// build adds a snapshot of an index that has so many documents, and the alias "INDEX-low" for two of them.
func build(t *testing.T, folder string, target repository.Target, index string, documents int) {
	t.Helper()
	records := func(yield func(snapshot.Record, error) bool) {
		for i := 0; i < documents && yield(snapshot.Record{ID: fmt.Sprint(i), Source: fmt.Appendf(nil, `{"n":%d,"parts":[{"size":1}]}`, i)}, nil); i++ {
		}
	}
	config := fmt.Appendf(nil, `{"mappings":{"properties":{"parts":{"type":"nested"}}},"aliases":{"%s-low":{"filter":{"range":{"n":{"lt":2}}}}}}`, index)
	_, err := snapshot.Build(t.Context(), store.NewFolder(folder), records, snapshot.Options{
		Index: index, Snapshot: fmt.Sprint(index, documents), Target: target, Shards: 2, Config: config,
	})
	expect.Success(t, err)
}

func TestEveryFormatIsPromotedAndRolledBack(t *testing.T) {
	for _, target := range []repository.Target{repository.Native, repository.OpenSearch, repository.Elasticsearch} {
		t.Run(string(target), func(t *testing.T) {
			f := start(t)
			folder := filepath.Join(f.root, "builds")
			run := func(rollback, changes bool, count string) {
				t.Helper()
				result, err := promote.Run(t.Context(), store.NewFolder(folder), promote.Options{Cluster: cluster.Options{URL: f.URL()}, Rollback: rollback})
				if expect.Success(t, err); result.Changed != changes {
					t.Errorf("got %+v", result)
				}
				f.want("GET", "/books/_count", "", "count="+count)
				f.want("GET", "/books-low/_count", "", "count=2")
			}
			build(t, folder, target, "books", 5)
			run(false, true, "5")
			run(false, false, "5")
			build(t, folder, target, "books", 7)
			run(false, true, "7")
			run(true, true, "5")
			run(false, true, "7")
			f.want("GET", "/_cluster/health", "", "active_primary_shards=5") // one holds the promotions' state
			f.want("PUT", "/books/_doc/1", `{"n":1,"new":"field"}`, "_version=2")
		})
	}
}

func TestARestoreAddsNothingToWhatABuildPassedThrough(t *testing.T) {
	f := start(t)
	_, err := snapshot.Build(t.Context(), store.NewFolder(filepath.Join(f.root, "built")), func(func(snapshot.Record, error) bool) {}, snapshot.Options{
		Index: "books", Snapshot: "s", Target: repository.OpenSearch, Config: []byte(`{"settings":{"plugins.policy":"p"}}`),
	})
	expect.Success(t, err)
	f.Must("PUT", "/_snapshot/built", `{"type":"fs","settings":{"location":"built","readonly":true}}`)
	const restore = "/_snapshot/built/s/_restore" + wait
	f.refuses("POST", restore, `{"index_settings":{"no_plugin.size":1}}`, 400, "index.no_plugin.size")
	f.refuses("POST", restore, `{"index_settings":{"analysis.filter.sounds.type":"phonetic"}}`, 400, "phonetic")
	f.Must("POST", restore, `{"index_settings":{"refresh_interval":"7s"}}`)
	f.want("GET", "/books/_settings", "", "books.settings.index.plugins.policy=p", "books.settings.index.refresh_interval=7s")
}

func TestABuildIsServedAndNeverOverwritesAnIndex(t *testing.T) {
	t.Parallel()
	opts := server.Options{Data: t.TempDir(), Repo: t.TempDir()}
	build(t, opts.Repo, repository.Native, "books", 3)
	build(t, opts.Repo, repository.Native, "books", 4)
	build(t, opts.Repo, repository.Native, "films", 5)
	f := fixture{Node: servertest.Start(t, opts), t: t}
	f.want("GET", "/books,films/_count", "", "count=9")
	f.want("GET", "/books-low/_count", "", "count=2")
	f.Must("PUT", "/books/_doc/new", `{}`)
	expect.Success(t, f.Close())

	build(t, opts.Repo, repository.Native, "books", 20)
	build(t, opts.Repo, repository.Native, "songs", 6)
	f.Node = servertest.Start(t, opts)
	f.want("GET", "/books/_count", "", "count=5")
	f.want("GET", "/songs/_count", "", "count=6")

	_, err := server.Start(t.Context(), server.Options{Repo: filepath.Join(opts.Repo, "none")})
	expect.Error(t, err, "no repository")
}

func TestARestartTakesANewerBuildUnlessThatLosesAChange(t *testing.T) {
	t.Parallel()
	opts := server.Options{Data: t.TempDir(), Repo: t.TempDir()}
	all := []string{"plain", "gone", "less", "tuned"}
	for _, index := range all {
		build(t, opts.Repo, repository.OpenSearch, index, 3)
	}
	f := fixture{Node: servertest.Start(t, opts), t: t}
	restart := func(counts string) {
		t.Helper()
		expect.Success(t, f.Close())
		f.Node = servertest.Start(t, opts)
		if got := strings.Join(strings.Fields(f.Must("GET", "/_cat/indices?h=index,docs.count&s=index", "").Body), " "); got != counts {
			t.Errorf("got %s, want %s", got, counts) // each document has a nested one
		}
	}
	f.Must("DELETE", "/less/_doc/0", "")
	f.Must("PUT", "/tuned/_alias/mine", "")
	f.Must("DELETE", "/gone", "")
	restart("less 4 plain 6 tuned 6")

	for _, index := range all {
		build(t, opts.Repo, repository.OpenSearch, index, 5)
	}
	restart("gone 10 less 4 plain 10 tuned 6")
	f.want("GET", "/plain-low/_count", "", "count=2")
	f.Must("DELETE", "/less", "")
	restart("gone 10 less 10 plain 10 tuned 6")
}

func TestANodeDoesNotServeItsOwnBackups(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	opts := server.Options{Data: t.TempDir(), RepoRoots: []string{root}}
	f := fixture{Node: servertest.Start(t, opts), t: t}
	f.Must("PUT", "/a/_doc/1", "{}")
	f.Must("PUT", "/a/_settings", `{"routing.allocation.require.rack":"elsewhere"}`)
	f.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"."}}`)
	f.Must("PUT", "/_snapshot/r/s"+wait, "")
	f.Must("DELETE", "/a", "")
	expect.Success(t, f.Close())
	opts.Repo = root
	f.Node = servertest.Start(t, opts)
	f.want("GET", "/_count", "", "count=0")
	f.Node = servertest.Start(t, server.Options{Repo: root})
	f.want("GET", "/_count", "", "count=1")
}

func TestTheLibraryRestoresANodesSnapshot(t *testing.T) {
	f := start(t)
	f.Must("PUT", "/a", `{"mappings":{"dynamic":"false_allow_templates"}}`)
	f.Must("PUT", "/a/_doc/1", `{"n":1}`)
	f.Must("PUT", "/a/_block/read_only", "")
	f.Must("PUT", "/_snapshot/r/s"+wait, "")
	folder := t.TempDir()
	ix, err := shardsmith.Restore(t.Context(), shardsmith.Folder(filepath.Join(f.root, "r")), folder, nil)
	expect.Success(t, err)
	expect.Success(t, ix.Close())
	ix, err = shardsmith.Open(folder, &shardsmith.Options{Config: `{"mappings":{"properties":{"more":{"type":"long"}}}}`})
	expect.Success(t, err)
	if count, err := ix.Count(t.Context(), nil); count != 1 || err != nil {
		t.Errorf("got %d, %v", count, err)
	}
	expect.Success(t, ix.Close())
}
