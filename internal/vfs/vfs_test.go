package vfs_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

func eachWritable(t *testing.T, test func(*testing.T, vfs.Dir)) {
	folder, err := vfs.MakeFolder(filepath.Join(t.TempDir(), "a", "b"))
	expect.Success(t, err)
	for name, dir := range map[string]vfs.Dir{"folder": folder, "memory": vfs.Memory()} {
		t.Run(name, func(t *testing.T) { test(t, dir) })
	}
}

func expectCause(t *testing.T, err, cause error, path string) {
	t.Helper()
	expect.Error(t, err, path)
	if !errors.Is(err, cause) {
		t.Fatalf("got %v, want %v", err, cause)
	}
}

func expectContent(t *testing.T, dir vfs.Dir, name, want string) {
	t.Helper()
	read, err := vfs.ReadFile(dir, name)
	expect.Success(t, err)
	mapped, err := dir.Map(name)
	expect.Success(t, err)
	if string(read) != want || string(mapped.Bytes()) != want {
		t.Errorf("%s reads as %q and maps as %q, want %q", name, read, mapped.Bytes(), want)
	}
	if at := uintptr(unsafe.Pointer(unsafe.SliceData(mapped.Bytes()))); want != "" && at%8 != 0 {
		t.Errorf("%s is mapped at %#x", name, at)
	}
	expect.Success(t, mapped.Close())
}

func expectNames(t *testing.T, dir vfs.Dir, want ...string) {
	t.Helper()
	if got, err := dir.List(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got the names %q and %v, want %q", got, err, want)
	}
}

func TestFilesAreWrittenAnywhere(t *testing.T) {
	eachWritable(t, func(t *testing.T, dir vfs.Dir) {
		expect.Success(t, vfs.WriteFile(dir, "f", vfs.Bytes(nil)))
		expectContent(t, dir, "f", "")
		f, err := dir.Edit("f")
		expect.Success(t, err)
		_, err = f.WriteAt([]byte("abcdef"), 1)
		expect.Success(t, errors.Join(err, f.Truncate(3), f.Truncate(5), f.Sync(), f.Close()))
		expectContent(t, dir, "f", "\x00ab\x00\x00")
	})
}

func TestNames(t *testing.T) {
	eachWritable(t, func(t *testing.T, dir vfs.Dir) {
		sub := dir.Sub("sub")
		_, err := sub.List()
		expectCause(t, err, fs.ErrNotExist, dir.Path("sub"))
		expect.Success(t, errors.Join(dir.Mkdir("sub"), vfs.Replace(sub, "b", []byte("1")), dir.Mkdir("sub")))
		expect.Success(t, errors.Join(vfs.Replace(sub, "a", nil), vfs.Replace(sub, "b", []byte("2"))))
		expectNames(t, sub, "a", "b")
		expectContent(t, sub, "b", "2")

		_, err = sub.Create("a")
		expectCause(t, err, fs.ErrExist, sub.Path("a"))
		_, editErr := sub.Edit("c")
		_, openErr := sub.Open("c")
		_, mapErr := sub.Map("c")
		for _, err := range []error{editErr, openErr, mapErr, sub.Remove("c"), sub.Rename("c", "d")} {
			expectCause(t, err, fs.ErrNotExist, sub.Path("c"))
		}
		expect.Error(t, dir.Remove("sub"), dir.Path("sub"))
		expect.Success(t, errors.Join(sub.Remove("a"), sub.Remove("b"), dir.Remove("sub")))
		expectNames(t, dir)
	})
}

func TestALockHasOneHolder(t *testing.T) {
	eachWritable(t, func(t *testing.T, dir vfs.Dir) {
		for range 2 {
			held, err := dir.Lock("lock")
			expect.Success(t, err)
			for range 2 {
				_, err = dir.Lock("lock")
				expectCause(t, err, vfs.ErrLocked, dir.Path("lock"))
			}
			expect.Success(t, held.Close())
		}
	})
}

func TestFileSystemsAreOnlyRead(t *testing.T) {
	files, folder, archive := fstest.MapFS{}, t.TempDir(), new(bytes.Buffer)
	for size := range 20 {
		files["sub/"+string(rune('a'+size))] = &fstest.MapFile{Data: bytes.Repeat([]byte("x"), size)}
	}
	w := zip.NewWriter(archive)
	expect.Success(t, errors.Join(os.CopyFS(folder, files), w.AddFS(files), w.Close()))
	zipped, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	expect.Success(t, err)

	for _, fsys := range []fs.FS{files, os.DirFS(folder), zipped} {
		expectNames(t, vfs.FromFS(fsys), "sub")
		dir := vfs.FromFS(fsys).Sub("sub")
		for size := range 20 {
			expectContent(t, dir, string(rune('a'+size)), strings.Repeat("x", size))
		}
		_, err := dir.Map("missing")
		expectCause(t, err, fs.ErrNotExist, "sub/missing")
		_, createErr := dir.Create("a")
		_, editErr := dir.Edit("a")
		_, lockErr := dir.Lock("a")
		for _, err := range []error{createErr, editErr, lockErr, dir.Remove("a"), dir.Rename("a", "b"), dir.Mkdir("a")} {
			expectCause(t, err, vfs.ErrReadOnly, "sub/a")
		}
	}
}

func TestAFormatNoticesEveryFlip(t *testing.T) {
	dir, format := vfs.Memory(), vfs.Format{Magic: "TEST", Version: 1}
	whole := format.Encode([]byte("content"))
	expect.Success(t, vfs.Replace(dir, "f", whole))
	if content, err := format.Read(dir, "f"); err != nil || string(content) != "content" {
		t.Fatalf("got %q, %v", content, err)
	}
	_, err := vfs.Format{Magic: "TEST", Version: 2}.Read(dir, "f")
	expect.Error(t, err, "reads format 2, not 1")
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			expect.Success(t, vfs.Replace(dir, "f", damaged))
			_, err := format.Read(dir, "f")
			expectCause(t, err, vfs.ErrCorrupt, dir.Path("f"))
		}
	}
}
