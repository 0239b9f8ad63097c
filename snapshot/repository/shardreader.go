package repository

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// ShardReader reads the files of one shard of a snapshot. Its errors name the blob.
type ShardReader struct {
	store store.Store
	dir   shardDir
	files []File
	want  ShardManifest
	// newFiles and newBytes are what a server says that it added for this snapshot.
	newFiles int
	newBytes int64
}

// OpenShard reads the list of a shard's files. The index defaults as in [Manifest.Index].
func OpenShard(ctx context.Context, st store.Store, m *Manifest, index string, shard int) (*ShardReader, error) {
	found, err := m.Index(index)
	if err != nil {
		return nil, err
	}
	if shard < 0 || shard >= len(found.Shards) {
		return nil, notFound("index %q has no shard %d: it has %d", found.Name, shard, len(found.Shards))
	}
	if failure := found.Shards[shard].Failure; failure != "" {
		return nil, errors.New(failure)
	}
	return openShard(ctx, st, m.UUID, found, shard)
}

func openShard(ctx context.Context, st store.Store, uuid string, x *IndexManifest, shard int) (*ShardReader, error) {
	st, dir := locate(st, x, shard)
	var body shardBody
	if _, err := snapshotFormat.read(ctx, st, dir.snapshot(uuid), &body); err != nil {
		return nil, fmt.Errorf("%s is %w", dir.snapshot(uuid), err)
	}
	for _, file := range body.Files {
		if !isPlainName(file.Name) || !isPlainName(file.Blob) {
			return nil, fmt.Errorf("%s is damaged: %.60q in %.60q is not a valid file name", dir.snapshot(uuid), file.Name, file.Blob)
		}
		if file.partCount() > maxParts {
			return nil, fmt.Errorf("%s lists %s in more than %d parts", dir.snapshot(uuid), file.Name, maxParts)
		}
	}
	return &ShardReader{st, dir, body.Files, x.Shards[shard], body.FileCount, body.TotalSize}, nil
}

// Names returns the names of the shard's files.
func (r *ShardReader) Names() (names []string) {
	for _, file := range r.files {
		names = append(names, file.Name)
	}
	return names
}

func (r *ShardReader) find(name string) (File, error) {
	if i := slices.IndexFunc(r.files, func(f File) bool { return f.Name == name }); i >= 0 {
		return r.files[i], nil
	}
	return File{}, fmt.Errorf("the shard in %s has no file %.60q: %w", r.dir, name, fs.ErrNotExist)
}

func (r *ShardReader) blame(file File, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s (%s) is %w", r.dir.blob(file.Blob), file.Name, err)
}

// OpenFile is a shard's file, open for reading.
type OpenFile struct {
	*io.SectionReader
	io.Closer
}

// Open checks a file's length and checksum, and opens it. Unless it is one blob of a [store.Local],
// it makes a copy in tempDir for that, which the caller removes.
func (r *ShardReader) Open(ctx context.Context, name string, tempDir func() (string, error)) (*OpenFile, error) {
	file, err := r.find(name)
	if err != nil {
		return nil, err
	}
	var path string
	if local, ok := r.store.(store.Local); ok && file.partCount() == 1 {
		if path, err = local.Path(r.dir.blob(file.Blob)); err == nil {
			err = r.blame(file, readFile(ctx, r.store, r.dir, file, func([]byte) error { return nil }))
		}
	} else if path, err = tempDir(); err == nil {
		path, err = filepath.Join(path, name), r.extract(ctx, file, path)
	}
	if err != nil {
		return nil, err
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &OpenFile{io.NewSectionReader(opened, 0, file.Length), opened}, nil
}

// Commit reads which segments a shard in Lucene's format has.
func (r *ShardReader) Commit(ctx context.Context) (*lucene.Commit, error) {
	return lucene.ReadCommit(r.Names(), func(name string) (*io.SectionReader, error) {
		var content bytes.Buffer
		err := r.Copy(ctx, &content, name)
		return io.NewSectionReader(bytes.NewReader(content.Bytes()), 0, int64(content.Len())), err
	})
}

// Copy writes a file to w, and then checks its length and checksum.
func (r *ShardReader) Copy(ctx context.Context, w io.Writer, name string) error {
	file, err := r.find(name)
	if err != nil {
		return err
	}
	var writeErr error
	err = readFile(ctx, r.store, r.dir, file, func(p []byte) error {
		_, writeErr = w.Write(p)
		return writeErr
	})
	if writeErr != nil {
		return writeErr
	}
	return r.blame(file, err)
}

// Extract checks a shard's files and copies them into dir under their own names, as an index that
// Lucene opens. It overwrites nothing. The snapshot and the index default as in [Find].
func Extract(ctx context.Context, st store.Store, snapshot, index string, shard int, dir string) error {
	m, err := Find(ctx, st, snapshot, index)
	if err != nil {
		return err
	}
	r, err := OpenShard(ctx, st, m, index, shard)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return r.extractAll(ctx, dir)
}

func (r *ShardReader) extractAll(ctx context.Context, dir string) error {
	for _, file := range r.files {
		if err := r.extract(ctx, file, dir); err != nil {
			return err
		}
	}
	return nil
}

func (r *ShardReader) extract(ctx context.Context, file File, dir string) error {
	out, err := os.OpenFile(filepath.Join(dir, file.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(r.Copy(ctx, out, file.Name), out.Close()); err != nil {
		_ = os.Remove(out.Name())
	}
	return err
}
