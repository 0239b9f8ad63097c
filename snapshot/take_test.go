package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func take(t *testing.T, st store.Store, name string, x *testIndex) *Manifest {
	t.Helper()
	m, err := Take(t.Context(), st, name, x.live(t, "x"))
	expect.Success(t, err)
	return m
}

// expectContent checks that a snapshot verifies, and that a search and a restore find the documents.
func expectContent(t *testing.T, st store.Store, m *Manifest, want map[string]engine.Document) *testIndex {
	t.Helper()
	report, err := repository.Verify(t.Context(), st, m.Snapshot, nil)
	expect.Success(t, err)
	opened, err := Open(t.Context(), st, OpenOptions{Snapshot: m.Snapshot, CacheDir: t.TempDir()})
	expect.Success(t, err)
	response, err := opened.Search(t.Context(), &search.Request{})
	expect.Success(t, errors.Join(err, opened.Close()))
	if int(report.Documents) != len(want) || response.Hits.Total.Value != len(want) {
		t.Errorf("%s: verified %d documents and found %v, want %d", m.Snapshot, report.Documents, response.Hits.Total, len(want))
	}
	x, err := restoreShards(t, st, m, Resources{})
	expect.Success(t, err)
	if diff := cmp.Diff(want, x.documents(t)); diff != "" {
		t.Errorf("%s: %s", m.Snapshot, diff)
	}
	return x
}

// expectSameNumbers checks that two indices number their next writes alike.
func expectSameNumbers(t *testing.T, x, y *testIndex) {
	t.Helper()
	for n := range 9 {
		a := engine.Action{ID: fmt.Sprint("new", n), Source: []byte(`{"term1":"word"}`)}
		if want, got := x.write(t, a), y.write(t, a); got.Revision != want.Revision {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func filesIn(t *testing.T, st *store.Folder) (names []string) {
	expect.Success(t, filepath.WalkDir(st.String(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path)
		}
		return err
	}))
	return names
}

func TestSnapshotsShareFilesAndRestoreExactly(t *testing.T) {
	st, x := store.NewFolder(t.TempDir()), openIndex(t, Options{Shards: 2, Config: []byte(nestedBody)})
	contents, written := map[*Manifest]map[string]engine.Document{}, int64(0)
	var last *Manifest
	for term := range int64(4) {
		if term > 0 {
			x.churn(t, term)
		}
		last = take(t, st, "", x)
		contents[last] = x.documents(t)
		for _, shard := range last.Indices[0].Shards {
			if written += shard.Bytes - shard.SharedBytes; term > 1 && shard.SharedBytes == 0 {
				t.Errorf("snapshot %d shares nothing", term)
			}
		}
	}
	for _, path := range filesIn(t, st) {
		if size, _ := measure(path); strings.HasPrefix(filepath.Base(path), "data-") {
			written -= size
		}
	}
	if written != 0 {
		t.Errorf("the manifests count %d bytes more than were written", written)
	}
	for m, want := range contents {
		expectContent(t, st, m, want)
	}
	expectContent(t, store.FS{Files: os.DirFS(st.String())}, last, contents[last])
	y := expectContent(t, remote{st}, last, contents[last])
	if again := take(t, st, "", y).Indices[0].Shards[0]; again.Bytes-again.SharedBytes > 1000 {
		t.Errorf("a restored index shares %d bytes of %d", again.SharedBytes, again.Bytes)
	}
	for n := range testIDs { // a delete is remembered
		a := engine.Action{ID: fmt.Sprint(n), Source: []byte(`{}`)}
		if want, got := x.write(t, a), y.write(t, a); got.Version != want.Version || got.Revision != want.Revision {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestABlobThatIsLostOrCutIsWrittenAgain(t *testing.T) {
	for _, harm := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 99) }} {
		st, x := store.NewFolder(t.TempDir()), openIndex(t, Options{})
		x.churn(t, 1)
		take(t, st, "first", x)
		blob := largestFile(t, st.String()+"/indices/*/0/data-*")
		expect.Success(t, harm(blob))
		expectContent(t, st, take(t, st, "second", x), x.documents(t))
		_, err := repository.Verify(t.Context(), st, "", nil)
		expect.Error(t, err, `"first"`, filepath.Base(blob))
	}
}

func TestDamageToAnyFileOfALiveSnapshotIsNamed(t *testing.T) {
	st, x := store.NewFolder(t.TempDir()), openIndex(t, Options{})
	x.churn(t, 1)
	x.churn(t, 2)
	m := take(t, st, "", x)
	blobs, _ := filepath.Glob(st.String() + "/indices/*/0/data-*")
	if len(blobs) < 5 {
		t.Fatalf("want segments, deletes, tombstones and a commit: %v", blobs)
	}
	for _, blob := range blobs {
		flipMiddleByte(t, blob)
		_, err := restoreShards(t, st, m, Resources{})
		expect.Error(t, err, filepath.Base(blob), "damaged")
		_, err = repository.Verify(t.Context(), st, "", nil)
		expect.Error(t, err, filepath.Base(blob), "damaged")
		flipMiddleByte(t, blob)
	}
}

// hooked is a store that asks before it creates a blob or a root.
type hooked struct {
	store.Store
	before func(name string) error
}

func (h hooked) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if err := h.before(name); err != nil {
		return nil, err
	}
	return h.Store.Create(ctx, name)
}

