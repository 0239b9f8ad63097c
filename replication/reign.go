package replication

import (
	"context"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/replication/internal/protocol"
)

// pause is the time before something that has failed is tried again, and before idle replicas learn the checkpoint.
const pause = 200 * time.Millisecond

// reign is the copy's time as the primary of one term. The copy's mu guards it.
type reign struct {
	*protocol.Primary
	shard *index.Shard
	// ctx ends with the reign, and has the cause [ErrNotPrimary].
	ctx    context.Context
	cancel context.CancelCauseFunc

	waiters             []*waiter
	proposing, sleeping bool
	retained            [2]int64
}

// proceed starts whatever is due after an event. It needs mu.
func (c *Copy) proceed() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
	if c.reign != nil && (c.reign.Deposed() || c.ctx.Err() != nil) {
		c.resign()
	}
	r := c.reign
	if r == nil {
		if c.group.Primary == c.opts.ID && !c.claiming && c.ctx.Err() == nil {
			c.claiming = true
			c.work.Go(c.claim)
		}
		return
	}
	r.waiters = slices.DeleteFunc(r.waiters, func(w *waiter) bool {
		passed := r.Passed(w.barrier)
		if passed {
			r.End()
			close(w.passed)
		}
		return passed
	})
	for task, ok := r.Next(); ok; task, ok = r.Next() {
		c.start(r, task)
	}
	if !r.proposing {
		if next, wanted := r.Proposal(); wanted {
			r.proposing = true
			c.work.Go(func() { c.propose(r, next) })
		}
	}
	if checkpoint, keepFrom := r.Retention(); !r.sleeping && (r.Sleeps() || r.retained != [2]int64{checkpoint, keepFrom}) {
		r.sleeping = true
		c.work.Go(func() { c.wake(r) })
	}
}

// resign ends the reign. It needs mu.
func (c *Copy) resign() {
	c.reign.cancel(ErrNotPrimary)
	c.reign = nil
}

// claim begins a reign, or else takes one step towards that.
func (c *Copy) claim() {
	next, needed, err := c.takeOver()
	if needed {
		err = c.swap(c.ctx, next)
	}
	if err != nil && c.ctx.Err() == nil {
		c.opts.Log.Warn("the copy cannot become the primary", "error", err)
		parallel.Sleep(c.ctx, pause)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.claiming = false
	c.proceed()
}

// takeOver begins a reign, unless it returns a group that has to be stored first.
func (c *Copy) takeOver() (next Group, needed bool, err error) {
	c.role.Lock()
	defer c.role.Unlock()
	c.mu.Lock()
	g := c.group
	c.mu.Unlock()
	shard := c.Shard()
	if g.Primary != c.opts.ID {
		return next, false, nil
	} else if shard == nil {
		return next, false, ErrNoData
	}
	before, fresh := shard.Standing(), c.opts.Fresh
	c.opts.Fresh = false
	if next, needed = g.Claim(before); needed && (!fresh || before.Term != g.Term) {
		return next, true, nil
	}
	if up := c.opts.Upstream; before.Settled < before.Max && up != nil && up.Relays() {
		if g, err = c.closeGaps(g, before.Settled); err != nil {
			return next, false, err
		}
		shard = c.Shard()
	}
	if err := shard.Promote(c.ctx, g.Term); err != nil {
		return next, false, err
	}
	r := &reign{Primary: protocol.NewPrimary(g, before, shard.Standing()), shard: shard}
	r.ctx, r.cancel = context.WithCancelCause(context.WithoutCancel(c.ctx))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reign = r
	r.Observe(c.group)
	c.proceed()
	return next, false, nil
}

func (c *Copy) swap(ctx context.Context, next Group) error {
	stored, err := c.opts.Arbiter.Swap(ctx, next)
	if err == nil {
		c.Observe(stored)
	}
	return err
}

func (c *Copy) propose(r *reign, next Group) {
	if err := c.swap(r.ctx, next); err != nil && r.ctx.Err() == nil {
		c.opts.Log.Warn("the copies in sync cannot be changed", "error", err)
		parallel.Sleep(r.ctx, pause)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r.proposing = false
	c.proceed()
}

// wake does, after a pause, what need not be done for each write.
func (c *Copy) wake(r *reign) {
	parallel.Sleep(r.ctx, pause)
	tooLong := r.shard.Stats().TranslogBytes > c.opts.HistoryBytes
	c.mu.Lock()
	if tooLong {
		r.LetGo()
	}
	checkpoint, keepFrom := r.Retention()
	r.retained, r.sleeping = [2]int64{checkpoint, keepFrom}, false
	r.Wake()
	c.proceed()
	c.mu.Unlock()
	r.shard.Acknowledge(checkpoint, keepFrom)
}
