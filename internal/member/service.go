package member

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

var _ shards.Service = (*Member)(nil)

var (
	get      Call[getRequest, getAnswer]    = "shard/get"
	maintain Call[upkeep, peer.None]        = "shard/maintain"
	describe Call[[]shards.ID, []CopyStats] = "shard/describe"
)

func (m *Member) serveShards() {
	replicate.Serve(m.network, m.receive)
	write.Serve(m, m.writeHere)
	get.Serve(m, m.getHere)
	maintain.Serve(m, m.maintainHere)
	describe.Serve(m, m.describeHere)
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

// Get implements [shards.Service].
func (m *Member) Get(ctx context.Context, id shards.ID, doc string, realtime bool) (index.Document, error) {
	var answer getAnswer
	err := m.OnPrimary(ctx, id, func(ctx context.Context, node string) error {
		return Repeatable(ctx, get.On(ctx, m, node, &getRequest{id, doc, realtime}, &answer))
	})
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
	answer.Document, err = m.Host.Get(ctx, r.Shard, r.ID, r.Realtime)
	if answer.Found = err == nil; errors.Is(err, index.ErrNotFound) {
		return nil
	}
	return err
}

// CopyStats describes one node's copy of a shard.
type CopyStats struct {
	// Stats has no MergeError, whose text is MergeFailure.
	Stats        shards.Stats
	MergeFailure string
	// Replicas describes those of a primary.
	Replicas []replication.Progress
}

// Describe returns the figures of a node's copies of some shards. One that is not open has a Failure.
func (m *Member) Describe(ctx context.Context, node string, ids []shards.ID) (all []CopyStats, err error) {
	err = describe.On(ctx, m, node, &ids, &all)
	return all, err
}

func (m *Member) describeHere(ctx context.Context, ids *[]shards.ID, all *[]CopyStats) error {
	start := time.Now()
	for _, id := range *ids {
		stats, err := m.Host.Stats(ctx, id)
		for stats.Failure != "" && m.mayOpen(ctx, id, start) {
			stats, err = m.Host.Stats(ctx, id)
		}
		one := CopyStats{Stats: stats, Replicas: m.Host.Progress(id)}
		if err != nil {
			one.Stats.Failure = err.Error()
		} else if stats.MergeError != nil {
			one.Stats.MergeError, one.MergeFailure = nil, stats.MergeError.Error()
		}
		*all = append(*all, one)
	}
	return nil
}

// Stats implements [shards.Service], with the figures of the primary.
func (m *Member) Stats(ctx context.Context, id shards.ID) (shards.Stats, error) {
	state := m.State()
	p := state.Placement(id.Index, id.Shard)
	if p == nil {
		return shards.Stats{}, m.Host.Missing(id.Index)
	}
	var all []CopyStats
	err := errNoPrimary
	if state.Serves(p, p.Primary) {
		all, err = m.Describe(ctx, meta.NodeOf(p.Primary), []shards.ID{id})
	}
	if err != nil {
		return shards.Stats{Failure: err.Error()}, context.Cause(ctx)
	}
	return all[0].Stats, nil
}

// ViewOf implements [shards.Service].
func (m *Member) ViewOf(ctx context.Context, uuid string, numbers []int) (shards.View, error) {
	state := m.State()
	if err := m.catchUp(ctx, state.Version); err != nil {
		return nil, err
	}
	for number := range state.Placements[uuid] {
		p := state.Placement(uuid, number)
		if !state.Serves(p, p.On(m.ID())) && (numbers == nil || slices.Contains(numbers, number)) {
			return nil, shards.Elsewhere("the node has no copy of [%s][%d] with all of its writes", m.nameOf(uuid), number)
		}
	}
	return m.Host.ViewOf(ctx, uuid, numbers)
}