func (h hooked) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	if err := h.before(name); err != nil {
		return errors.Join(err, store.ErrNotWritten)
	}
	return h.Store.PutIfAbsent(ctx, name, data)
}

// atEachWrite runs a test until its store makes fewer writes than the one that it is to interrupt.
func atEachWrite(test func(hook func(st store.Store, interrupt func() error) store.Store)) {
	for at, reached := int64(1), true; reached; at++ {
		var writes atomic.Int64
		test(func(st store.Store, interrupt func() error) store.Store {
			return hooked{st, func(string) error {
				if writes.Add(1) == at {
					return interrupt()
				}
				return nil
			}}
		})
		reached = writes.Load() >= at
	}
}

func TestAFailedSnapshotLeavesTheRepositoryAsItWas(t *testing.T) {
	st, x := store.NewFolder(t.TempDir()), openIndex(t, Options{})
	x.churn(t, 1)
	take(t, st, "first", x)
	x.churn(t, 2)
	before, full := filesIn(t, st), errors.New("full")
	atEachWrite(func(hook func(store.Store, func() error) store.Store) {
		_, err := Take(t.Context(), hook(st, func() error { return full }), "second", x.live(t, "x"))
		if err != nil && (!errors.Is(err, full) || !slices.Equal(filesIn(t, st), before)) {
			t.Fatalf("%v: %s", err, cmp.Diff(before, filesIn(t, st)))
		}
	})
}

func TestADeletionAndASnapshotMayMeetAtAnyStep(t *testing.T) {
	x := openIndex(t, Options{})
	x.churn(t, 1)
	for _, snapshotFirst := range []bool{true, false} {
		atEachWrite(func(hook func(store.Store, func() error) store.Store) {
			st := store.NewFolder(t.TempDir())
			take(t, st, "old", x)
			outer := func(st store.Store) error { return repository.Delete(t.Context(), st, "old") }
			inner := func(st store.Store) error {
				_, err := Take(t.Context(), st, "new", x.live(t, "x"))
				return err
			}
			if snapshotFirst {
				outer, inner = inner, outer
			}
			once := sync.OnceValue(func() error { return inner(st) })
			expect.Success(t, outer(hook(st, once)))
			expect.Success(t, once())
			if report, err := repository.Verify(t.Context(), st, "", nil); err != nil || !slices.Equal(report.Snapshots, []string{"new"}) {
				t.Fatalf("%+v, %v", report, err)
			}
		})
	}
}

func TestDeletingEverySnapshotLeavesOnlyRoots(t *testing.T) {
	st, x, other := store.NewFolder(t.TempDir()), openIndex(t, Options{Shards: 2}), openIndex(t, Options{})
	other.churn(t, 1)
	for term := range int64(4) {
		x.churn(t, term+1)
		both := []Live{x.live(t, "x"), other.live(t, "other")}
		_, err := Take(t.Context(), st, fmt.Sprint("s", term), [][]Live{both, both[:1], both, both[1:]}[term]...)
		expect.Success(t, err)
	}
	for i, name := range []string{"s1", "s3", "s0", "s2"} {
		expect.Success(t, repository.Delete(t.Context(), st, name))
		if err := repository.Delete(t.Context(), st, name); !errors.Is(err, repository.ErrNotFound) {
			t.Errorf("got %v", err)
		}
		if report, err := repository.Verify(t.Context(), st, "", nil); i < 3 && (err != nil || len(report.Snapshots) != 3-i) {
			t.Fatalf("without %s: %+v, %v", name, report, err)
		}
	}
	if left := slices.DeleteFunc(filesIn(t, st), func(path string) bool {
		return filepath.Dir(path) == st.String() && strings.HasPrefix(filepath.Base(path), "index")
	}); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
	expectContent(t, st, take(t, st, "s0", x), x.documents(t))
}
