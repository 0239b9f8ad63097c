package member

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// followed is the latest state that the host has taken on.
type followed struct {
	*meta.State
	outdated chan struct{}
}

// follow gives the host each state.
func (m *Member) follow() {
	for first := true; m.ctx.Err() == nil; {
		state, outdated := m.store.Watch()
		m.drainPrimaries(state)
		if err := m.Host.Mirror(m.ctx, state); err != nil {
			if m.ctx.Err() == nil && !m.stuck.Swap(true) {
				m.log.Error("the node cannot follow the cluster's state", "error", err)
			}
			parallel.Sleep(m.ctx, time.Second)
			continue
		}
		m.stuck.Store(false)
		was := m.followed.Swap(&followed{state, make(chan struct{})})
		m.placeCopies(was.State, state)
		m.agree(was.State, state)
		if close(was.outdated); first {
			first = false
			close(m.joined)
			m.log.Info("the node has joined its cluster", "nodes", len(state.UpMembers()))
		}
		select {
		case <-outdated:
		case <-m.ctx.Done():
		}
	}
}

// read sees to it that the node has read a version of the state.
func (m *Member) read(ctx context.Context, version int64) error {
	if m.State().Version >= version {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, quorumLapse)
	defer cancel()
	if err := m.store.Reach(ctx, version); err != nil {
		return shards.Elsewhere("the node [%s] cannot read the cluster's state: %v", m.opts.Self.Name, err)
	}
	return nil
}

// catchUp waits until the host has followed a version of the state.
func (m *Member) catchUp(ctx context.Context, version int64) error {
	if m.followed.Load().Version >= version {
		return nil
	}
	if err := m.read(ctx, version); err != nil {
		return err
	}
	return m.awaitHost(ctx, func(s *meta.State) bool { return s.Version >= version })
}

func (m *Member) awaitHost(ctx context.Context, holds func(*meta.State) bool) error {
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	for f := m.followed.Load(); !holds(f.State); f = m.followed.Load() {
		if !m.stuck.Load() {
			select {
			case <-f.outdated:
				continue
			case <-ctx.Done():
			case <-m.ctx.Done():
			}
		}
		return shards.Elsewhere("the node [%s] has not followed the cluster's state", m.opts.Self.Name)
	}
	return nil
}
