package shards

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// This file has all copies of a shard parse each document by the same [meta.Index.Rules].

// Needs is what a replica's host must know of an index to take a message.
type Needs struct {
	// Version is the least, and Rules are just those by which the message's documents were parsed.
	Version, Rules int64
}

// bygoneRules are no index's.
const bygoneRules = -1

// NeedsOf describes a message of a primary here.
func (h *Host) NeedsOf(id ID, m *replication.Message) (Needs, error) {
	x, err := h.find(id)
	if err != nil || len(m.Operations) == 0 && m.Transfer == 0 {
		return Needs{}, err
	}
	described := x.described.Load() // first, as it changes last
	held := x.shards[id.Shard].open.Load()
	if held == nil {
		return Needs{}, x.noCopy(id.Shard)
	}
	earlier := held.copy.earlier.Load()
	if earlier != nil && earlier.Term == m.Term && slices.ContainsFunc(m.Operations, func(op index.Operation) bool { return op.SeqNo <= earlier.Max }) {
		return Needs{described.Version, bygoneRules}, nil
	}
	return Needs{described.Version, described.Rules}, nil
}

// Drain waits until the replicas in sync have all that the primaries here have written by rules before some.
// [Options.Admit] must already refuse more of those writes.
func (h *Host) Drain(ctx context.Context, uuid string, rules int64) {
	x, err := h.findIndex(uuid)
	if err != nil || x.described.Load().Rules >= rules {
		return
	}
	x.gate.Lock()
	defer x.gate.Unlock()
	_ = sideBySide(x.shards, func(s *hostedShard) error { // a replica that it fails for is sent files
		if held := s.open.Load(); held != nil {
			return held.copy.Read(ctx, func(*index.Shard) error { return nil })
		}
		return nil
	})
}

// commitCopy has a copy, open or not, forget its operations if the index is to have other rules.
// One that is too damaged to open does not hold that up.
func (x *hostedIndex) commitCopy(s *hostedShard, next *meta.Index) error {
	if next.Rules == x.described.Load().Rules || x.damage != nil {
		return nil
	}
	if held := s.open.Load().current(); held.Shard != nil {
		err := held.Forget(x.host.ctx)
		held.copy.earlier.Store(new(held.Standing()))
		return err
	} else if held.holding != nil {
		return nil
	}
	shard, err := x.openAside(s)
	if err == nil {
		return errors.Join(shard.Forget(x.host.ctx), shard.Abandon())
	} else if errors.Is(err, syscall.ENOSPC) || x.host.ctx.Err() != nil {
		return err
	}
	return nil
}
