package snapshot

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func documentLine(id, routing string, version int64, source []byte) string {
	return fmt.Sprintf("%q %q %d %q", id, routing, version, source)
}

// scanLines returns the documents of some splits, in order.
func scanLines(ctx context.Context, st store.Store, m *Manifest, opts ScanOptions, splits int) (all []string, err error) {
	for opts.Split, opts.Splits = 0, splits; opts.Split < splits && err == nil; opts.Split++ {
		err = Scan(ctx, st, m, opts, func(block []byte, d *Document) ([]byte, error) {
			return append(append(block, documentLine(string(d.ID), string(d.Routing), d.Version, d.Source)...), '\n'), nil
		}, func(block []byte, documents int) error {
			before := len(all)
			if all = append(all, strings.Split(string(block[:len(block)-1]), "\n")...); len(all) != before+documents {
				return fmt.Errorf("a block of %d documents is said to have %d", len(all)-before, documents)
			}
			return nil
		})
	}
	return all, err
}

// checkScan reads an index whole, and in splits through a store that is no folder.
func checkScan(t *testing.T, st store.Store, snapshot, index string, want []string) *Manifest {
	t.Helper()
	m, err := repository.Find(t.Context(), st, snapshot, index)
	expect.Success(t, err)
	whole, err := scanLines(t.Context(), st, m, ScanOptions{}, 1)
	expect.Success(t, err)
	if diff := oracle.Diff(slices.Sorted(slices.Values(whole)), slices.Sorted(slices.Values(want))); diff != "" {
		t.Fatalf("index %s of %s: %.600s", index, snapshot, diff)
	}
	temp := t.TempDir()
	for _, splits := range []int{2, 7} {
		got, err := scanLines(t.Context(), remote{st}, m, ScanOptions{TempDir: temp, Workers: 3}, splits)
		if left, _ := os.ReadDir(temp); err != nil || !slices.Equal(got, whole) || len(left) > 0 {
			t.Fatalf("index %s of %s in %d splits: %d of %d documents, %d files left, %v", index, snapshot, splits, len(got), len(whole), len(left), err)
		}
	}
	return m
}

func TestScanReadsOurOwnSnapshots(t *testing.T) {
	x := openIndex(t, Options{Shards: 3, Config: []byte(nestedBody)})
	for term := range int64(3) {
		x.churn(t, term+1)
	}
	var want []string
	for _, d := range x.documents(t) {
		want = append(want, documentLine(d.ID, d.Routing, d.Version, d.Source))
	}
	taken, exported := store.NewFolder(t.TempDir()), store.NewFolder(t.TempDir())
	_, err := Take(t.Context(), taken, "", x.live(t, "x"))
	expect.Success(t, err)
	checkScan(t, taken, "", "x", want)
	_, err = Export(t.Context(), exported, ExportOptions{}, x.live(t, "x"))
	expect.Success(t, err)
	checkScan(t, exported, "", "x", want)

	var sources []string
	want = nil
	for i := range 3000 {
		sources = append(sources, fmt.Sprintf(`{"_id":"%d","_routing":"r%d","_version":%d,"n":%[1]d}`, i, i%5, 1<<60+i))
		want = append(want, documentLine(fmt.Sprint(i), fmt.Sprint("r", i%5), int64(1<<60+i), fmt.Appendf(nil, `{"n":%d}`, i)))
	}
	for _, target := range []repository.Target{repository.OpenSearch, repository.Native} {
		st, _ := buildInto(t, Options{Target: target}, sources...)
		checkScan(t, st, "", "x", want)
	}
}

func TestScanStopsAtAnError(t *testing.T) {
	st, m := buildInto(t, Options{Shards: 4}, bulky(200)...)
	stop, temp := errors.New("stop"), t.TempDir()
	encode := func(block []byte, _ *Document) ([]byte, error) { return block, nil }
	err := Scan(t.Context(), remote{st}, m, ScanOptions{TempDir: temp}, encode, func([]byte, int) error { return stop })
	if left, _ := os.ReadDir(temp); !errors.Is(err, stop) || len(left) > 0 {
		t.Errorf("got %v, and %d files are left", err, len(left))
	}
	expect.Error(t, Scan(t.Context(), st, m, ScanOptions{}, func([]byte, *Document) ([]byte, error) { panic("oops") }, nil), "oops")
	expect.Error(t, Scan(t.Context(), st, m, ScanOptions{Split: 2, Splits: 2}, encode, nil), "no split 2 of 2")
}

func TestScanNeedsTheWholeSource(t *testing.T) {
	st, m := buildInto(t, Options{}, `{"a":1}`)
	for config, mention := range map[string]string{
		`{"mappings":{"_source":{"enabled":false}}}`:               "disables _source",
		`{"mappings":{"_source":{"excludes":["a"]}}}`:              "excludes",
		`{"settings":{"index.derived_source.enabled":"true"}}`:     "derived",
		`{"settings":{"index.mapping.source.mode":"SYNTHETIC"}}`:   "synthetic",
		`{"settings":{"index.knn.derived_source.enabled":"true"}}`: "vectors",
	} {
		m.Indices[0].Config = []byte(config)
		_, err := scanLines(t.Context(), st, m, ScanOptions{}, 1)
		expect.Error(t, err, mention)
	}
}

// The archives in testdata hold what servers made of a short history: a repository with the snapshots
// "first" and "second" of the index "tiny", and in scroll.txt its documents at the end.
// TestTheSmallestRepository makes them.
var serversRepositories = []string{"opensearch-2.19.1", "opensearch-3.5.0", "elasticsearch-8.19.4"}

