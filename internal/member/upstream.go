package member

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// Relays implements [replication.Upstream].
func (l groupLink) Relays() bool {
	x := l.Host.Described(l.shard.Index)
	return x != nil && x.Following != nil
}

// Restart implements [replication.Upstream]. Allocation then makes new replicas, whose nodes drop the data of the old history.
func (l groupLink) Restart(ctx context.Context, g replication.Group) (replication.Group, error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	uuid, shard, history := l.shard.Index, l.shard.Shard, meta.NewUUID()
	state, err := l.change(ctx, func(s *meta.State) error {
		x, p := s.Find(l.nameOf(uuid), uuid), s.Placement(uuid, shard)
		if x == nil || x.Following == nil || p == nil || p.Primary != g.Primary || p.Term != g.Term {
			return replication.ErrNotPrimary
		}
		next := meta.Placement{Group: replication.NewGroup(p.Primary), History: history, Failures: p.Failures, Loss: "REPLICA_ADDED", Since: time.Now()}
		next.Version, next.Term = p.Version+1, p.Term+1
		s.Place(uuid, shard, next)
		s.SetHistory(x, shard, "")
		return nil
	})
	if err != nil {
		return g, err
	}
	_ = l.Host.MarkHistory(l.shard, history) // which only spares the copy the files, should it come back as a replica
	return state.Placement(uuid, shard).Group, nil
}
