package replication

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index"
)

// Copy is one copy of a shard, primary or replica. It is safe for concurrent use.
type Copy struct {
	opts   Options
	folder folder
	shard  atomic.Pointer[index.Shard] // nil without data

	ctx    context.Context // ends at Close, and when the shard fails
	cancel context.CancelCauseFunc
	work   sync.WaitGroup // added to only under mu, and before ctx ends

	// The locks are taken in this order, with those of the shard between the last two.
	role     sync.RWMutex // shared by whoever uses the shard, and held alone to change its term or to replace it
	incoming incoming
	tuning   sync.Mutex // guards the settings in opts
	mu       sync.Mutex // guards what follows

	group    Group
	reign    *reign // nil unless it is the primary, and has taken on its term
	claiming bool
	changed  chan struct{} // if anyone waits, closed after the next event
}

// Open opens the copy in a folder of parent, or one without data if there is no such folder. It also uses that name
// with the endings ".incoming" and ".old". It plays no part until it observes a group.
func Open(ctx context.Context, parent index.Dir, name string, opts Options) (*Copy, error) {
	if opts.ID == "" || opts.Transport == nil || opts.Arbiter == nil {
		return nil, errors.New("a copy needs an ID, a Transport and an Arbiter")
	}
	opts.HistoryBytes, opts.Log = cmp.Or(opts.HistoryBytes, 512<<20), cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	c := &Copy{opts: opts, folder: folder{parent, name}}
	c.ctx, c.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	c.opts.Shard.Replicated, c.opts.Shard.Numbered = true, c.numbered
	c.opts.Shard.Failed = func(err error) {
		if c.stop(err); opts.Shard.Failed != nil {
			opts.Shard.Failed(err)
		}
	}
	exists, err := c.folder.recover()
	if err == nil && exists {
		err = c.openShard(ctx)
	}
	if err != nil {
		c.cancel(err)
		return nil, err
	}
	return c, nil
}

func (c *Copy) openShard(ctx context.Context) error {
	c.tuning.Lock()
	defer c.tuning.Unlock()
	shard, err := index.Open(ctx, c.folder.dir(), c.opts.Shard)
	if err == nil {
		c.shard.Store(shard)
	}
	return err
}

// Shard returns the data, to be searched, refreshed, committed and merged, but not written. It is nil if there is none yet.
// The copy may close it and open another at any time; its readers stay valid.
func (c *Copy) Shard() *index.Shard { return c.shard.Load() }

// SetSettings replaces the settings of the shard, and of those that follow it.
func (c *Copy) SetSettings(settings index.Settings) {
	c.tuning.Lock()
	defer c.tuning.Unlock()
	c.opts.Shard.Settings = settings
	if shard := c.Shard(); shard != nil {
		shard.SetSettings(settings)
	}
}

// Observe tells the copy of a version of its group, in any order. It does not wait.
func (c *Copy) Observe(g Group) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.Version > c.group.Version {
		if c.group = g; c.reign != nil {
			c.reign.Observe(g)
		}
	}
	c.proceed()
}

// Progress describes the replicas, if the copy is at work as their primary.
func (c *Copy) Progress() (replicas []Progress, leads bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reign == nil {
		return nil, false
	}
	return c.reign.Progress(), true
}

// stop ends the copy's part for good.
func (c *Copy) stop(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel(cause)
	c.proceed()
}

// Close ends the calls under way, and commits the shard.
func (c *Copy) Close() error { return c.close((*index.Shard).Close) }

// Abandon is [Copy.Close] without the commit, for a copy that has failed or is to be removed.
func (c *Copy) Abandon() error { return c.close((*index.Shard).Abandon) }

func (c *Copy) close(how func(*index.Shard) error) error {
	c.stop(index.ErrClosed)
	c.work.Wait()
	c.role.Lock()
	defer c.role.Unlock()
	c.incoming.discard()
	if shard := c.shard.Swap(nil); shard != nil {
		return how(shard)
	}
	return nil
}
