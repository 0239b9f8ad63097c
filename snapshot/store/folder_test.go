package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, st := context.Background(), store.NewFolder(dir)

	fmt.Println(st.PutIfAbsent(ctx, "index-0", []byte("first")))
	fmt.Println(errors.Is(st.PutIfAbsent(ctx, "index-0", []byte("second")), fs.ErrExist))
	data, err := store.ReadAll(ctx, st, "index-0")
	fmt.Println(string(data), err)
	// Output:
	// <nil>
	// true
	// first <nil>
}

func write(ctx context.Context, st store.Store, name string, piece []byte, pieces int) error {
	blob, err := st.Create(ctx, name)
	if err != nil {
		return err
	}
	for range pieces {
		if _, err = blob.Write(piece); err != nil {
			break
		}
	}
	return errors.Join(err, blob.Close())
}

func TestWriteListAndDelete(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(filepath.Join(t.TempDir(), "new", "repo"))
	piece := bytes.Repeat([]byte("0123456"), 100_000)
	expect.Success(t, write(ctx, st, "a/b/large", piece, 7))
	expect.Success(t, st.Sync(ctx, []string{"a/b/large"}))
	if got, err := store.ReadAll(ctx, st, "a/b/large"); err != nil || !bytes.Equal(got, bytes.Repeat(piece, 7)) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
	if _, err := st.Create(ctx, "a/b/large"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating a blob twice: %v", err)
	}
	expect.Success(t, st.Replace(ctx, "a/small", []byte("old")))
	expect.Success(t, st.Replace(ctx, "a/small", []byte("newer")))
	expect.Success(t, st.Delete(ctx, "a/b/large"))
	expect.Success(t, st.Delete(ctx, "a/b/large"))
	if got, err := st.List(ctx, "a"); err != nil || len(got) != 1 || got[0].Name != "small" || got[0].Size != 5 {
		t.Errorf("listed %v, %v", got, err)
	}
	expect.Success(t, st.Delete(ctx, "a/small"))
	if got, err := st.List(ctx, ""); err != nil || len(got) != 0 {
		t.Errorf("listed %v, %v; want an empty folder", got, err)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(filepath.Join(t.TempDir(), "repo"))
	_, openErr := st.Open(ctx, "a")
	_, listErr := st.List(ctx, "")
	expect.Success(t, st.Delete(ctx, "a/b"))
	_, statErr := os.Stat(st.String())
	for _, err := range []error{openErr, listErr, statErr} {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v, want that it does not exist", err)
		}
	}
}

func TestNamesStayInside(t *testing.T) {
	st := store.NewFolder(filepath.Join(t.TempDir(), "repo"))
	for _, name := range []string{"", ".", "..", "../x", "/x", "a/../../x", "a//b"} {
		if err := st.PutIfAbsent(t.Context(), name, nil); !errors.Is(err, store.ErrNotWritten) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestOnlyTheUmaskLimitsReaders(t *testing.T) {
	dir := t.TempDir()
	expect.Success(t, os.Mkdir(filepath.Join(dir, "open-dir"), 0o777))
	expect.Success(t, os.WriteFile(filepath.Join(dir, "open-file"), nil, 0o666))
	ctx, st := t.Context(), store.NewFolder(filepath.Join(dir, "repo"))
	expect.Success(t, write(ctx, st, "a/created", nil, 0))
	expect.Success(t, st.PutIfAbsent(ctx, "put", nil))
	expect.Success(t, st.Sync(ctx, []string{"a/created"}))
	mode := func(name string) fs.FileMode {
		info, err := os.Stat(filepath.Join(dir, name))
		expect.Success(t, err)
		return info.Mode()
	}
	for name, like := range map[string]string{
		"repo": "open-dir", "repo/a": "open-dir", "repo/a/created": "open-file", "repo/put": "open-file",
	} {
		if mode(name) != mode(like) {
			t.Errorf("%s has mode %v, want %v", name, mode(name), mode(like))
		}
	}
}

func TestOnePutIfAbsentWins(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "repo")
	var group sync.WaitGroup
	var winners, winner atomic.Int32
	for i := range int32(16) {
		group.Go(func() {
			err := store.NewFolder(dir).PutIfAbsent(t.Context(), "root", []byte{byte(i)})
			if err == nil {
				winners.Add(1)
				winner.Store(i)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	data, err := os.ReadFile(filepath.Join(dir, "root"))
	expect.Success(t, err)
	if files, _ := os.ReadDir(dir); winners.Load() != 1 || int32(data[0]) != winner.Load() || len(files) != 1 {
		t.Errorf("%d won, the last being %d; the blob holds %v and the folder %v", winners.Load(), winner.Load(), data, files)
	}
}

func TestCreateSurvivesDeletesOfItsFolder(t *testing.T) {
	st := store.NewFolder(t.TempDir())
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			name := fmt.Sprint("a/b/", i)
			for range 25 {
				if err := errors.Join(write(t.Context(), st, name, nil, 0), st.Delete(t.Context(), name)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}

func TestUnfinishedBlobs(t *testing.T) {
	st := store.NewFolder(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	blob, err := st.Create(ctx, "open")
	expect.Success(t, err)
	if st.Sync(ctx, []string{"open"}) == nil {
		t.Error("Sync vouches for a blob that is still open")
	}
	cancel()
	if _, err := blob.Write([]byte("x")); !errors.Is(err, context.Canceled) {
		t.Errorf("a write after the end of the context: %v", err)
	}
	expect.Success(t, blob.Close())
	expect.Success(t, st.Delete(t.Context(), "open"))
}

func BenchmarkWriteAndSync(b *testing.B) {
	for _, c := range []struct {
		name                        string
		shards, files, pieces, size int
	}{{"large", 1, 4, 512, 128 << 10}, {"small", 200, 17, 1, 4 << 10}} {
		b.Run(c.name, func(b *testing.B) {
			piece := make([]byte, c.size)
			b.SetBytes(int64(c.shards * c.files * c.pieces * c.size))
			for b.Loop() {
				st := store.NewFolder(b.TempDir())
				var names []string
				for i := range c.shards * c.files {
					names = append(names, fmt.Sprintf("indices/%d/%d", i/c.files, i))
					expect.Success(b, write(b.Context(), st, names[i], piece, c.pieces))
				}
				expect.Success(b, st.Sync(b.Context(), names))
			}
		})
	}
}
