package replication

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/replication/internal/protocol"
)

// Receive carries out a message of the primary, which it does not keep. It may be called with several at once.
func (c *Copy) Receive(m *Message) (Reply, error) {
	role := c.roleFor(m)
	role.Lock()
	defer role.Unlock()
	c.mu.Lock()
	known := c.group.Term
	if c.reign != nil && c.reign.Group().Term < m.Term {
		c.resign()
	}
	c.mu.Unlock()
	if c.ctx.Err() != nil {
		return Reply{}, context.Cause(c.ctx)
	}
	return protocol.Receive(store{c}, known, m)
}

// roleFor returns the side of role that must be held while a message is carried out.
func (c *Copy) roleFor(m *Message) sync.Locker {
	if m.Changes() {
		return &c.role
	}
	return c.role.RLocker()
}

// store is a copy as a [protocol.Store]. Its caller holds role.
type store struct{ *Copy }

func (s store) Standing() protocol.Standing {
	if shard := s.Shard(); shard != nil {
		return shard.Standing()
	}
	return protocol.Standing{Settled: -1, Max: -1, Acknowledged: -1}
}

func (s store) Follow(term int64) error { return s.Shard().Follow(s.ctx, term) }

func (s store) Acknowledge(checkpoint, keepFrom int64) { s.Shard().Acknowledge(checkpoint, keepFrom) }

func (s store) Apply(ops []index.Operation) error {
	if len(ops) == 0 {
		return nil
	}
	err := s.Shard().Apply(s.ctx, ops)
	if err != nil && s.ctx.Err() == nil { // as when the mapping has come to refuse a document
		return s.unfit(err)
	}
	return err
}

func (s store) unfit(cause error) error {
	s.opts.Log.Info("the replica needs the primary's files", "cause", cause)
	return fmt.Errorf("%w: %w", protocol.ErrUnfit, cause)
}

func (s store) RollBack(seqNo int64) error {
	var refusal error
	if err := s.reopen(func() error { refusal = index.RollBack(s.folder.dir(), seqNo); return nil }); err != nil {
		return err
	}
	if refusal != nil {
		return s.unfit(refusal)
	}
	return nil
}

func (s store) Keep(m *Message) error { return s.incoming.keep(s.folder, m) }

func (s store) Install(m *Message) error {
	if err := s.incoming.finish(m); err != nil {
		return err
	}
	return s.reopen(s.folder.install)
}

// reopen closes the shard for a change of its folder. If it cannot open it again, the copy has failed.
func (s store) reopen(change func() error) (err error) {
	if shard := s.shard.Swap(nil); shard != nil {
		err = shard.Abandon()
	}
	if err = errors.Join(err, change()); err == nil {
		err = s.openShard(s.ctx)
	}
	if err != nil && s.ctx.Err() == nil {
		s.opts.Shard.Failed(err)
	}
	return err
}
