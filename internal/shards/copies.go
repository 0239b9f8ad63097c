package shards

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// AsyncSetting has an index acknowledge a write once its primary has it.
const AsyncSetting = "index.replication.async"

// heldCopy is a copy of a cluster's shard.
type heldCopy struct {
	*replication.Copy
	id replication.ID
	// unshown says that it has caught up with writes which the other copies may show already.
	unshown atomic.Bool
	showing sync.Mutex
	// earlier is how far it had come when the rules of its index last changed.
	earlier atomic.Pointer[index.Standing]
	intake  intakeGauge
	// adopting is held while it puts a leader's files in place of its own.
	adopting sync.RWMutex
}

func (h *Host) clustered() bool { return h.opts.Grow != nil }

// Mirror takes on the indices and settings of a cluster's state. Such a host opens no shard by itself, but holds the copies
// that it is told to. It keeps the indices on its own disk, so that a translog is replayed under the rules it was written by.
func (h *Host) Mirror(ctx context.Context, cluster *meta.State) error {
	_, err := h.Meta().Update(ctx, func(own *meta.State) error {
		was := own.Indices
		own.Indices, own.Persistent, own.Transient = maps.Clone(cluster.Indices), cluster.Persistent, cluster.Transient
		for name, x := range was {
			if next := own.Indices[name]; next != nil && next.UUID == x.UUID && next.Version <= x.Version && (*h.hosted.Load())[x.UUID].damage == nil {
				own.Indices[name] = x
			}
		}
		return nil
	})
	for _, x := range *h.hosted.Load() {
		if x.untuned.Load() {
			x.tuneCopies()
		}
	}
	if err == nil {
		h.tendUnnamed(cluster)
	}
	return err
}

// Damage returns what is wrong with the stored metadata of any index.
func (h *Host) Damage() (err error) {
	for _, x := range h.all() {
		err = errors.Join(err, x.damage)
	}
	return err
}

// Missing returns the error of a call to an index that has been deleted.
func (h *Host) Missing(uuid string) error {
	if x := h.Described(uuid); x != nil {
		return failure.IndexNotFound(x.Name)
	}
	return h.deleted.notFound(uuid)
}

// Described returns an index as the host has it, or nil.
func (h *Host) Described(uuid string) *meta.Index {
	if x := (*h.hosted.Load())[uuid]; x != nil {
		return x.described.Load()
	}
	return nil
}

// Advance takes on a later version of an index ahead of [Host.Mirror], if that needs no pause.
func (h *Host) Advance(latest *meta.Index) error {
	x, err := h.findIndex(latest.UUID)
	if err != nil {
		return err
	}
	return x.advance(latest)
}

func (x *hostedIndex) tuneCopies() {
	x.untuned.Store(false)
	for _, s := range x.shards {
		if held := s.open.Load(); held != nil {
			held.copy.SetSettings(x.settings())
		}
	}
}

// withCopy works on the place of a copy, while the rules of its index stay as they are.
func (h *Host) withCopy(id ID, work func(x *hostedIndex, s *hostedShard, parent index.Dir, name string) error) error {
	x, err := h.find(id)
	if err != nil {
		return err
	}
	x.applying.RLock()
	defer x.applying.RUnlock()
	if x.ended {
		return x.gone()
	}
	return work(x, x.shards[id.Shard], h.indices.Sub(id.Index), strconv.Itoa(id.Shard))
}

// MakeCopy replaces the data of a copy that is not open by what fill makes.
func (h *Host) MakeCopy(id ID, fill func(index.Dir) error) error {
	return replication.Make(h.indices.Sub(id.Index), strconv.Itoa(id.Shard), fill)
}

// OpenCopy opens a copy, with whatever data there is. Of the options for its shard, it takes only Failed.
func (h *Host) OpenCopy(id ID, opts replication.Options) (c *replication.Copy, err error) {
	err = h.withCopy(id, func(x *hostedIndex, s *hostedShard, parent index.Dir, name string) error {
		opts.Shard, opts.Log = x.options(id.Shard, opts.Shard.Failed), h.opts.Log.With("index", x.name, "shard", id.Shard)
		if c, err = replication.Open(h.ctx, parent, name, opts); err == nil {
			s.open.Store(&holding{copy: &heldCopy{Copy: c, id: opts.ID}, since: time.Now(), fresh: opts.Fresh})
			c.SetSettings(x.settings())
		}
		return err
	})
	return c, err
}

