package hdfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// blob is a file that is being written. Its first error sticks.
type blob struct {
	ctx   context.Context
	store *Store
	path  string

	mu   sync.Mutex
	file *hdfs.FileWriter // nil once it is closed
	err  error
}

// Create implements [store.Store]. A blob that is closed has reached all data nodes of its pipeline.
func (s *Store) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	c, file, err := s.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.create(ctx, c, file)
}

func (s *Store) create(ctx context.Context, c *connection, file string) (io.WriteCloser, error) {
	const attempts = 10 // a Delete elsewhere may remove a new folder while it is still empty
	for attempt := 1; ; attempt++ {
		w, err := c.CreateFile(file, c.replication, c.blockSize, 0o666&^c.umask)
		if err == nil {
			b := &blob{ctx: ctx, store: s, path: file, file: w}
			s.open.Store(file, b)
			return b, nil
		}
		if errors.Is(err, fs.ErrNotExist) && attempt < attempts {
			err = c.MkdirAll(path.Dir(file), 0o777&^c.umask)
		}
		if err != nil {
			return nil, s.describe("create", file, err)
		}
	}
}

func (b *blob) Write(p []byte) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil {
		return 0, fs.ErrClosed
	}
	// The client would start a block even for no bytes.
	if b.err = cmp.Or(b.err, context.Cause(b.ctx)); b.err == nil && len(p) > 0 {
		n, err = b.file.Write(p)
		b.err = b.store.describe("write", b.path, err)
	}
	return n, b.err
}

// The name node completes a file only once it has heard from the data nodes. It is asked again after
// pauses that start at firstPause and double.
const (
	completions = 14
	firstPause  = 4 * time.Millisecond
)

func (b *blob) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil {
		return fs.ErrClosed
	}
	err := b.file.Close()
	for i := 0; hdfs.IsErrReplicating(err) && i < completions && parallel.Sleep(b.ctx, firstPause<<i) == nil; i++ {
		err = b.file.Close()
	}
	b.file = nil
	b.store.open.Delete(b.path)
	return cmp.Or(b.err, b.store.describe("close", b.path, err))
}

// Sync implements [store.Store].
func (s *Store) Sync(ctx context.Context, names []string) error {
	for _, name := range names {
		file := path.Join(s.root, name)
		if _, open := s.open.Load(file); open {
			return s.describe("sync", file, errors.New("it is still being written"))
		}
	}
	return context.Cause(ctx)
}

func (s *Store) writeFile(ctx context.Context, c *connection, file string, data []byte) error {
	w, err := s.create(ctx, c, file)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return cmp.Or(err, w.Close())
}

func notWritten(name string, err error) error {
	return fmt.Errorf("%s %w: %w", name, store.ErrNotWritten, err)
}

// Replace implements [store.Store].
func (s *Store) Replace(ctx context.Context, name string, data []byte) error {
	c, file, err := s.locate(ctx, name)
	if err != nil {
		return notWritten(name, err)
	}
	temp := path.Join(path.Dir(file), store.TempPrefix+rand.Text())
	if err = s.writeFile(ctx, c, temp, data); err != nil {
		err = notWritten(name, err)
	} else {
		err = s.describe("replace", file, c.Rename(temp, file))
	}
	if err != nil {
		_ = c.Remove(temp) // harmless if it stays
	}
	return err
}
