package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment/native"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// fetchAll opens a snapshot of bulky(200) and reads every document.
func fetchAll(t *testing.T, st store.Store, cache string) (restores int, err error) {
	x, err := Open(t.Context(), st, OpenOptions{CacheDir: cache, Restoring: func(*repository.IndexManifest, string) func() {
		return func() { restores++ }
	}})
	if err != nil {
		return restores, err
	}
	response, err := x.Search(t.Context(), &search.Request{Options: hits.Options{Size: new(1000)}})
	if err == nil && len(response.Hits.Hits) != 200 {
		err = fmt.Errorf("%d hits", len(response.Hits.Hits))
	}
	return restores, errors.Join(err, x.Close())
}

func TestANativeSnapshotOpensInPlace(t *testing.T) {
	st, _ := buildInto(t, Options{Target: repository.Native, Config: onlySource}, bulky(200)...)
	cache := t.TempDir()
	for from, want := range map[store.Store]int{st: 0, remote{st}: 1} {
		if restores, err := fetchAll(t, from, cache); restores != want || err != nil {
			t.Errorf("%T: %d restores, %v", from, restores, err)
		}
	}
	blob := largestFile(t, st.String()+"/indices/*/0/data-*")
	flipMiddleByte(t, blob)
	if _, err := fetchAll(t, st, cache); !errors.Is(err, native.ErrCorrupt) || errors.Is(err, ErrCacheDamaged) || !strings.Contains(err.Error(), blob) {
		t.Errorf("got %v", err)
	}
}

func TestCloseWaitsForSearchesAndRefusesLaterOnes(t *testing.T) {
	st, _ := buildInto(t, Options{Target: repository.Native, Config: onlySource}, bulky(20)...)
	x, err := Open(t.Context(), st, OpenOptions{})
	if err != nil {
		t.Fatal(err)
	}
	first, err := x.Search(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := string(first.AppendJSON(nil))
	var started, searchers sync.WaitGroup
	for range 4 {
		started.Add(1)
		searchers.Go(func() {
			started.Done()
			response, err := first, error(nil)
			for err == nil && len(response.Hits.Hits) == 10 {
				response, err = search.Search(t.Context(), nil, x.Index)
			}
			if !errors.Is(err, search.ErrClosed) {
				t.Errorf("got %v", err)
			}
		})
	}
	started.Wait()
	if err := errors.Join(x.Close(), x.Close()); err != nil || string(first.AppendJSON(nil)) != want {
		t.Errorf("the response has changed, or %v", err)
	}
	searchers.Wait()
}

func TestTheCacheIsFilledOnceAndMendsItself(t *testing.T) {
	st, _ := buildInto(t, Options{Shards: 2, Config: onlySource}, bulky(200)...)
	cache := filepath.Join(t.TempDir(), "cache")
	expect := func(after string, wantRestores int, wantErr error) {
		t.Helper()
		if restores, err := fetchAll(t, st, cache); restores != wantRestores || !errors.Is(err, wantErr) {
			t.Fatalf("after %s: %d restores, %v", after, restores, err)
		}
	}
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			if _, err := fetchAll(t, st, cache); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	expect("the first use", 0, nil)
	file := largestFile(t, cache+"/*/*/*")
	for _, path := range []string{cache, filepath.Dir(file), file} {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	flipMiddleByte(t, file)
	expect("a changed byte", 0, ErrCacheDamaged)
	expect("the removal", 1, nil)
	for name, harm := range map[string]func(string) error{"a lost file": os.Remove, "a short file": func(path string) error { return os.Truncate(path, 999) }} {
		if err := harm(file); err != nil {
			t.Fatal(err)
		}
		expect(name, 1, nil)
	}
	if entries, _ := os.ReadDir(cache); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	age := func(path string, by time.Duration) {
		for _, p := range []string{filepath.Join(shardPath(path, 0), "file"), shardPath(path, 0), path} {
			if err := os.Chtimes(p, time.Time{}, time.Now().Add(-by)); err != nil {
				t.Fatal(err)
			}
		}
	}
	var entries []*cacheEntry
	for i := range 8 {
		e, _ := newCacheEntry(dir, fmt.Sprint(i), "x")
		if err := e.fill(func(write writeFile) error { return write(0, "file", vfs.Bytes(make([]byte, 1<<20))) }); err != nil {
			t.Fatal(err)
		}
		age(e.path, time.Duration(i)*10*time.Hour)
		entries = append(entries, e)
	}
	for i, path := range map[int]string{1: entries[1].temporaryPath(), 6: entries[6].temporaryPath(), 7: filepath.Join(dir, "not-ours")} {
		if err := os.Rename(entries[i].path, path); err != nil {
			t.Fatal(err)
		}
		entries[i].path = path
	}
	entries[5].touch()
	expect := func(want ...int) {
		t.Helper()
		for i, e := range entries {
			if _, err := os.Stat(e.path); (err == nil) != slices.Contains(want, i) {
				t.Errorf("entry %d: %v", i, err)
			}
		}
	}
	entries[0].trimOthers(3, 1<<30)
	expect(0, 1, 2, 5, 7)
	entries[0].trimOthers(3, 5<<19)
	expect(0, 1, 5, 7)
	entries[0].trimOthers(3, 1)
	expect(0, 1, 7)
}
