package replication

import (
	"context"
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/replication/internal/protocol"
)

// This file has a shard, with all its copies, follow one of another group: its leader. The primary takes the leader's files
// and operations, and its replicas get those from it as they get any. Only operations up to the leader's global checkpoint
// are relayed. These are never undone, so whichever copy is the primary holds a beginning of the leader's history.

// Upstream is what a program adds for a shard that follows another.
type Upstream interface {
	// Relays reports whether the shard still does.
	Relays() bool
	// Restart has the shard start again from its primary, if that still leads the group's term. It stores and returns a
	// group of a later term without any of the other copies, whose data must not be built on. From then on, the
	// shard is not known to hold any of its leader's history.
	Restart(ctx context.Context, g Group) (Group, error)
}

// Reach is how far a primary has come.
type Reach struct {
	// Checkpoint is the global one, and Max the highest sequence number.
	Term, Checkpoint, Max int64
}

// AwaitCheckpoint waits until the global checkpoint has come to a sequence number, or the context ends, which is no error.
func (c *Copy) AwaitCheckpoint(ctx context.Context, seqNo int64) (*index.Shard, Reach, error) {
	for {
		c.mu.Lock()
		r := c.reign
		if r == nil {
			c.mu.Unlock()
			return nil, Reach{}, ErrNotPrimary
		}
		reach, changed := Reach{Term: r.Group().Term}, c.nextChange()
		reach.Checkpoint, _ = r.Retention()
		c.mu.Unlock()
		if reach.Checkpoint >= seqNo || ctx.Err() != nil {
			reach.Max = r.shard.Standing().Max
			return r.shard, reach, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Relay is [index.Shard.Relay] on the primary. It returns once every copy in sync has the operations.
func (c *Copy) Relay(ctx context.Context, ops []index.Operation) error {
	var own error
	if _, err := c.call(ctx, ForReplicas, func(s *index.Shard) { own = s.Relay(ctx, ops) }); err != nil {
		return err
	}
	return own
}

// closeGaps readies a copy that is about to lead. No-ops in its gaps would stand where the leader has operations,
// so it goes back to before the first. If it cannot, the shard restarts, and so is copied again. It needs role.
func (c *Copy) closeGaps(g Group, settled int64) (Group, error) {
	if err := (store{c}).RollBack(settled); !errors.Is(err, protocol.ErrUnfit) {
		return g, err
	}
	return c.restart(c.ctx, g)
}

func (c *Copy) restart(ctx context.Context, g Group) (Group, error) {
	g, err := c.opts.Upstream.Restart(ctx, g)
	if err == nil {
		c.Observe(g)
	}
	return g, err
}

// Adopt has the primary take a message of [SendFiles], whose Transfer numbers the sets. It keeps its data until all have come.
// Then the shard restarts from them.
func (c *Copy) Adopt(ctx context.Context, m *Message) error {
	role := c.roleFor(m)
	role.Lock()
	defer role.Unlock()
	c.mu.Lock()
	g, leads := c.group, c.reign != nil
	c.mu.Unlock()
	if !leads {
		return ErrNotPrimary
	}
	m.Term = g.Term
	return c.incoming.adopt(ctx, c.folder, m, func() error {
		c.mu.Lock()
		if c.reign != nil {
			c.resign()
		}
		c.proceed() // which claims the next reign, once it gets role
		c.mu.Unlock()
		if _, err := c.restart(ctx, g); err != nil {
			return errors.Join(err, c.folder.clear())
		}
		return store{c}.reopen(c.folder.install)
	})
}

// DropAdoption removes the files of a set that [Copy.Adopt] will not get the rest of.
func (c *Copy) DropAdoption(transfer int64) { c.incoming.discardSet(transfer) }

// adopt keeps a piece, or else calls install once it has found the files to be a whole shard, which this release opens.
func (in *incoming) adopt(ctx context.Context, f folder, m *Message, install func() error) error {
	if m.Kind != Install {
		return in.keep(f, m)
	}
	if err := in.finish(m); err != nil {
		return err
	}
	trial, err := index.Open(ctx, f.parent.Sub(f.incoming()), index.Options{ReadOnly: true, Settings: index.Settings{RefreshInterval: -1}})
	if err == nil {
		err = trial.Close()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("the leader's files: %w", err), f.clear())
	}
	return install()
}

func (in *incoming) discardSet(transfer int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.set[1] == transfer {
		in.drop()
	}
}

// Adoption is [Copy.Adopt] for a shard that has no copies, in a folder of parent. Its zero value is ready.
type Adoption struct{ in incoming }

// Take takes a message. For the last it calls reopen, which is to call its argument while the shard is closed.
func (a *Adoption) Take(ctx context.Context, parent index.Dir, name string, m *Message, reopen func(change func() error) error) error {
	f := folder{parent, name}
	return a.in.adopt(ctx, f, m, func() error { return reopen(f.install) })
}

// Drop is [Copy.DropAdoption].
func (a *Adoption) Drop(transfer int64) { a.in.discardSet(transfer) }

// Recover comes before the shard is opened. It ends an install that was cut short, and gives up any set that is not whole.
func (a *Adoption) Recover(parent index.Dir, name string) error {
	a.in.discard()
	_, err := folder{parent, name}.recover()
	return err
}
