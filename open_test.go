package shardsmith_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
)

type options = shardsmith.Options

// must returns the value of a call that is not under test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func wantIs(t *testing.T, err, target error, parts ...string) {
	t.Helper()
	if expect.Error(t, err, parts...); !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v", err, target)
	}
}

func wantCount(t *testing.T, s interface {
	Count(context.Context, any, ...shardsmith.Option) (int, error)
}, request any, want int, opts ...shardsmith.Option) {
	t.Helper()
	if got, err := s.Count(t.Context(), request, opts...); got != want || err != nil {
		t.Fatalf("%v has %d hits (%v), want %d", request, got, err, want)
	}
}

// openAt opens the index at a path, or in memory if that is empty, until the test ends.
func openAt(t testing.TB, path string, opts *options) (ix *shardsmith.Index) {
	t.Helper()
	var err error
	if path == "" {
		ix, err = shardsmith.InMemory(opts)
	} else {
		ix, err = shardsmith.Open(path, opts)
	}
	expect.Success(t, err)
	t.Cleanup(func() { expect.Success(t, ix.Close()) })
	return ix
}

// filesIn returns the content of each file under a folder.
func filesIn(path string) map[string]string {
	files := map[string]string{}
	must(0, filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(must(os.ReadFile(name)))
		}
		return err
	}))
	return files
}

func TestSecondWriterIsToldOfTheLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "index")
	first := openAt(t, path, nil)
	wantIs(t, errorOf(shardsmith.Open(path, nil)), shardsmith.ErrLocked, filepath.Join(path, "lock"))
	expect.Success(t, first.Close())
	openAt(t, path, nil)
}

func TestFoldersOfOthersAreLeftAlone(t *testing.T) {
	foreign, alike, headless := t.TempDir(), t.TempDir(), t.TempDir()
	expect.Success(t, os.WriteFile(filepath.Join(alike, "metadata"), []byte("of photos"), 0o600))
	expect.Success(t, os.WriteFile(filepath.Join(foreign, "thesis.txt"), []byte("draft"), 0o600))
	ix := openAt(t, headless, nil)
	must(ix.Put(t.Context(), "1", `{}`))
	expect.Success(t, errors.Join(ix.Close(), os.Remove(filepath.Join(headless, "metadata"))))
	for path, want := range map[string]string{foreign: "thesis.txt", alike: "metadata", headless: "metadata is missing"} {
		before := filesIn(path)
		if expect.Error(t, errorOf(shardsmith.Open(path, nil)), want); !maps.Equal(filesIn(path), before) {
			t.Errorf("%s has changed", want)
		}
	}
}

func TestHalfMadeIndexIsMadeAgain(t *testing.T) {
	path := t.TempDir()
	expect.Success(t, openAt(t, path, &options{Shards: 3}).Close())
	expect.Success(t, os.Rename(filepath.Join(path, "metadata"), filepath.Join(path, "creating")))
	expect.Success(t, os.Mkdir(filepath.Join(path, "lost+found"), 0o700))
	if got := len(openAt(t, path, nil).Stats().Shards); got != 1 {
		t.Errorf("got %d shards", got)
	}
	for _, name := range []string{"creating", "shard-1"} {
		wantIs(t, errorOf(os.Stat(filepath.Join(path, name))), fs.ErrNotExist)
	}
}

func TestDamagedMetadataIsNamed(t *testing.T) {
	path := t.TempDir()
	expect.Success(t, openAt(t, path, nil).Close())
	name := filepath.Join(path, "metadata")
	expect.Success(t, os.WriteFile(name, []byte(strings.Replace(string(must(os.ReadFile(name))), "default", "dEfault", 1)), 0o600))
	wantIs(t, errorOf(shardsmith.Open(path, nil)), shardsmith.ErrCorrupt, name)
}

func TestWrongOptionsLeaveNothingBehind(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index")
	for want, opts := range map[string]*options{
		"line 1":           {Config: `{`},
		"colour":           {Config: `{"settings": {"colour": 1}}`},
		"Options.Shards":   {Shards: -1},
		"1025":             {Shards: 1025},
		"BufferBytes":      {BufferBytes: -1},
		"Books":            {Name: "Books"},
		"shards per key":   {Shards: 2, ShardsPerKey: 3},
		"no index to read": {ReadOnly: true},
		"is reserved":      {Strategy: byInitial{"spread"}},
		"exclude":          {Strategy: byInitial{"mine"}, ShardsPerKey: 1},
	} {
		expect.Error(t, errorOf(shardsmith.Open(path, opts)), want)
		wantIs(t, errorOf(os.Stat(path)), fs.ErrNotExist)
	}
	expect.Error(t, errorOf(shardsmith.Open("", nil)), "empty")
}

