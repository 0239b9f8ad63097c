package repository

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// hookedStore lets a hook decide whether each call happens, and what it returns. It also knows
// which blobs a power cut could still lose.
type hookedStore struct {
	store.Store
	hook     func(op, name string, call func() error) error
	unsynced sync.Map
}

func (s *hookedStore) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	var blob io.WriteCloser
	err := s.hook("create", name, func() (err error) {
		s.unsynced.Store(name, true)
		blob, err = s.Store.Create(ctx, name)
		return err
	})
	if err != nil && blob != nil {
		_ = blob.Close()
	}
	return hookedBlob{blob, s, name}, err
}

func (s *hookedStore) Sync(ctx context.Context, names []string) error {
	return s.hook("sync", "", func() error {
		for _, name := range names {
			s.unsynced.Delete(name)
		}
		return s.Store.Sync(ctx, names)
	})
}

func (s *hookedStore) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	called := false
	err := s.hook("put", name, func() error { called = true; return s.Store.PutIfAbsent(ctx, name, data) })
	if !called {
		return errors.Join(err, store.ErrNotWritten)
	}
	return err
}

func (s *hookedStore) Replace(ctx context.Context, name string, data []byte) error {
	return s.hook("replace", name, func() error { return s.Store.Replace(ctx, name, data) })
}

func (s *hookedStore) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	var data []byte
	err := s.hook("open", name, func() (err error) { data, err = store.ReadAll(ctx, s.Store, name); return err })
	return io.NopCloser(strings.NewReader(string(data))), err
}

func (s *hookedStore) List(ctx context.Context, dir string) (entries []store.Entry, err error) {
	err = s.hook("list", dir, func() (err error) { entries, err = s.Store.List(ctx, dir); return err })
	return entries, err
}

func (s *hookedStore) Delete(ctx context.Context, name string) error {
	return s.hook("delete", name, func() error { return s.Store.Delete(ctx, name) })
}

type hookedBlob struct {
	io.WriteCloser
	store *hookedStore
	name  string
}

func (b hookedBlob) Write(p []byte) (n int, err error) {
	err = b.store.hook("write", b.name, func() (err error) { n, err = b.WriteCloser.Write(p); return err })
	return n, err
}

func (b hookedBlob) Close() error {
	err := b.WriteCloser.Close()
	return b.store.hook("close", b.name, func() error { return err })
}

var errInjected = errors.New("injected failure")

// atEveryCall builds "second", once for each store call that this takes, into an empty repository
// and into one that has "first". The fault sees the number of each call less that of the chosen one.
func atEveryCall(
	t *testing.T,
	fault func(st store.Store, offset int, call func() error) error,
	check func(t *testing.T, st *hookedStore, before []string, err error),
) {
	t.Parallel()
	for _, earlier := range []bool{false, true} {
		seed := t.TempDir()
		if earlier {
			must(t, build(t.Context(), store.NewFolder(seed), "first", 1, "a"))
		}
		for chosen, reached := 1, true; reached; chosen++ {
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(seed)))
			var calls atomic.Int64
			st := &hookedStore{Store: store.NewFolder(dir)}
			st.hook = func(_, _ string, call func() error) error {
				return fault(st.Store, int(calls.Add(1))-chosen, call)
			}
			err := build(t.Context(), st, "second", 1, "a")
			if reached = int(calls.Load()) >= chosen; !reached {
				must(t, err)
				continue
			}
			check(t, st, blobsIn(t, seed), err)
			names := wholeSnapshots(t, st.Store)
			if slices.Contains(names, "first") != earlier || err == nil && !slices.Contains(names, "second") {
				t.Fatalf("after a fault at call %d, the build returned %v and the repository has %v", chosen, err, names)
			}
			must(t, build(t.Context(), st.Store, "third", 1, "a"))
			wholeSnapshots(t, st.Store)
		}
	}
}

func TestFailureOfAnyCall(t *testing.T) {
	atEveryCall(t, func(_ store.Store, offset int, call func() error) error {
		if offset == 0 {
			return errInjected
		}
		return call()
	}, func(t *testing.T, st *hookedStore, before []string, err error) {
		if !errors.Is(err, errInjected) {
			t.Fatalf("the build returned %v", err)
		}
		left := slices.DeleteFunc(blobsIn(t, st.String()), func(blob string) bool {
			return slices.Contains(before, blob) || strings.HasPrefix(blob, store.TempPrefix)
		})
		if published := slices.Contains(wholeSnapshots(t, st.Store), "second"); published {
			wantError(t, err, "the snapshot is published")
		} else if len(left) > 0 {
			t.Fatalf("after %v, Abort left %v", err, left)
		}
	})
}

func TestLostReplyToAnyCall(t *testing.T) {
	atEveryCall(t, func(_ store.Store, offset int, call func() error) error {
		if err := call(); offset != 0 {
			return err
		}
		return errInjected
	}, func(t *testing.T, _ *hookedStore, _ []string, err error) { wantError(t, err, errInjected.Error()) })
}

func TestPowerCutAtAnyCall(t *testing.T) {
	atEveryCall(t, func(_ store.Store, offset int, call func() error) error {
		if offset >= 0 {
			return errInjected
		}
		return call()
	}, func(t *testing.T, st *hookedStore, _ []string, _ error) {
		for name := range st.unsynced.Range {
			must(t, st.Store.Delete(t.Context(), name.(string)))
		}
	})
}

func TestSecondBuilderAtAnyCall(t *testing.T) {
	atEveryCall(t, func(st store.Store, offset int, call func() error) error {
		if offset == 0 {
			if err := build(t.Context(), store.NewFolder(st.String()), "rival", 2, "a"); err != nil {
				return err
			}
		}
		return call()
	}, func(t *testing.T, st *hookedStore, _ []string, err error) {
		must(t, err)
		if got := catalogs(t, st.Store, "a"); !strings.Contains(got, "rival second]") || !strings.HasSuffix(got, "[rival] 3") {
			t.Fatalf("the catalogs hold %s", got)
		}
		latest, err := store.ReadAll(t.Context(), st.Store, latestBlob)
		if want := len(wholeSnapshots(t, st.Store)) - 1; err != nil || int(latest[7]) != want {
			t.Fatalf("index.latest is %v, %v; want %d", latest, err, want)
		}
	})
}

func TestRetriedPutMeetsItsOwnWrite(t *testing.T) {
	st := &hookedStore{Store: store.NewFolder(t.TempDir()), hook: func(op, name string, call func() error) error {
		if err := call(); op != "put" || name != "index-0" {
			return err
		}
		return fs.ErrExist
	}}
	must(t, build(t.Context(), st, "first", 1, "a"))
	if names := wholeSnapshots(t, st.Store); len(names) != 1 {
		t.Errorf("the repository has %v", names)
	}
}

func TestManyBuildersAtOnce(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	var refused atomic.Int32
	for i := range 8 {
		group.Go(func() {
			if err := build(t.Context(), store.NewFolder(dir), fmt.Sprint("s", i/2), 1+i%3, "a", "b"); err != nil {
				wantError(t, err, "already has a snapshot")
				refused.Add(1)
			}
		})
	}
	group.Wait()
	if names := wholeSnapshots(t, store.NewFolder(dir)); len(names) != 4 || refused.Load() != 4 {
		t.Errorf("two builders for each of four names left %v, and %d were refused", names, refused.Load())
	}
}
