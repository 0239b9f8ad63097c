package member

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
)

var _ shards.Service = (*Member)(nil)

var (
	get      Call[getRequest, getAnswer] = "shard/get"
	maintain Call[upkeep, peer.None]     = "shard/maintain"
)

func (m *Member) serveShards() {
	replicate.Serve(m.network, m.receive)
	write.Serve(m, m.writeHere)
	farewell.Serve(m.network, m.shutGate)
	get.Serve(m, m.getHere)
	maintain.Serve(m, m.maintainHere)
}

type getRequest struct {
	Shard    shards.ID
	ID       string
	Realtime bool
}

type getAnswer struct {
	Found    bool
	Document index.Document
}

// GetOn is [shards.Host.Get] on a node. Its error is one of [shards.Elsewhere] if that has no copy that can answer.
func (m *Member) GetOn(ctx context.Context, node string, id shards.ID, doc string, realtime bool) (index.Document, error) {
	var answer getAnswer
	err := Repeatable(ctx, get.On(ctx, m, node, &getRequest{id, doc, realtime}, &answer))
	if err == nil && !answer.Found {
		err = index.ErrNotFound
	}
	return answer.Document, err
}

// Repeatable turns the error of a broken call that does no harm twice into one of [shards.Elsewhere].
func Repeatable(ctx context.Context, err error) error {
	if errors.Is(err, peer.ErrBroken) && ctx.Err() == nil {
		return shards.Elsewhere("%v", err)
	}
	return err
}

func (m *Member) getHere(ctx context.Context, r *getRequest, answer *getAnswer) (err error) {
	ctx, release, err := m.quorum.require(ctx)
	if err != nil {
		return shards.Elsewhere("%v", err)
	}
	defer release()
	if err := m.checkServes(m.State(), r.Shard); err != nil {
		return err
	}
	answer.Document, err = m.Host.Get(ctx, r.Shard, r.ID, r.Realtime)
	if answer.Found = err == nil; errors.Is(err, index.ErrNotFound) {
		return nil
	}
	return err
}

// Describe returns the figures of the node's own copies of some shards, without a MergeError. One that is not open has a Failure.
func (m *Member) Describe(ctx context.Context, ids []shards.ID) (all []shards.Stats) {
	start := time.Now()
	for _, id := range ids {
		stats, err := m.Host.Stats(ctx, id)
		for stats.Failure != "" && m.mayOpen(ctx, id, start) {
			stats, err = m.Host.Stats(ctx, id)
		}
		if stats.MergeError = nil; err != nil {
			stats.Failure = err.Error()
		}
		all = append(all, stats)
	}
	return all
}

// ViewOf implements [shards.Service].
func (m *Member) ViewOf(ctx context.Context, uuid string, numbers []int) (shards.View, error) {
	state := m.State()
	if err := m.catchUp(ctx, state.Version); err != nil {
		return nil, err
	}
	for number := range state.Placements[uuid] {
		if numbers == nil || slices.Contains(numbers, number) {
			if err := m.checkServes(state, shards.ID{Index: uuid, Shard: number}); err != nil {
				return nil, err
			}
		}
	}
	return m.Host.ViewOf(ctx, uuid, numbers)
}

// Gauge implements [shards.Service].
func (m *Member) Gauge(ctx context.Context, field string, last *shards.Gauge) (*shards.Gauge, error) {
	state := m.State()
	if err := m.catchUp(ctx, state.Version); err != nil {
		return nil, err
	}
	return m.Host.GaugeAmong(field, last, state.Version, func(id shards.ID) bool {
		p := state.Placement(id.Index, id.Shard)
		return p != nil && state.Serves(p, p.On(m.ID()))
	}), nil
}

// checkServes leaves the error of a deleted index to the host.
func (m *Member) checkServes(state *meta.State, id shards.ID) error {
	if p := state.Placement(id.Index, id.Shard); p != nil && !state.Serves(p, p.On(m.ID())) {
		return shards.Elsewhere("the node has no copy of [%s][%d] with all of its writes", m.nameOf(id.Index), id.Shard)
	}
	return nil
}