func TestReopeningWithOptions(t *testing.T) {
	ctx, path := t.Context(), t.TempDir()
	first := &options{Name: "books", Shards: 2, Config: `{"mappings": {"properties": {"tag": {"type": "keyword"}}}}`}
	for run := range 2 {
		ix := openAt(t, path, first)
		must(ix.Put(ctx, "", fmt.Sprintf(`{"tag": "A b", "z%d": "last", "a%[1]d": {"n": 1}}`, run)))
		expect.Success(t, ix.Close())
	}
	for want, opts := range map[string]*options{
		`"index.number_of_shards": is "2" in the index but "3" here`: {Shards: 3},
		`"tag": type: is "keyword" in the index but "text" here`:     {Config: `{"mappings": {"properties": {"tag": {"type": "text"}}}}`},
		`name "books", not "films"`:                                  {Name: "films"},
		`strategy "default", not "spread"`:                           {ShardsPerKey: 2},
		`strategy "default", not "mine"`:                             {Strategy: byInitial{"mine"}},
		`read-only`:                                                  {ReadOnly: true, Config: `{"settings": {"gc_deletes": "1s"}}`},
	} {
		expect.Error(t, errorOf(shardsmith.Open(path, opts)), want)
	}

	ix := openAt(t, path, &options{Config: `{"mappings": {"properties": {"code": {"type": "keyword"}}}}`})
	must(ix.Put(ctx, "", `{"code": "X y", "z0": "last"}`))
	expect.Success(t, ix.ForceMerge(ctx, 1))
	expect.Success(t, ix.Close())
	ix = openAt(t, path, first)
	for request, want := range map[string]int{`tag:"A b"`: 2, `code:"X y"`: 1, `code:x`: 0, `z0:last`: 2, `a1.n:1`: 1} {
		wantCount(t, ix, request, want)
	}
	if config := string(must(ix.Config())); !strings.Contains(config, `"z1"`) || !strings.Contains(config, `"code"`) {
		t.Errorf("got the config %s", config)
	}
}

func TestSettingsTakeEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, ix := t.Context(), openAt(t, "", &options{Config: `{"settings": {"refresh_interval": "30s", "gc_deletes": "0"}}`})
		must(ix.Delete(ctx, "1", shardsmith.ExternalVersion(5)))
		time.Sleep(time.Second)
		must(ix.Put(ctx, "1", `{}`, shardsmith.ExternalVersion(4)))
		time.Sleep(20 * time.Second)
		wantCount(t, ix, nil, 0)
		must(ix.Put(ctx, "2", `{}`, shardsmith.WaitForRefresh()))
		wantCount(t, ix, nil, 2)
	})
	path := t.TempDir()
	ix := openAt(t, path, &options{Config: `{"settings": {"blocks.write": true}}`})
	wantIs(t, errorOf(ix.Put(t.Context(), "1", `{}`)), shardsmith.ErrReadOnly, "blocks.write")
	expect.Success(t, ix.Close())
	must(openAt(t, path, &options{Config: `{"settings": {"blocks.write": false}}`}).Put(t.Context(), "1", `{}`))
}

func TestReadOnlyFollowsCommitsAndWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, path := t.Context(), t.TempDir()
		writer := openAt(t, path, &options{Shards: 2})
		reader, manual := openAt(t, path, &options{ReadOnly: true}), openAt(t, path, &options{ReadOnly: true, RefreshInterval: -1})
		must(writer.Put(ctx, "1", `{"fresh": "field"}`, shardsmith.Refresh()))
		wantCount(t, reader, nil, 0)
		time.Sleep(6 * time.Second) // the stated bound
		synctest.Wait()

		before := filesIn(path)
		must(reader.Get(ctx, "1"))
		wantCount(t, reader, "fresh:field", 1)
		wantCount(t, manual, nil, 0)
		expect.Success(t, manual.Refresh(ctx))
		wantCount(t, manual, "fresh:field", 1)
		wantIs(t, errorOf(reader.Delete(ctx, "1")), shardsmith.ErrReadOnly)
		wantIs(t, reader.ForceMerge(ctx, 1), shardsmith.ErrReadOnly)
		if expect.Success(t, reader.Close()); !maps.Equal(filesIn(path), before) {
			t.Error("the files have changed")
		}
	})
}

func TestFollowerRefusesAnotherIndexInItsFolder(t *testing.T) {
	path := t.TempDir()
	expect.Success(t, openAt(t, path, nil).Close())
	reader := openAt(t, path, &options{ReadOnly: true, RefreshInterval: -1})
	expect.Success(t, os.RemoveAll(path))
	openAt(t, path, nil)
	expect.Error(t, reader.Refresh(t.Context()), "another index")
	expect.Error(t, errorOf(reader.Count(t.Context(), nil)), "another index")
}

func TestFollowersMappingIsNeverOlderThanItsDocuments(t *testing.T) {
	ctx, path := t.Context(), t.TempDir()
	writer := openAt(t, path, &options{Async: true})
	reader := openAt(t, path, &options{ReadOnly: true, RefreshInterval: time.Nanosecond})
	const docs = 15
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for all := 0; all < docs; time.Sleep(time.Millisecond) {
				r := must(reader.Reader(ctx))
				all = must(r.Count(ctx, nil))
				if found := must(r.Count(ctx, "word")); found != all {
					t.Errorf("%d of %d documents are found by their fields", found, all)
				}
				must(0, r.Close())
			}
		})
	}
	for i := range docs {
		must(writer.Put(ctx, "", fmt.Sprintf(`{"field%d": "word"}`, i)))
		must(0, writer.Commit(ctx))
	}
	readers.Wait()
}

// synctest.Test fails if a goroutine outlives its function.
func TestNoGoroutineIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, path := t.Context(), t.TempDir()
		ix := openAt(t, path, &options{Shards: 3, Async: true, BufferBytes: 1 << 16})
		for i := range 200 {
			must(ix.Put(ctx, fmt.Sprint(i%50), Book{"title", i}, shardsmith.Refresh()))
		}
		for range shardsmith.All[Book](ctx, openAt(t, path, &options{ReadOnly: true}), nil) {
			break
		}
		must(ix.Put(ctx, "last", `{}`))
		expect.Success(t, ix.Close())
		closed := filesIn(path)
		if time.Sleep(time.Hour); !maps.Equal(filesIn(path), closed) {
			t.Error("the files have changed after Close")
		}
	})
}
