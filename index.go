package shardsmith

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/routing"
)

// Index is an open index. It is safe for concurrent use.
type Index struct {
	catalog *catalog
	table   routing.Table
	shards  []*index.Shard
	cache   *search.FilterCache
	// follower is nil unless another process may be writing.
	follower *follower
	// unwritable is why the index takes no writes, if it does not.
	unwritable error
	// release, unless nil, is closed after the shards.
	release io.Closer

	closed  atomic.Bool
	closing sync.Once
}

// check says whether a call can go ahead.
func (ix *Index) check(ctx context.Context) error {
	switch {
	case ix == nil || ix.catalog == nil || ix.closed.Load():
		return ErrClosed
	case ctx == nil:
		return errNilContext
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return nil
}

// Refresh shows all writes so far to the searches that follow. It is cheap, as it writes no file.
// A read-only index takes the writer's last commit.
func (ix *Index) Refresh(ctx context.Context) error {
	if err := ix.check(ctx); err != nil {
		return err
	}
	if ix.follower != nil {
		return ix.follower.look(ctx, ix, time.Now())
	}
	return ix.eachShard(func(s *index.Shard) error { return s.Refresh(ctx) })
}

// Commit shows all writes so far to other processes, and makes them durable even under [Options.Async].
// It happens by itself within [Options.CommitInterval] of a write.
func (ix *Index) Commit(ctx context.Context) error {
	if err := ix.check(ctx); err != nil {
		return err
	}
	return ix.eachShard(func(s *index.Shard) error { return s.Commit(ctx) })
}

// ForceMerge merges each shard down to at most so many segments, and commits. With 1, no deleted document remains.
func (ix *Index) ForceMerge(ctx context.Context, segments int) error {
	if segments < 1 {
		return fmt.Errorf("a shard cannot be merged down to %d segments", segments)
	}
	return ix.merge(ctx, merge.Down(segments))
}

// ReclaimDeleted rewrites each segment that holds deleted or replaced documents without them, and commits.
func (ix *Index) ReclaimDeleted(ctx context.Context) error { return ix.merge(ctx, merge.Expunge(0)) }

// merge takes one shard at a time, as each needs room for a second copy.
func (ix *Index) merge(ctx context.Context, policy merge.Policy) (err error) {
	defer fault.Contain(&err, "the merge")
	if err := ix.check(ctx); err != nil {
		return err
	}
	for _, s := range ix.shards {
		if err := s.ForceMerge(ctx, policy); err != nil {
			return err
		}
	}
	return nil
}

// Config returns the settings and the mapping as a create-index body, with the fields that documents have added.
func (ix *Index) Config() (JSON, error) {
	if err := ix.check(context.Background()); err != nil {
		return nil, err
	}
	d, err := ix.catalog.definition()
	return d.Config, err
}

// Stats describes an index as of its last refresh.
type Stats struct {
	// Deleted counts the deleted and replaced documents that merges have yet to reclaim.
	Documents, Deleted, Segments int
	// SegmentBytes is the size of the segments, TranslogBytes that of the log, and BufferBytes the memory of the writes in no segment.
	SegmentBytes, TranslogBytes, BufferBytes int64
	// Merging counts the merges under way.
	Merging int
	// MergeError is why a merge has failed. It is tried again after the next commit, and the error stays at least until then.
	MergeError error
	// Shards has the details of each.
	Shards []index.Stats
}

// Stats describes the index. That of a closed one is zero.
func (ix *Index) Stats() (sum Stats) {
	if ix.check(context.Background()) != nil {
		return sum
	}
	for _, shard := range ix.shards {
		s := shard.Stats()
		sum.Documents += s.Documents
		sum.Deleted += s.Deleted
		sum.Segments += s.Segments
		sum.SegmentBytes += s.SegmentBytes
		sum.TranslogBytes += s.TranslogBytes
		sum.BufferBytes += s.BufferBytes
		sum.Merging += s.Merging
		sum.MergeError = errors.Join(sum.MergeError, s.MergeError)
		sum.Shards = append(sum.Shards, s)
	}
	return sum
}

// Close waits for the writes under way, commits, ends all background work and gives up the lock.
// A [Reader] stays valid until it is closed itself. Closing again does nothing.
func (ix *Index) Close() (err error) {
	if ix == nil {
		return nil
	}
	ix.closing.Do(func() {
		ix.closed.Store(true)
		if err = ix.eachShard((*index.Shard).Close); ix.release != nil {
			err = errors.Join(err, ix.release.Close())
		}
	})
	return err
}

func (ix *Index) eachShard(work func(*index.Shard) error) error {
	return parallel.SideBySide(len(ix.shards), func(number int) error { return work(ix.shards[number]) })
}
