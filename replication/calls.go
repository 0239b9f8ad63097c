package replication

import (
	"context"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/replication/internal/protocol"
)

// Write is [index.Shard.Write] on the primary. Its results, conflicts too, hold whichever copy is the primary later.
// If it fails with [ErrInDoubt], so has every action. After any other error, an action with an error has done nothing.
func (c *Copy) Write(ctx context.Context, actions []index.Action, results []index.Result, wait Wait) error {
	results = results[:len(actions)]
	var own error
	ran, err := c.call(ctx, wait, func(s *index.Shard) { own = s.Write(ctx, actions, results) })
	if err == nil {
		return own
	}
	if ran {
		err = fmt.Errorf("%w: %v", ErrInDoubt, err) //nolint:errorlint // it must not pass for an error after which nothing was done
	}
	for i := range results {
		results[i] = index.Result{Err: err}
	}
	return err
}

// Read calls read with the primary's shard. It returns read's error once all that this may have seen is certain to last,
// and to include every write that was acknowledged before. So a [index.Shard.Get] in it is linearizable.
func (c *Copy) Read(ctx context.Context, read func(*index.Shard) error) error {
	var own error
	if _, err := c.call(ctx, ForReplicas, func(s *index.Shard) { own = read(s) }); err != nil {
		return err
	}
	return own
}

// waiter is a call that waits for its barrier.
type waiter struct {
	barrier protocol.Barrier
	passed  chan struct{}
}

func (c *Copy) call(ctx context.Context, wait Wait, work func(*index.Shard)) (ran bool, err error) {
	r, barrier, err := c.begin(ctx)
	if err != nil {
		return false, err
	}
	var settled int64
	c.role.RLock()
	if ran = r.ctx.Err() == nil; ran { // or else the shard may be a replica by now
		work(r.shard)
		settled = r.shard.Standing().Settled
	}
	c.role.RUnlock()
	if !ran {
		return false, context.Cause(r.ctx)
	}

	w := &waiter{passed: make(chan struct{})}
	c.mu.Lock()
	if r.Settle(settled); wait == ForReplicas {
		w.barrier, r.waiters = r.Seen(barrier), append(r.waiters, w)
	} else if r.End(); r.ctx.Err() == nil {
		close(w.passed)
	}
	c.proceed()
	c.mu.Unlock()

	select {
	case <-w.passed:
		return true, nil
	case <-r.ctx.Done():
		err = context.Cause(r.ctx)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-w.passed:
		return true, nil
	default:
	}
	if at := slices.Index(r.waiters, w); at >= 0 {
		r.waiters = slices.Delete(r.waiters, at, at+1)
		r.End()
		c.proceed()
	}
	return true, err
}

// begin waits while the copy is about to lead, is handing over, or is too far ahead of a replica.
func (c *Copy) begin(ctx context.Context) (*reign, protocol.Barrier, error) {
	for {
		c.mu.Lock()
		if c.reign != nil {
			if barrier, ok := c.reign.Begin(); ok {
				defer c.mu.Unlock()
				return c.reign, barrier, nil
			}
		} else if c.group.Primary != c.opts.ID || c.ctx.Err() != nil {
			c.mu.Unlock()
			return nil, protocol.Barrier{}, ErrNotPrimary
		}
		changed := c.nextChange()
		c.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, protocol.Barrier{}, fmt.Errorf("%w yet: %w", ErrNotPrimary, context.Cause(ctx))
		}
	}
}

// nextChange returns a channel that is closed after the next event. It needs mu.
func (c *Copy) nextChange() <-chan struct{} {
	if c.changed == nil {
		c.changed = make(chan struct{})
	}
	return c.changed
}

// numbered takes the operations of writes, in order.
func (c *Copy) numbered(ops []index.Operation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reign == nil {
		return
	}
	if c.reign.Streams() {
		ops = protocol.Clone(ops)
	}
	c.reign.Append(ops)
	c.proceed()
}
