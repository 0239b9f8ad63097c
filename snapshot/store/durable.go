package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

const (
	// concurrentSyncs lets many small files share one journal commit, and bounds the open files.
	concurrentSyncs = 64
	// writebackStep is how much of a blob may wait in memory before the disk is told to start.
	writebackStep = 4 << 20
	// A blob's first cachedBytes stay in the system's cache. The rest leave it once they are surely
	// written, so that a huge blob does not crowd out what is still to be read.
	cachedBytes = 64 << 20
	evictionLag = 8 * writebackStep
)

// folderBlob is a file on its way to the disk. Its writer never waits for the disk: writeback
// starts during the writes, Close starts the fsync, and only [Folder.Sync] awaits it.
type folderBlob struct {
	ctx              context.Context
	folder           *Folder
	file             *os.File
	written, flushed int64
	closed           atomic.Bool
	synced           chan struct{}
	syncErr          error // valid once synced is closed
}

func (b *folderBlob) Write(p []byte) (int, error) {
	if b.ctx.Err() != nil {
		return 0, context.Cause(b.ctx)
	}
	n, err := b.file.Write(p)
	b.written += int64(n)
	// Whole steps only: a page under writeback may block the write that fills the rest of it.
	if end := b.written - b.written%writebackStep; end > b.flushed {
		startWriteback(b.file, b.flushed, end-b.flushed)
		if b.flushed >= cachedBytes+evictionLag {
			evict(b.file, b.flushed-evictionLag, end-b.flushed)
		}
		b.flushed = end
	}
	return n, err
}

func (b *folderBlob) Close() error {
	if b.closed.Swap(true) {
		return fs.ErrClosed
	}
	b.folder.syncSlots <- struct{}{}
	go func() {
		if b.syncErr = syncAndClose(b.file); b.syncErr == nil {
			b.folder.forget(b.file.Name())
		}
		<-b.folder.syncSlots
		close(b.synced)
	}()
	return nil
}

// wait returns the outcome of the blob's fsync.
func (b *folderBlob) wait(ctx context.Context) error {
	if !b.closed.Load() {
		return fmt.Errorf("%s is still being written", b.file.Name())
	}
	select {
	case <-b.synced:
		return b.syncErr
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (f *Folder) unsyncedBlob(path string) *folderBlob {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.unsynced[path]
}

func (f *Folder) forget(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.unsynced, path)
}

// Sync implements [Store].
func (f *Folder) Sync(ctx context.Context, names []string) error {
	paths := make([]string, len(names))
	for i, name := range names {
		var err error
		if paths[i], err = f.locate(ctx, name); err != nil {
			return err
		}
	}
	if err := f.syncParents(paths); err != nil {
		return err
	}
	for _, path := range paths {
		if blob := f.unsyncedBlob(path); blob != nil {
			if err := blob.wait(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// syncParents syncs every folder that leads from the root to one of the paths.
func (f *Folder) syncParents(paths []string) error {
	var group errgroup.Group
	group.SetLimit(concurrentSyncs)
	seen := map[string]bool{}
	for _, path := range paths {
		for path != f.root && !seen[filepath.Dir(path)] {
			dir := filepath.Dir(path)
			group.Go(vfs.Folder(dir).Sync)
			seen[dir], path = true, dir
		}
	}
	return group.Wait()
}

func syncAndClose(file *os.File) error { return errors.Join(file.Sync(), file.Close()) }
