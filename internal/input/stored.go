package input

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// The functions here take a path of this machine or a URL.

func join(folder, name string) string {
	if location.IsURL(folder) {
		return strings.TrimSuffix(folder, "/") + "/" + name
	}
	return filepath.Join(folder, name)
}

// parent returns the folder that holds an absolute path, unless that is the top.
func parent(path string) (_ string, ok bool) {
	if !location.IsURL(path) {
		return filepath.Dir(path), filepath.Dir(path) != path
	}
	scheme, rest, _ := strings.Cut(path, "://")
	slash := strings.LastIndexByte(strings.TrimRight(rest, "/"), '/')
	return scheme + "://" + rest[:max(0, slash)] + "/", slash >= 0
}

func stat(ctx context.Context, path string) (store.Entry, error) {
	st, name, err := location.Split(path)
	if err != nil || name == "" {
		return store.Entry{Dir: true}, err
	}
	return st.Stat(ctx, name)
}

// listFolder returns what lies in a folder, sorted by name.
func listFolder(ctx context.Context, path string) ([]store.Entry, error) {
	st, err := location.Open(path)
	if err != nil {
		return nil, err
	}
	entries, err := st.List(ctx, "")
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, err
}

// openAt returns a file's bytes from an offset on.
func openAt(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	if location.IsURL(path) {
		st, name, err := location.Split(path)
		if err != nil {
			return nil, err
		}
		return st.OpenRange(ctx, name, offset, -1)
	}
	file, err := openFile(ctx, path)
	if err == nil && offset > 0 {
		if _, err = file.Seek(offset, io.SeekStart); err != nil {
			_ = file.Close()
		}
	}
	return file, err
}

// openRandom opens the source's bytes until its release.
func (s *source) openRandom(ctx context.Context) (io.ReaderAt, error) {
	if s.pipe {
		return nil, errParquet
	}
	if location.IsURL(s.path) {
		st, name, err := location.Split(s.path)
		return location.ReaderAt(ctx, st, name), err
	}
	file, err := openFile(ctx, s.path)
	if err == nil {
		s.file = file
	}
	return file, err
}

// openFile gives up when ctx ends, since opening a named pipe waits for a writer.
func openFile(ctx context.Context, path string) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result)
	go func() {
		file, err := os.Open(path)
		if parallel.Send(ctx, opened, result{file, err}) != nil && err == nil {
			_ = file.Close()
		}
	}()
	r, _, err := parallel.Receive(ctx, opened)
	return r.file, cmp.Or(err, r.err)
}
