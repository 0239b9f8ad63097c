package member

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
)

// changeTimeout bounds a change of the state, and the wait for the new primaries of one. followTimeout bounds that for another node to follow it.
const changeTimeout, followTimeout = 30 * time.Second, 10 * time.Second

var _ meta.Store = (*Member)(nil)

// State implements [meta.Store].
func (m *Member) State() *meta.State { return m.store.State() }

// Watch is [Member.State], with a channel that is closed once there is a later one.
func (m *Member) Watch() (*meta.State, <-chan struct{}) { return m.store.Watch() }

// OnRemoval implements [meta.Store].
func (m *Member) OnRemoval(notify func()) { m.Host.Meta().OnRemoval(notify) }

// Update implements [meta.Store]. It returns once every node that answers has followed the change,
// and the empty indices that it adds have their primaries, if any node may take those.
func (m *Member) Update(ctx context.Context, change func(*meta.State) error) (*meta.State, error) {
	var added []string
	state, err := m.withQuorum(ctx, func(old, next *meta.State) error {
		if err := change(next); err != nil {
			return err
		}
		next.CountRules(old)
		allocation.NoteAddedReplicas(old, next, time.Now())
		added = added[:0]
		for _, x := range next.Indices {
			if next.Placements[x.UUID] == nil {
				added = append(added, x.UUID)
			}
		}
		allocation.Step(next, time.Now())
		return nil
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	m.announce(ctx, state)
	if len(added) > 0 {
		started, _ := m.Await(ctx, func(s *meta.State) bool { // they go on starting if it gives up
			return !slices.ContainsFunc(added, func(uuid string) bool {
				return slices.ContainsFunc(s.Placements[uuid], func(p meta.Placement) bool { return p.Origin != nil && p.Primary != "" })
			})
		})
		m.announce(ctx, started)
	}
	return state, nil
}

// withQuorum makes a change for a client, which is refused quickly in a minority.
func (m *Member) withQuorum(ctx context.Context, change func(old, next *meta.State) error) (*meta.State, error) {
	ctx, release, err := m.quorum.require(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, changeTimeout, failure.New(http.StatusServiceUnavailable,
		"process_cluster_event_timeout_exception", "the cluster has not agreed on the change within %v; it may still do so", changeTimeout))
	defer cancel()
	return m.store.Update(ctx, change)
}

// change makes a change of the nodes or the placements, with the steps of allocation that follow. It waits for no node.
func (m *Member) change(ctx context.Context, change func(*meta.State) error) (*meta.State, error) {
	before := m.State()
	state, err := m.store.Update(ctx, func(_, next *meta.State) error {
		err := change(next)
		if err == nil {
			allocation.Step(next, time.Now())
		}
		return err
	})
	if err == nil && state != before {
		go m.spread(m.ctx, state)
	}
	return state, err
}

// spread has the other nodes read a state.
func (m *Member) spread(ctx context.Context, state *meta.State) {
	m.tell(ctx, state, func(ctx context.Context, to peer.Address) error {
		return readState.Call(ctx, m.network, to, &state.Version, &peer.None{})
	})
}

// grow is [shards.Options.Grow].
func (m *Member) grow(ctx context.Context, was *meta.Index, grown *mapping.Mapping) (*meta.Index, error) {
	state, err := m.withQuorum(ctx, func(_, s *meta.State) error {
		switch x := s.Indices[was.Name]; {
		case x == nil || x.UUID != was.UUID:
			return failure.IndexNotFound(was.Name)
		case x.Version == was.Version:
			s.Grow(x, grown)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.spread(ctx, state) // so that the client's next request finds the field on any node
	return state.Indices[was.Name], nil
}

// Await returns the first state of which something holds, or else the last with the context's error.
func (m *Member) Await(ctx context.Context, holds func(*meta.State) bool) (*meta.State, error) {
	for {
		state, outdated := m.store.Watch()
		if holds(state) {
			return state, nil
		}
		select {
		case <-outdated:
		case <-ctx.Done():
			return state, context.Cause(ctx)
		case <-m.ctx.Done():
			return state, errNoQuorum
		}
	}
}

var (
	readState   peer.Method[int64, peer.None] = "state/read"
	followState peer.Method[int64, peer.None] = "state/follow"
)

func (m *Member) serveState() {
	readState.Serve(m.network, func(ctx context.Context, version *int64, _ *peer.None) error { return m.read(ctx, *version) })
	followState.Serve(m.network, func(ctx context.Context, version *int64, _ *peer.None) error { return m.catchUp(ctx, *version) })
}

// announce waits until the nodes have followed a state.
func (m *Member) announce(ctx context.Context, state *meta.State) {
	m.tell(ctx, state, func(ctx context.Context, to peer.Address) error {
		return followState.Call(ctx, m.network, to, &state.Version, &peer.None{})
	})
	_ = m.catchUp(ctx, state.Version) // if the host cannot follow, it says so itself
}

// tell calls the other nodes that are up. One that it does not reach polls.
func (m *Member) tell(ctx context.Context, state *meta.State, call func(context.Context, peer.Address) error) {
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	others := slices.DeleteFunc(state.UpMembers(), func(other *meta.Member) bool { return other.ID == m.ID() })
	_ = parallel.SideBySide(len(others), func(i int) error { return call(ctx, addressOf(others[i])) })
}

func addressOf(node *meta.Member) peer.Address {
	return peer.Address{Node: node.ID, HostPort: node.PeerAddress, Entered: node.Entered}
}
