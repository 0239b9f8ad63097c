package shards

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// This file has both ends of a shard that follows one of another cluster. Each call is for a primary.

// Changes is what a leader has for its follower.
type Changes struct {
	// Reach has no term on a lone node, whose checkpoint is what its disk has.
	replication.Reach
	Operations []index.Operation
	// Gone says that operations cannot bring the follower into line.
	Gone bool
}

// SyncsLate reports whether an index acknowledges writes before its disks have them.
func SyncsLate(x *meta.Index) bool { return index.Settings{}.Or(x.Config).Async }

// ChangesOf returns a shard's operations from one on, as far as they will never be undone, and fit a count and some bytes.
// It waits a while for the first.
func (h *Host) ChangesOf(ctx context.Context, id ID, from int64, count, bytes int, patience time.Duration) (c Changes, err error) {
	err = h.use(id, func(s openShard) error {
		wait, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		shard, reach, err := s.awaitLasting(wait, from)
		switch c = (Changes{Reach: reach}); {
		case err != nil:
			return err
		case from > reach.Max+1: // unless the follower has had them from a later primary
			c.Gone = true
			return s.read(ctx, func(*index.Shard) error { return nil })
		case from > reach.Checkpoint:
			return context.Cause(ctx)
		}
		c.Operations, err = shard.Changes(ctx, from, min(reach.Checkpoint, from+int64(count)-1), bytes)
		if c.Gone = errors.Is(err, index.ErrHistoryGone); c.Gone {
			return nil
		}
		return err
	})
	return c, err
}

// awaitLasting waits until an operation will never be undone, or the context ends, which is no error.
func (s openShard) awaitLasting(ctx context.Context, seqNo int64) (*index.Shard, replication.Reach, error) {
	if s.copy != nil {
		shard, reach, err := s.copy.AwaitCheckpoint(ctx, seqNo)
		return shard, reach, ofCopy(err)
	}
	checkpoint, err := s.AwaitDurable(ctx, seqNo)
	if err != nil && errors.Is(err, context.Cause(ctx)) {
		checkpoint, err = min(checkpoint, seqNo-1), nil
	}
	return s.Shard, replication.Reach{Checkpoint: checkpoint, Max: s.Standing().Max}, err
}

// Lasting returns a reader of all writes to a shard so far, none of which will be undone. Close it.
func (h *Host) Lasting(ctx context.Context, id ID) (r *index.Reader, err error) {
	err = h.use(id, func(s openShard) (err error) {
		if r, err = s.latest(ctx); err == nil && s.copy == nil {
			if _, err = s.AwaitDurable(ctx, r.MaxSeqNo()); err != nil {
				r.Close()
			}
		}
		return err
	})
	return r, err
}

// Position returns the last operation of a follower's shard, once every copy in sync has that.
func (h *Host) Position(ctx context.Context, id ID) (last int64, err error) {
	err = h.use(id, func(s openShard) error {
		return s.read(ctx, func(shard *index.Shard) error {
			last = shard.Standing().Max
			return nil
		})
	})
	return last, err
}

// relay does some work for a follower, which cannot be paused or closed meanwhile.
func (h *Host) relay(id ID, work func(*hostedIndex) error) error {
	x, err := h.find(id)
	if err != nil {
		return err
	}
	x.gate.RLock()
	defer x.gate.RUnlock()
	if !x.described.Load().Relays() {
		return Elsewhere("the index [%s] does not follow at present", x.name)
	}
	if err := x.admit(); err != nil {
		return err
	}
	return work(x)
}

// Relay is [index.Shard.Relay]. It returns once every copy in sync has the operations.
func (h *Host) Relay(ctx context.Context, id ID, ops []index.Operation) error {
	err := h.relay(id, func(x *hostedIndex) error {
		return x.use(id.Shard, func(s openShard) (err error) {
			if s.copy != nil {
				err = s.copy.Relay(ctx, ops)
			} else {
				err = s.Relay(ctx, ops)
			}
			if err == nil {
				s.countReplicated(ops)
			}
			return cmp.Or(ofCopy(err), err)
		})
	})
	h.keepBudget(ctx, len(ops), sourceBytes(ops))
	return err
}

func sourceBytes(ops []index.Operation) (bytes int) {
	for i := range ops {
		bytes += len(ops[i].Source)
	}
	return bytes
}

// Adopt is [replication.Copy.Adopt], also on a lone node. Calls to the shard wait while its files are replaced.
func (h *Host) Adopt(ctx context.Context, id ID, m *replication.Message) error {
	return h.relay(id, func(*hostedIndex) error {
		return h.withCopy(id, func(x *hostedIndex, s *hostedShard, parent index.Dir, name string) error {
			if h.clustered() {
				return x.adoptInCopy(ctx, s, m)
			}
			if m.Kind == replication.Install {
				x.mu.Lock()
				defer x.mu.Unlock()
			}
			return s.adoption.Take(ctx, parent, name, m, func(change func() error) error {
				_ = s.close(abandoning) // its translog has all that it has taken
				changed := change()
				if err := x.open(s, false); err != nil {
					x.retryLater()
					return errors.Join(changed, err)
				}
				return changed
			})
		})
	})
}

func (x *hostedIndex) adoptInCopy(ctx context.Context, s *hostedShard, m *replication.Message) error {
	held := s.open.Load()
	if held == nil {
		return x.noCopy(s.number)
	}
	if m.Kind == replication.Install {
		held.copy.adopting.Lock()
		defer held.copy.adopting.Unlock()
	}
	err := held.copy.Adopt(ctx, m)
	return cmp.Or(ofCopy(err), err)
}

// adopted is [holding.current], but waits for a copy that is between its own files and its leader's.
func (h *holding) adopted() openShard {
	if shard := h.current(); shard.Shard != nil || h == nil || h.copy == nil {
		return shard
	}
	h.copy.adopting.RLock()
	defer h.copy.adopting.RUnlock()
	return h.current()
}

// DropAdoption removes the files of a set that [Host.Adopt] will not get the rest of.
func (h *Host) DropAdoption(id ID, transfer int64) {
	_ = h.withCopy(id, func(_ *hostedIndex, s *hostedShard, _ index.Dir, _ string) error { // or else the files have gone with the index
		if held := s.open.Load(); held != nil && held.copy != nil {
			held.copy.DropAdoption(transfer)
		}
		s.adoption.Drop(transfer)
		return nil
	})
}
