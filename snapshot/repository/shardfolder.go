package repository

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// InPlace reports whether a store's blobs can be read where they are.
func InPlace(st store.Store) bool {
	switch st.(type) {
	case store.Local, store.FS:
		return true
	}
	return false
}

// IsBuilt reports whether a [Native] shard's files are those of a build: one segment, and no commit.
func IsBuilt(names []string) bool { return slices.Equal(names, []string{NativeFile}) }

// OpenFolder opens, read-only, a folder that holds the files of a [Native] shard. It fails
// unless that has the documents that a manifest counts.
func OpenFolder(ctx context.Context, dir index.Dir, want ShardManifest, opts index.Options) (*index.Shard, error) {
	names, err := dir.List()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no files: %w", dir.Path(""), fs.ErrNotExist)
	}
	var shard *index.Shard
	opts.ReadOnly, opts.RefreshInterval = true, -1 // no newer commit will come
	if IsBuilt(names) {
		shard, err = index.OpenSegments(dir, opts, NativeFile)
	} else {
		shard, err = index.Open(ctx, dir, opts)
	}
	if err != nil {
		return nil, err
	}
	reader, err := shard.Reader()
	if err == nil {
		err = want.CheckDocuments(reader.Documents())
		reader.Close()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w: %w", dir.Path(names[0]), index.ErrCorrupt, err), shard.Close())
	}
	return shard, nil
}

// OpenNative opens a [Native] shard, read-only. Unless its blobs are [InPlace], it reads them into memory.
func (r *ShardReader) OpenNative(ctx context.Context, opts index.Options) (*index.Shard, error) {
	return OpenFolder(ctx, &shardFolder{Dir: vfs.FromFS(embed.FS{}), ctx: ctx, files: r}, r.want, opts)
}

// OpenNativeOnDisk is like OpenNative, but copies blobs that are not [InPlace] into tempDir, which the caller removes.
func (r *ShardReader) OpenNativeOnDisk(ctx context.Context, tempDir func() (string, error)) (*index.Shard, error) {
	if InPlace(r.store) {
		return r.OpenNative(ctx, index.Options{})
	}
	dir, err := tempDir()
	if err == nil {
		err = r.extractAll(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	return OpenFolder(ctx, index.Folder(dir), r.want, index.Options{})
}

// shardFolder shows a shard's blobs under the names of its files.
type shardFolder struct {
	vfs.Dir // an empty one, which refuses all changes
	ctx     context.Context
	files   *ShardReader
}

func (f *shardFolder) List() ([]string, error) {
	return slices.Sorted(slices.Values(f.files.Names())), nil
}

func (f *shardFolder) Path(name string) string {
	file, _ := f.files.find(name)
	blob := f.files.dir.blob(file.Blob)
	if local, ok := f.files.store.(store.Local); ok {
		if path, err := local.Path(blob); err == nil {
			return path
		}
	}
	return blob
}

func (f *shardFolder) Open(name string) (vfs.Reader, error) {
	dir, blob, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	return dir.Open(blob)
}

func (f *shardFolder) Map(name string) (vfs.Mapped, error) {
	dir, blob, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	return dir.Map(blob)
}

// locate returns a folder that holds a file's content, and the name that it has there.
func (f *shardFolder) locate(name string) (dir vfs.Dir, blob string, err error) {
	file, err := f.files.find(name)
	if err != nil {
		return nil, "", err
	}
	switch st := f.files.store.(type) {
	case store.Local:
		path, err := st.Path(string(f.files.dir))
		return vfs.Folder(path), file.Blob, err
	case store.FS:
		dir = vfs.FromFS(st.Files)
		for folder := range strings.SplitSeq(string(f.files.dir), "/") {
			dir = dir.Sub(folder)
		}
		return dir, file.Blob, nil
	}
	dir = vfs.Memory()
	return dir, file.Blob, vfs.WriteFile(dir, file.Blob, func(w io.Writer) error { return f.files.Copy(f.ctx, w, name) })
}
