package member

import (
	"context"
	"maps"
	"slices"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// A replica that would parse a write by other [meta.Index.Rules] than its primary has is made anew from files.
// This file spares the replicas in sync that. No node takes on new rules until the primaries have ended their
// writes under the old ones, and no primary writes under the new ones until all nodes have them.

var (
	drain       peer.Method[drainRequest, peer.None] = "index/drain"
	hostedIndex peer.Method[string, []byte]          = "index/hosted"
)

type drainRequest struct {
	Version int64
	Rules   map[string]int64 // by the index's UUID
}

func (m *Member) serveRules() {
	drain.Serve(m.network, m.drainHere)
	hostedIndex.Serve(m.network, func(_ context.Context, uuid *string, encoded *[]byte) (err error) {
		x := m.Host.Described(*uuid)
		if x == nil {
			return m.Host.Missing(*uuid)
		}
		*encoded, err = disk.EncodeIndex(x)
		return err
	})
}

// hasRulesOf reports whether a state has the rules of an index. One that lacks the index has its first.
func hasRulesOf(s *meta.State, x *meta.Index) bool {
	if other := s.Indices[x.Name]; other != nil && other.UUID == x.UUID {
		return other.Rules == x.Rules
	}
	return x.Rules == 0
}

// admit is [shards.Options.Admit].
func (m *Member) admit(x *meta.Index) error {
	if !hasRulesOf(m.State(), x) || !hasRulesOf(m.agreed.Load(), x) {
		return shards.Elsewhere("the mapping of the index [%s] is changing", x.Name)
	}
	return nil
}

// drainPrimaries comes before the host follows a state.
func (m *Member) drainPrimaries(state *meta.State) {
	request, nodes := drainRequest{state.Version, map[string]int64{}}, map[string]bool{}
	for _, x := range state.Indices {
		if own := m.Host.Described(x.UUID); own != nil && own.Rules < x.Rules {
			request.Rules[x.UUID] = x.Rules
			for _, p := range state.Placements[x.UUID] {
				if node := meta.NodeOf(p.Primary); p.On(m.ID()) != "" && state.Members[node].Up() {
					nodes[node] = true
				}
			}
		}
	}
	if len(nodes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(m.ctx, followTimeout)
	defer cancel()
	ids := slices.Collect(maps.Keys(nodes))
	_ = parallel.SideBySide(len(ids), func(i int) error {
		if ids[i] == m.ID() {
			return m.drainHere(ctx, &request, nil)
		}
		return drain.Call(ctx, m.network, addressOf(state.Members[ids[i]]), &request, &peer.None{})
	})
}

func (m *Member) drainHere(ctx context.Context, r *drainRequest, _ *peer.None) error {
	if err := m.read(ctx, r.Version); err != nil {
		return err
	}
	for uuid, rules := range r.Rules {
		m.Host.Drain(ctx, uuid, rules)
	}
	return nil
}

// agree comes after the host has followed a state, and admits writes under its rules once the others have too.
func (m *Member) agree(was, state *meta.State) {
	for _, x := range state.Indices {
		if hasRulesOf(was, x) {
			continue
		}
		m.work.Go(func() {
			m.announce(m.ctx, state)
			for old := m.agreed.Load(); old.Version < state.Version && !m.agreed.CompareAndSwap(old, state); {
				old = m.agreed.Load()
			}
		})
		return
	}
}

// advance gives the host the fields that a shard's index has gained, ahead of the rest of a state.
// If that has other rules too, the version in between comes from the primary.
func (m *Member) advance(ctx context.Context, state *meta.State, id shards.ID) {
	own, p := m.Host.Described(id.Index), state.Placement(id.Index, id.Shard)
	if own == nil || p == nil || m.Host.Advance(state.Indices[own.Name]) == nil {
		return
	}
	var encoded []byte
	if from := state.Members[meta.NodeOf(p.Primary)]; from != nil && hostedIndex.Call(ctx, m.network, addressOf(from), &id.Index, &encoded) == nil {
		if x, err := disk.DecodeIndex(encoded); err == nil {
			_ = m.Host.Advance(x) // as the caller finds out
		}
	}
}
