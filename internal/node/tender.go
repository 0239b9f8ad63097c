package node

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
)

// Now returns the time by which indices age and snapshots are due.
func (n *Node) Now() time.Time {
	now := time.Now
	if n.Clock != nil {
		now = n.Clock
	}
	return now().UTC().Truncate(time.Millisecond)
}

// InCharge reports whether this node is the one for work that one should do: that which has been running for longest.
// Two may think so for a moment, so the work must change the state by compare-and-set.
func (n *Node) InCharge(state *meta.State) bool {
	up := n.Members(state)
	return len(up) > 0 && n.Info.ID == slices.MinFunc(up, func(a, b *meta.Member) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	}).ID
}

// RetryAfter is how long background work waits after the state could not be changed.
const RetryAfter = time.Second

// Tender runs background work that follows the state.
type Tender struct {
	node    *Node
	ctx     context.Context
	cancel  context.CancelFunc
	wake    chan struct{}
	mu      sync.Mutex // orders Go and Stop
	running sync.WaitGroup
}

// NewTender returns one that does nothing yet.
func (n *Node) NewTender() *Tender {
	t := &Tender{node: n, wake: make(chan struct{}, 1)}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// Follow calls pass with the state whenever that has changed, after other work has ended, and after the time that pass returns unless that is 0.
func (t *Tender) Follow(pass func(context.Context, *meta.State) time.Duration) {
	t.Go(func(ctx context.Context) {
		watch := t.node.Host().Watch
		if c := t.node.Cluster; c != nil {
			watch = c.Watch
			select {
			case <-c.Joined():
			case <-ctx.Done():
			}
		}
		for ctx.Err() == nil {
			state, outdated := watch()
			var later <-chan time.Time
			if d := pass(ctx, state); d != 0 {
				later = time.After(d)
			}
			select {
			case <-outdated:
			case <-later:
			case <-t.wake:
			case <-ctx.Done():
			}
		}
	})
}

// Go does work in the background, unless the tender has stopped.
func (t *Tender) Go(work func(context.Context)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return
	}
	t.running.Go(func() {
		work(t.ctx)
		select {
		case t.wake <- struct{}{}:
		default:
		}
	})
}

// Stop cancels all work, and waits for it.
func (t *Tender) Stop() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}
