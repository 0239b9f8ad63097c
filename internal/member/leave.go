package member

import (
	"context"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// gate is passed by the writes that this node sends to one node, which may be itself.
// Only a write's sender knows that it has the answer, so a node that stops asks each to shut its gate.
type gate struct {
	sync.RWMutex           // shared by the writes under way
	shutFor      time.Time // the [meta.Member.Started] of a run that is stopping
}

var farewell peer.Method[meta.Member, peer.None] = "node/farewell"

func (m *Member) gateTo(node string) *gate {
	g, known := m.gates.Load(node)
	if !known {
		g, _ = m.gates.LoadOrStore(node, new(gate))
	}
	found, _ := g.(*gate)
	return found
}

// sendWrite calls a node, unless that is stopping.
func (m *Member) sendWrite(ctx context.Context, node string, request *writeRequest, answer *writeAnswer) error {
	g := m.gateTo(node)
	if g.TryRLock() {
		defer g.RUnlock()
		if to := m.State().Members[node]; to == nil || !to.Started.Equal(g.shutFor) {
			return write.On(ctx, m, node, request, answer)
		}
	}
	return shards.Elsewhere("the node %s is stopping", node)
}

// shutGate returns once no write to a node is under way, and none will follow.
func (m *Member) shutGate(ctx context.Context, node *meta.Member, _ *peer.None) error {
	shut := make(chan struct{})
	go func() {
		defer close(shut)
		g := m.gateTo(node.ID)
		g.Lock()
		defer g.Unlock()
		g.shutFor = node.Started
	}()
	select {
	case <-shut:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// leave ends the writes to the node's primaries, and has their replicas take over, so that no write is in doubt.
func (m *Member) leave() {
	m.endWrites()
	ctx, cancel := context.WithTimeout(m.ctx, quorumLapse)
	defer cancel()
	if m.leaving.Store(true); m.quorum.held() && len(m.State().UpMembers()) > 1 {
		if state, err := m.change(ctx, func(s *meta.State) error { markLeft(s, m.ID()); return nil }); err == nil {
			m.announce(ctx, state)
		}
	}
}

func (m *Member) endWrites() {
	ctx, cancel := context.WithTimeout(m.ctx, changeTimeout) // for which a write that brings a new field may wait
	defer cancel()
	nodes := m.State().UpMembers()
	_ = parallel.SideBySide(len(nodes), func(i int) error { // one that is out of reach sends nothing
		if nodes[i].ID == m.ID() {
			return m.shutGate(ctx, &m.opts.Self, nil)
		}
		return farewell.Call(ctx, m.network, addressOf(nodes[i]), &m.opts.Self, &peer.None{})
	})
	if ctx.Err() != nil && m.ctx.Err() == nil {
		m.log.Warn("the node stops with writes under way, which will be in doubt")
	}
}

func markLeft(s *meta.State, id string) {
	if was := s.Members[id]; was.Up() {
		left := *was
		left.Left = time.Now()
		s.Members[id] = &left
	}
}
