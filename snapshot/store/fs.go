package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// FS is a read-only [Store] at the root of a file system, such as an embed.FS or a zip archive.
type FS struct{ Files fs.FS }

var errReadOnly = fmt.Errorf("%w: the store is read-only", ErrNotWritten)

// String implements [Store].
func (FS) String() string { return "fs:" }

// Create implements [Store], and fails.
func (FS) Create(context.Context, string) (io.WriteCloser, error) { return nil, errReadOnly }

// Sync implements [Store], and fails.
func (FS) Sync(context.Context, []string) error { return errReadOnly }

// PutIfAbsent implements [Store], and fails.
func (FS) PutIfAbsent(context.Context, string, []byte) error { return errReadOnly }

// Replace implements [Store], and fails.
func (FS) Replace(context.Context, string, []byte) error { return errReadOnly }

// Delete implements [Store], and fails.
func (FS) Delete(context.Context, string) error { return errReadOnly }

// Open implements [Store].
func (f FS) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return f.Files.Open(name)
}

// List implements [Store].
func (f FS) List(ctx context.Context, dir string) ([]Entry, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	files, err := fs.ReadDir(f.Files, cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	return entriesOf(files, func(name string) (fs.FileInfo, error) { return fs.Stat(f.Files, path.Join(dir, name)) })
}

// entriesOf describes files by what stat says, which follows links.
func entriesOf(files []fs.DirEntry, stat func(name string) (fs.FileInfo, error)) ([]Entry, error) {
	entries := make([]Entry, 0, len(files))
	for _, file := range files {
		info, err := stat(file.Name())
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted meanwhile
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, EntryOf(info))
	}
	return entries, nil
}

// EntryOf describes a file or a folder.
func EntryOf(info fs.FileInfo) Entry {
	return Entry{Name: info.Name(), Size: info.Size(), Dir: info.IsDir(), Modified: info.ModTime()}
}
