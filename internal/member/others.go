package member

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
)

const (
	// settling is how long a node has to be with the majority before it finds others gone, which may be just as late.
	settling = 2 * time.Second
	// A node that misses most others may itself be the one that is cut off from them, though not from etcd. So it leaves them
	// the time of doubt to find it gone first, and then stays out for that of exile, unless it is heard again.
	doubt, exile = 5 * time.Second, 30 * time.Second
	// forgetAfter is how long the state keeps a node that has left and holds no copy.
	forgetAfter = time.Hour
)

// watchOthers stores which nodes are gone.
func (m *Member) watchOthers() {
	var watched map[string]*meta.Member
	doubting := time.Now()
	for seen := new(meta.State); m.ctx.Err() == nil; parallel.Sleep(m.ctx, 50*time.Millisecond) {
		if state := m.State(); state != seen {
			var addresses []peer.Address
			for id, other := range state.Members {
				if id != m.ID() {
					addresses = append(addresses, addressOf(other))
				}
			}
			m.network.Watch(addresses)
			seen, watched = state, state.Members
		}
		if !isMost(seen, m.gone(seen, watched)) || m.network.IsDeaf() {
			doubting = time.Now()
		}
		surelyGone := func(s *meta.State) []string {
			if ids := m.gone(s, watched); !isMost(s, ids) || time.Since(doubting) > doubt {
				return ids
			}
			return nil
		}
		if ids := surelyGone(seen); len(ids) > 0 && m.quorum.heldFor(settling) {
			m.session.Miss(m.ctx, ids)
			m.try("record that a node is gone", func(s *meta.State) error {
				for _, id := range surelyGone(s) {
					m.log.Warn("a node is gone", "node", s.Members[id].Name)
					markLeft(s, id)
				}
				return nil
			})
		}
	}
}

func isMost(s *meta.State, ids []string) bool { return len(ids) > 1 && 2*len(ids) > len(s.UpMembers()) }

// gone returns the nodes that are up in a state, as they were when they were watched, and that nobody hears.
func (m *Member) gone(s *meta.State, watched map[string]*meta.Member) (ids []string) {
	for _, to := range m.network.Gone() {
		if now, was := s.Members[to.Node], watched[to.Node]; now.Up() && was.Up() && now.Started.Equal(was.Started) && s.Members[m.ID()].Up() {
			ids = append(ids, to.Node)
		}
	}
	return ids
}

// try makes a change that is made again if it is still due.
func (m *Member) try(what string, change func(*meta.State) error) bool {
	ctx, cancel := context.WithTimeout(m.ctx, quorumLapse)
	defer cancel()
	_, err := m.change(ctx, change)
	if err != nil && m.quorum.held() {
		m.log.Warn("the node cannot "+what, "error", err)
	}
	return err == nil
}

// tend keeps the node's own entry true, and does what only time makes due.
func (m *Member) tend() {
	const step = 250 * time.Millisecond
	for tick := 1; m.ctx.Err() == nil; tick++ {
		parallel.Sleep(m.ctx, step)
		state := m.State()
		self, up := state.Members[m.ID()], state.UpMembers()
		switch {
		case !m.fit() || m.leaving.Load():
		case self != nil && !self.Started.Equal(m.opts.Self.Started):
			m.cancel(fmt.Errorf("the node at %s has this one's id: a data folder must not be copied", self.PeerAddress))
		case self == nil, self.Up() && self.Full != m.Host.Full(),
			!self.Up() && (m.network.IsHeard() || len(m.network.Gone()) >= len(state.Members)-1 && time.Since(self.Left) > exile):
			m.try("enter itself", func(s *meta.State) error {
				if m.leaving.Load() {
					return nil
				}
				return m.register(s)
			})
		case len(up) > 0 && up[0] == self && tick%4 == 0:
			if trial := state.Clone(); forget(trial) || allocation.Step(trial, time.Now()) {
				m.try("allocate copies", func(s *meta.State) error { forget(s); return nil })
			}
		}
		if tick%4 == 0 {
			m.session.Tend(m.ctx, state)
		}
	}
}

// forget removes the nodes that have long been gone, and reports whether there were any.
func forget(s *meta.State) bool {
	before := len(s.Members)
	maps.DeleteFunc(s.Members, func(id string, m *meta.Member) bool {
		if m.Up() || time.Since(m.Left) < forgetAfter {
			return false
		}
		for _, all := range s.Placements {
			if slices.ContainsFunc(all, func(p meta.Placement) bool { return p.On(id) != "" }) {
				return false
			}
		}
		return true
	})
	return len(s.Members) < before
}
