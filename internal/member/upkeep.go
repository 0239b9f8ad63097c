package member

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
)

type upkeep struct {
	shards.ID
	Work shards.Upkeep
}

// Refresh implements [shards.Service].
func (m *Member) Refresh(ctx context.Context, id shards.ID) error {
	_, err := m.Maintain(ctx, id, shards.Upkeep{Refresh: shards.RefreshNow})
	return err
}

// Maintain implements [shards.Service]. It passes over a copy that cannot be asked or is not open, which refreshes as it opens.
func (m *Member) Maintain(ctx context.Context, id shards.ID, work shards.Upkeep) (copies int, err error) {
	state := m.State()
	p := state.Placement(id.Index, id.Shard)
	if p == nil {
		return 0, m.Host.Missing(id.Index)
	} else if !state.Serves(p, p.Primary) {
		return 0, failure.New(http.StatusServiceUnavailable, "no_shard_available_action_exception", "[%s][%d] is not available: %v", m.nameOf(id.Index), id.Shard, errNoPrimary)
	}
	var done atomic.Int64
	err = parallel.SideBySide(len(p.Copies), func(i int) error {
		one := p.Copies[i]
		if !state.Works(p, one) || work.OnlyPrimary && one != p.Primary {
			return nil
		}
		err := Repeatable(ctx, maintain.On(ctx, m, meta.NodeOf(one), &upkeep{id, work}, &peer.None{}))
		if shards.IsElsewhere(err) || !p.IsInSync(one) {
			return nil
		} else if err == nil {
			done.Add(1)
		}
		return err
	})
	return int(done.Load()), err
}

func (m *Member) maintainHere(ctx context.Context, r *upkeep, _ *peer.None) error {
	for start := time.Now(); ; {
		if _, err := m.Host.Maintain(ctx, r.ID, r.Work); !shards.IsElsewhere(err) || !m.mayOpen(ctx, r.ID, start) {
			return err
		}
	}
}

// mayOpen waits a moment if the node's copy, which is not open, serves by the state. It gives up a second after start.
func (m *Member) mayOpen(ctx context.Context, id shards.ID, start time.Time) bool {
	state := m.State()
	p := state.Placement(id.Index, id.Shard)
	if p == nil || !state.Serves(p, p.On(m.ID())) || time.Since(start) > time.Second {
		return false
	}
	parallel.Sleep(ctx, 2*time.Millisecond)
	return ctx.Err() == nil
}