func eachServersRepository(t *testing.T, test func(t *testing.T, st *store.Folder, want []string)) {
	for _, name := range serversRepositories {
		t.Run(name, func(t *testing.T) {
			archive, err := zip.OpenReader(filepath.Join("testdata", name+".zip"))
			expect.Success(t, err)
			dir := t.TempDir()
			expect.Success(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))
			scroll, err := os.ReadFile(filepath.Join(dir, "scroll.txt"))
			expect.Success(t, err)
			test(t, store.NewFolder(dir), strings.Split(string(scroll), "\n"))
		})
	}
}

// checkRestore restores an index, finds each document where its routing leads, and writes after the last one.
func checkRestore(t *testing.T, st store.Store, m *Manifest, want []string) {
	t.Helper()
	x, err := restoreShards(t, st, m, Resources{})
	expect.Success(t, err)
	for i, line := range want {
		var id, routing string
		_, err := fmt.Sscanf(line, "%q %q", &id, &routing)
		expect.Success(t, err)
		number := x.config.Routing.Shard([]byte(id), []byte(routing))
		d, err := x.Shards[number].Get(id)
		if got := documentLine(d.ID, d.Routing, d.Version, d.Source); err != nil || got != line {
			t.Fatalf("got %.200s, %v; want %.200s", got, err, line)
		}
		if i == 0 {
			var results [1]engine.Result
			expect.Success(t, x.Shards[number].Write(t.Context(), []engine.Action{{ID: id, Routing: routing, Source: []byte(`{}`)}}, results[:]))
			if r := results[0]; r.Err != nil || r.Version != d.Version+1 || r.SeqNo != m.Indices[0].Shards[number].Operations {
				t.Errorf("a write after %s gave %+v", line, r)
			}
		}
	}
}

func TestAServersRepositoryIsRead(t *testing.T) {
	eachServersRepository(t, func(t *testing.T, st *store.Folder, want []string) {
		manifests, err := repository.List(t.Context(), st)
		if err != nil || len(manifests) != 2 || manifests[0].Snapshot != "first" || manifests[1].Origin.State != "SUCCESS" {
			t.Fatalf("got %+v, %v", manifests, err)
		}
		_, err = repository.Verify(t.Context(), st, "", nil)
		expect.Success(t, err)
		m := checkScan(t, st, "", "tiny", want)
		if x := m.Indices[0]; x.Shards[0].SharedBytes == 0 || strings.Contains(string(x.Config), "index.uuid") {
			t.Errorf("got %+v with the config %s", x.Shards, x.Config)
		}
		checkRestore(t, st, m, want)
	})
}

// based is a repository under a base path in a bucket.
type based struct {
	store.Store
	bucket string
}

func (b based) Under(folder string) store.Store {
	return store.NewFolder(filepath.Join(b.bucket, folder, "base"))
}

func TestHashedFoldersComeBeforeTheBasePath(t *testing.T) {
	eachServersRepository(t, func(t *testing.T, st *store.Folder, want []string) {
		bucket := t.TempDir()
		hashed, _ := filepath.Glob(filepath.Join(st.String(), "?[01][01][01]*"))
		if len(hashed) == 0 && strings.HasSuffix(t.Name(), "3.5.0") {
			t.Fatal("no hashed folder")
		}
		for _, folder := range hashed {
			moved := filepath.Join(bucket, filepath.Base(folder))
			expect.Success(t, errors.Join(os.Mkdir(moved, 0o777), os.Rename(folder, filepath.Join(moved, "base"))))
		}
		m, err := repository.Find(t.Context(), based{st, bucket}, "", "")
		expect.Success(t, err)
		got, err := scanLines(t.Context(), based{st, bucket}, m, ScanOptions{}, 1)
		if _, damage := repository.Verify(t.Context(), based{st, bucket}, "", nil); err != nil || damage != nil || len(got) != len(want) {
			t.Errorf("got %d of %d documents, %v, %v", len(got), len(want), err, damage)
		}
	})
}

func TestAServersRepositoryIsNeverChanged(t *testing.T) {
	eachServersRepository(t, func(t *testing.T, st *store.Folder, _ []string) {
		before, _ := measure(st.String())
		_, err := Build(t.Context(), st, lines(`{}`), Options{Index: "x"})
		expect.Error(t, err, "a server has written")
		expect.Error(t, repository.Delete(t.Context(), st, "first"), "a server has written")
		if after, _ := measure(st.String()); after != before {
			t.Errorf("it had %d bytes, and has %d", before, after)
		}
	})
}

func TestDamageToAServersBlobIsNamed(t *testing.T) {
	eachServersRepository(t, func(t *testing.T, st *store.Folder, want []string) {
		expect.Success(t, fs.WalkDir(os.DirFS(st.String()), ".", func(blob string, entry fs.DirEntry, err error) error {
			name, _, _ := strings.Cut(entry.Name(), ".part")
			if err != nil || !strings.HasPrefix(name, "__") && !strings.HasSuffix(name, ".dat") {
				return err
			}
			path := filepath.Join(st.String(), blob)
			flipMiddleByte(t, path)
			defer flipMiddleByte(t, path)
			_, err = repository.Verify(t.Context(), st, "", nil)
			expect.Error(t, err, name)
			var got []string
			m, err := repository.Find(t.Context(), st, "second", "tiny")
			if err == nil {
				got, err = scanLines(t.Context(), st, m, ScanOptions{}, 1)
			}
			if slices.Sort(got); err == nil && !slices.Equal(got, want) || err != nil && !strings.Contains(err.Error(), name) {
				t.Errorf("after damage to %s: %d documents, %v", blob, len(got), err)
			}
			return nil
		}))
	})
}
