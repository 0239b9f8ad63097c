package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// finishedShard is all that a commit needs to know of a shard.
type finishedShard struct {
	repository.Receipt
	Superseded int64 `json:"superseded,omitempty"`
	Rejected   int   `json:"rejected,omitempty"` // by the second pass
	Records    int   `json:"records"`            // that were spooled
}

func (s *shard) finished() finishedShard {
	return finishedShard{s.receipt, s.superseded, s.rejected, s.records}
}

// adopt finishes a shard with the work of another process.
func (s *shard) adopt(f finishedShard) {
	s.receipt, s.superseded, s.rejected = f.Receipt, f.Superseded, f.Rejected
	s.mem.Release()
	s.keyMem.Release()
}

func (s *shard) isFinished() bool { return s.receipt.Files != nil }

// checkpoint is a note in the repository, which lists some finished shards of an unfinished build.
type checkpoint struct {
	Build  string          `json:"build"`
	Shards []finishedShard `json:"shards"`
}

// resume adopts the shards that earlier attempts at the same build have finished, and that are still whole.
func (b *build) resume(ctx context.Context, st store.Store) error {
	leases, err := repository.Leases(ctx, st)
	if err != nil {
		return err
	}
	identity, resumed := b.identity(b.digest), 0
	for _, lease := range leases {
		checkpoints, err := repository.Notes[checkpoint](ctx, st, lease.ID)
		if err != nil {
			return err
		}
		for _, c := range slices.DeleteFunc(checkpoints, func(c checkpoint) bool { return c.Build != identity }) {
			for _, f := range c.Shards {
				if s := b.shardOf(f.Receipt); s != nil && !s.isFinished() && f.Verify(ctx, st) == nil {
					s.adopt(f)
					resumed++
				}
			}
		}
	}
	if resumed > 0 {
		b.notef("Resuming: an earlier attempt has finished %d of the shards.", resumed)
	}
	return nil
}

// shardOf returns nil if the build has no such shard.
func (b *build) shardOf(r repository.Receipt) *shard {
	if x := b.indices[r.Index]; x != nil && r.Shard >= 0 && r.Shard < len(x.shards) {
		return x.shards[r.Shard]
	}
	return nil
}

func (o *Options) notef(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

const (
	// checkpointInterval keeps many small shards from costing a sync each.
	checkpointInterval = time.Second
	lastCheckpointTime = 10 * time.Second
)

// checkpointer notes finished shards in the background. If it fails, a later attempt only has more to do.
type checkpointer struct {
	repo  *repository.Writer
	build string

	mu      sync.Mutex
	unsaved []finishedShard
}

// writeResumably writes shards, and leaves those that are finished to a later attempt if it does not get through.
func (b *build) writeResumably(ctx context.Context, repo *repository.Writer, shards []*shard) error {
	c := &checkpointer{repo: repo, build: b.identity(b.digest)}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stopSaving := parallel.Every(checkpointInterval, func(time.Time) { c.save(lasting) })
	err := b.mergeShards(ctx, shards, func(ctx context.Context, s *shardSource) error {
		err := s.writeInto(ctx, repo)
		if err == nil && s.shard.rejected == 0 { // only a new merge can report its rejections again
			c.mu.Lock()
			defer c.mu.Unlock()
			c.unsaved = append(c.unsaved, s.shard.finished())
		}
		return err
	})
	defer time.AfterFunc(lastCheckpointTime, cancel).Stop()
	if stopSaving(); err != nil && !errors.As(err, new(*Rejection)) {
		c.save(lasting)
	}
	return err
}

func (c *checkpointer) save(ctx context.Context) {
	c.mu.Lock()
	shards := c.unsaved
	c.unsaved = nil
	c.mu.Unlock()
	var receipts []repository.Receipt
	for _, s := range shards {
		receipts = append(receipts, s.Receipt)
	}
	if len(shards) > 0 && c.repo.Keep(ctx, receipts...) == nil {
		_ = c.repo.Note(ctx, checkpoint{c.build, shards})
	}
}
