package shardsmith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// follower keeps a read-only index up with a writer's commits. It has no goroutine: reads look for them.
type follower struct {
	dir      vfs.Dir
	interval time.Duration

	// mu keeps reads out while the shards may be newer than the mapping.
	mu sync.RWMutex
	// looked is when the last look started. It is zero after one that failed.
	looked time.Time
}

// follow opens the index in a folder read-only.
func follow(ctx context.Context, dir vfs.Dir, opts *Options) (*Index, error) {
	start := time.Now()
	c, err := readCatalog(dir, opts)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no index to read: %w", err)
	} else if err != nil {
		return nil, err
	}
	if _, err := c.amended(opts); err != nil {
		return nil, err
	}
	ix, err := assemble(c, opts, shardsIn(ctx, dir))
	if err != nil {
		return nil, err
	}
	if err := c.reload(dir); err != nil {
		return nil, errors.Join(err, ix.Close())
	}
	ix.follower = &follower{dir: dir, interval: cmp.Or(opts.settings(c.config.Load()).RefreshInterval, time.Second), looked: start}
	return ix, nil
}

// hold looks for commits if that is due, and then keeps the shards and the mapping as they are, until release.
func (f *follower) hold(ctx context.Context, ix *Index) error {
	if f == nil {
		return nil
	}
	since := time.Time{}
	if f.interval > 0 {
		since = time.Now().Add(-f.interval)
	}
	for {
		if f.mu.RLock(); f.looked.After(since) {
			return nil
		}
		f.mu.RUnlock()
		if err := f.look(ctx, ix, since); err != nil {
			return err
		}
	}
}

func (f *follower) release() {
	if f != nil {
		f.mu.RUnlock()
	}
}

// look takes the last commits, unless that was done after some time. The mapping is read after them, so it has all of their fields.
func (f *follower) look(ctx context.Context, ix *Index, since time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.looked.After(since) {
		return nil
	}
	start := time.Now()
	f.looked = time.Time{}
	if err := ix.eachShard(func(s *index.Shard) error { return s.Refresh(ctx) }); err != nil {
		return err
	}
	if err := ix.catalog.reload(f.dir); err != nil {
		return err
	}
	f.looked = start
	return nil
}