// CloseCopy closes a copy, if it is open.
func (h *Host) CloseCopy(id ID, commit bool) error {
	return h.withCopy(id, func(_ *hostedIndex, s *hostedShard, _ index.Dir, _ string) error { return s.close(ending(commit)) })
}

// RemoveCopy removes the data of a copy that is not open.
func (h *Host) RemoveCopy(id ID) error {
	return h.withCopy(id, func(_ *hostedIndex, _ *hostedShard, parent index.Dir, name string) error {
		return replication.Remove(parent, name)
	})
}

// Receive gives a copy a message. A disk that is nearly full takes no data, nor does it begin to catch up.
// A copy takes no documents that it would parse by other rules than their primary has, but is sent files instead.
func (h *Host) Receive(id ID, to replication.ID, m *replication.Message, rules int64, inSync bool) (reply replication.Reply, err error) {
	err = h.withCopy(id, func(x *hostedIndex, s *hostedShard, _ index.Dir, _ string) error {
		held := s.open.Load()
		if held == nil || held.copy.id != to {
			return x.noCopy(id.Shard)
		}
		if len(m.Operations)+len(m.Data) > 0 || !inSync {
			if err := errors.Join(h.checkSpace(x.name), h.settle()); err != nil {
				return err
			}
		}
		if len(m.Operations) > 0 && rules != x.described.Load().Rules {
			h.opts.Log.Info("a replica has missed writes from before a change of the mapping, and needs the primary's files", "index", x.name, "shard", id.Shard)
			reply.Verdict = replication.NeedsFiles
			return nil
		}
		if reply, err = held.copy.Receive(m); !inSync && len(m.Operations) > 0 {
			held.copy.unshown.Store(true)
		}
		if held.countReplicated(m.Operations); !inSync && err == nil {
			held.copy.intake.count(m)
		}
		return err
	})
	h.keepBudget(h.ctx, len(m.Operations), sourceBytes(m.Operations))
	return reply, err
}

func (h *holding) countReplicated(ops []index.Operation) {
	var kinds [index.NoOperation + 1]int64
	for i := range ops {
		kinds[min(ops[i].Kind, index.NoOperation)]++
	}
	h.indexed.Add(int64(len(ops)) - kinds[index.DeleteOperation] - kinds[index.NoOperation])
	h.removed.Add(kinds[index.DeleteOperation])
}

func (x *hostedIndex) writeTo(ctx context.Context, s openShard, actions []index.Action, results []index.Result) error {
	if s.copy == nil {
		return s.Write(ctx, actions, results)
	}
	wait := replication.ForReplicas
	if x.described.Load().Config.Settings[AsyncSetting] == "true" {
		wait = replication.ForPrimary
	}
	err := s.copy.Write(ctx, actions, results, wait)
	if own := ofCopy(err); own != nil {
		clear(results)
		return own
	}
	return err
}

// read calls work with a shard that is known to have had every acknowledged write.
func (s openShard) read(ctx context.Context, work func(*index.Shard) error) error {
	if s.copy == nil {
		return work(s.Shard)
	}
	err := s.copy.Read(ctx, work)
	if own := ofCopy(err); own != nil {
		return own
	}
	return err
}

// ofCopy translates the errors of package replication, and returns nil for others.
func ofCopy(err error) error {
	switch {
	case errors.Is(err, replication.ErrInDoubt):
		return InDoubt(err)
	case errors.Is(err, replication.ErrNotPrimary):
		return Elsewhere("%v", err)
	}
	return nil
}

// reader returns the shard for a search.
func (s openShard) reader(ctx context.Context) (*index.Reader, error) {
	if c := s.copy; c != nil && c.unshown.Load() {
		c.showing.Lock()
		defer c.showing.Unlock()
		if err := s.Refresh(ctx); err != nil {
			return nil, err
		}
		c.unshown.Store(false)
	}
	return s.Reader()
}
