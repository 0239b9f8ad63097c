// Package hdfs answers: how do blobs live in Hadoop's file system?
//
// It speaks the name node's and the data nodes' own protocols, and finds its settings as Hadoop's tools do: in
// HADOOP_CONF_DIR or under HADOOP_HOME, and the user in HADOOP_USER_NAME.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/remote"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Store is a [store.Ranged] in a folder of HDFS.
type Store struct {
	host, root string
	open       sync.Map // of *blob, by path
}

// New returns the store in a folder, which the first write creates. The host is a name node's HOST[:PORT], a name
// service of the configuration, or empty for its fs.defaultFS. It sends nothing.
func New(host, folder string) *Store { return &Store{host: host, root: path.Join("/", folder)} }

// String returns the store's URL.
func (s *Store) String() string { return s.url(s.root) }

func (s *Store) url(file string) string { return "hdfs://" + s.host + file }

// locate returns the connection and a blob's path, unless ctx has ended.
func (s *Store) locate(ctx context.Context, name string) (*connection, string, error) {
	if err := cmp.Or(store.CheckName(name), context.Cause(ctx)); err != nil {
		return nil, "", err
	}
	c, err := connect(s.host)
	return c, path.Join(s.root, name), s.describe("connect to", s.root, err)
}

// remoteError is an exception of a server.
type remoteError interface {
	error
	hdfs.Error
}

// describe words the client's error, if any, with the file's URL and the first line of the server's message.
func (s *Store) describe(op, file string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[remoteError](err); ok {
		cause, _, _ := strings.Cut(refusal.Message(), "\n")
		err = errors.New(cmp.Or(cause, refusal.Error()))
	} else if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: s.url(file), Err: err}
}

// A call that finds no active name node is repeated after each failoverPause, until failoverTime has passed.
const (
	failoverPause = time.Second
	failoverTime  = 30 * time.Second
)

// persist makes a call that is safe to repeat.
func persist[T any](ctx context.Context, call func(string) (T, error), file string) (T, error) {
	for start := time.Now(); ; {
		result, err := call(file)
		if !isUnreachable(err) || time.Since(start) > failoverTime || parallel.Sleep(ctx, failoverPause) != nil {
			return result, err
		}
	}
}

func isUnreachable(err error) bool {
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		err != nil && strings.Contains(err.Error(), "no available namenodes") // the client has no value for it
}

// inode stays with a file through renames, and is never used again.
func inode(info fs.FileInfo) uint64 { return info.Sys().(*hdfs.FileStatus).GetFileId() }

// Open implements [store.Store].
func (s *Store) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.OpenRange(ctx, name, 0, -1)
}

// OpenRange implements [store.Ranged]. A read that breaks resumes, provided that the blob is still the same.
func (s *Store) OpenRange(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	c, file, err := s.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	first, err := persist(ctx, c.Open, file)
	if err == nil && first.Stat().IsDir() {
		err = errors.New("it is a folder")
	}
	if err == nil {
		offset = min(offset, first.Stat().Size())
		_, err = first.Seek(offset, io.SeekStart)
	}
	if err != nil {
		return nil, s.describe("open", file, err)
	}
	if rest := first.Stat().Size() - offset; length < 0 || length > rest {
		length = rest
	}
	return remote.Resuming(ctx, s.url(file), first, length, func(read int64) (io.ReadCloser, error) {
		rest, err := persist(ctx, c.Open, file)
		if err != nil {
			return nil, err
		}
		if inode(rest.Stat()) != inode(first.Stat()) {
			return nil, remote.ErrChanged
		}
		_, err = rest.Seek(offset+read, io.SeekStart)
		return rest, err
	}), nil
}

// Stat implements [store.Ranged].
func (s *Store) Stat(ctx context.Context, name string) (store.Entry, error) {
	c, file, err := s.locate(ctx, name)
	if err != nil {
		return store.Entry{}, err
	}
	info, err := persist(ctx, c.Stat, file)
	if err != nil {
		return store.Entry{}, s.describe("stat", file, err)
	}
	return store.EntryOf(info), nil
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context, dir string) ([]store.Entry, error) {
	c, _, err := s.locate(ctx, cmp.Or(dir, "top"))
	if err != nil {
		return nil, err
	}
	folder := path.Join(s.root, dir)
	files, err := persist(ctx, c.ReadDir, folder)
	if err != nil {
		return nil, s.describe("list", folder, err)
	}
	entries := make([]store.Entry, len(files))
	for i, info := range files {
		entries[i] = store.EntryOf(info)
	}
	return entries, nil
}

// Delete implements [store.Store]. It also removes the inner folders that it leaves empty.
func (s *Store) Delete(ctx context.Context, name string) error {
	c, file, err := s.locate(ctx, name)
	if err != nil {
		return err
	}
	if open, ok := s.open.Load(file); ok {
		_ = open.(*blob).Close() // which releases its connection
	}
	_, err = persist(ctx, func(file string) (any, error) { return nil, c.Remove(file) }, file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s.describe("delete", file, err)
	}
	for dir := path.Dir(file); dir != s.root && c.isEmpty(dir) && c.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// isEmpty spares the name node's log the refusal to remove a folder that is not.
func (c *connection) isEmpty(dir string) bool {
	info, err := c.Stat(dir)
	return err == nil && info.IsDir() && info.Sys().(*hdfs.FileStatus).GetChildrenNum() == 0
}
