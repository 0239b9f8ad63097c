package member

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

// slots has one for each shard of which the node has, or may have, a copy or data.
type slots struct {
	mu  sync.Mutex
	all map[shards.ID]*slot
}

// slot is the node's place for a copy of one shard. One goroutine at a time brings it into line with the state.
type slot struct {
	shards.ID
	made  replication.ID // a new primary that has its data, and has not been opened
	pause time.Duration  // after a failure

	// The slots' mu guards these.
	id           replication.ID // of the copy that is open
	copy         *replication.Copy
	failure      error
	working, due bool
	making       replication.ID
	stopMaking   func()
}

// placeCopies tells the open copies of their groups, and has other slots act.
func (m *Member) placeCopies(was, state *meta.State) {
	m.slots.mu.Lock()
	defer m.slots.mu.Unlock()
	if m.slots.all == nil {
		m.slots.all = map[shards.ID]*slot{}
	}
	for uuid, all := range state.Placements {
		for number := range all {
			id := shards.ID{Index: uuid, Shard: number}
			if m.slots.all[id] == nil && (all[number].On(m.ID()) != "" || was.Version == 0) {
				m.slots.all[id] = &slot{ID: id}
			}
		}
	}
	for _, s := range m.slots.all {
		p, wanted := m.wanted(state, s.ID)
		if s.stopMaking != nil && s.making != wanted {
			s.stopMaking()
		}
		if s.copy != nil && p != nil {
			s.copy.Observe(p.Group)
		}
		if s.copy == nil || s.id != wanted || p.Failures[m.ID()].Copy == wanted {
			m.stir(s)
		}
	}
}

// wanted returns a shard's placement, and the copy that is to be open here, or "".
func (m *Member) wanted(state *meta.State, id shards.ID) (*meta.Placement, replication.ID) {
	p, x := state.Placement(id.Index, id.Shard), m.Host.Described(id.Index)
	if p == nil || (x == nil || x.Closed) && p.Origin == nil { // the host lacks an index that is being restored
		return p, ""
	}
	return p, p.On(m.ID())
}

// stir has a slot look at the state again. It needs the slots' mu.
func (m *Member) stir(s *slot) {
	if s.due = true; s.working || m.ctx.Err() != nil {
		return
	}
	s.working = true
	m.work.Go(func() {
		for again, spare := true, false; m.next(s, again, spare); {
			again, spare = m.align(s)
		}
	})
}

// next reports whether a slot has more to do. One that has neither a copy nor data goes.
func (m *Member) next(s *slot, again, spare bool) bool {
	m.slots.mu.Lock()
	defer m.slots.mu.Unlock()
	if s.working, s.due = (again || s.due) && m.ctx.Err() == nil, false; !s.working && spare {
		delete(m.slots.all, s.ID)
	}
	return s.working
}

// align takes one step.
func (m *Member) align(s *slot) (again, spare bool) {
	state := m.followed.Load().State
	p, wanted := m.wanted(state, s.ID)
	m.slots.mu.Lock()
	open, failure := s.id, s.failure
	if open != wanted || failure != nil {
		s.id, s.copy, s.failure = "", nil, nil
	}
	m.slots.mu.Unlock()
	switch {
	case open != "" && (open != wanted || failure != nil):
		_ = m.Host.CloseCopy(s.ID, failure == nil) // its translog has all that it has acknowledged
		if failure != nil {
			m.fail(s, open, failure)
		}
		return true, false
	case p == nil:
		return false, true
	case wanted == "":
		// Data that is out of date spares a new copy the files, and is better than none.
		x := m.Host.Described(s.Index)
		unneeded := p.On(m.ID()) == "" && x != nil && allocation.Complete(state, x, p)
		return false, unneeded && m.Host.RemoveCopy(s.ID) == nil
	case open != "":
		return p.Failures[m.ID()].Copy == open && !m.record(s.ID, open, func(p *meta.Placement) { m.noteFailure(p, "", "") }), false
	case p.Origin != nil && s.made == wanted:
		return !m.record(s.ID, wanted, func(p *meta.Placement) { p.Origin = nil }), false
	case p.Origin != nil:
		failure = m.make(s, wanted, p.Origin)
	default:
		failure = m.open(s, wanted, p)
	}
	if failure != nil && m.ctx.Err() == nil {
		m.fail(s, wanted, failure)
	}
	return true, false
}

func (m *Member) make(s *slot, id replication.ID, origin *meta.Origin) error {
	ctx, cancel := context.WithCancel(m.ctx)
	defer cancel()
	m.slots.mu.Lock()
	s.making, s.stopMaking = id, cancel
	m.slots.mu.Unlock()
	if _, wanted := m.wanted(m.followed.Load().State, s.ID); wanted != id { // since before it could be stopped
		return nil
	}
	err := m.Host.MakeCopy(s.ID, func(dir index.Dir) error {
		if origin.Restore != nil {
			return m.Restore(ctx, s.ID, dir)
		}
		return index.Init(dir)
	})
	if err == nil {
		s.made = id
	}
	return err
}

func (m *Member) open(s *slot, id replication.ID, p *meta.Placement) error {
	if err := m.Host.EnterHistory(s.ID, p.History, p.IsInSync(id)); err != nil { // any other copy in sync has entered it before
		return err
	}
	link := groupLink{m, s.ID}
	opts := replication.Options{ID: id, Transport: link, Arbiter: link, Upstream: link, Fresh: s.made == id}
	opts.Shard.Failed = func(err error) {
		m.slots.mu.Lock()
		defer m.slots.mu.Unlock()
		if s.id == id {
			s.failure = err
			m.stir(s)
		}
	}
	m.slots.mu.Lock()
	s.id, s.made = id, ""
	m.slots.mu.Unlock()
	c, err := m.Host.OpenCopy(s.ID, opts)
	if err != nil && !p.IsInSync(id) && m.ctx.Err() == nil && m.Host.RemoveCopy(s.ID) == nil {
		m.log.Warn("a copy that cannot be opened is made anew", "index_uuid", s.Index, "shard", s.Shard, "cause", err)
		c, err = m.Host.OpenCopy(s.ID, opts)
	}
	if err == nil && c.Shard() == nil && p.IsInSync(id) {
		err = errors.Join(errors.New("its folder is missing"), m.Host.CloseCopy(s.ID, false))
	}
	m.slots.mu.Lock()
	defer m.slots.mu.Unlock()
	if err != nil {
		s.id, s.failure = "", nil
		return err
	}
	s.copy, s.pause = c, s.pause/2
	if latest := m.followed.Load().Placement(s.Index, s.Shard); latest != nil {
		c.Observe(latest.Group)
	}
	return nil
}

// fail makes a failure known, and waits before the next try, unless the copy is given up first.
func (m *Member) fail(s *slot, id replication.ID, cause error) {
	if _, wanted := m.wanted(m.followed.Load().State, s.ID); wanted != id {
		return
	}
	m.log.Error("a copy has failed", "index_uuid", s.Index, "shard", s.Shard, "error", cause)
	m.record(s.ID, id, func(p *meta.Placement) { m.noteFailure(p, id, cause.Error()) })
	s.pause = min(max(2*s.pause, 250*time.Millisecond), 10*time.Second)
	ctx, cancel := context.WithTimeout(m.ctx, s.pause)
	defer cancel()
	for f := m.followed.Load(); ctx.Err() == nil; f = m.followed.Load() { // also while the host is stuck, as on a full disk
		if _, wanted := m.wanted(f.State, s.ID); wanted != id {
			return
		}
		select {
		case <-f.outdated:
		case <-ctx.Done():
		}
	}
}

// noteFailure records that a copy has failed here, or with no id that it works again.
func (m *Member) noteFailure(p *meta.Placement, id replication.ID, reason string) {
	failures := map[string]meta.Failure{}
	if maps.Copy(failures, p.Failures); id == "" {
		delete(failures, m.ID())
	} else {
		failures[m.ID()] = meta.Failure{Copy: id, Reason: reason, At: time.Now(), Count: failures[m.ID()].Count + 1}
	}
	p.Failures = failures
}

// record changes a placement that still has a copy, and reports whether it could ask.
func (m *Member) record(id shards.ID, own replication.ID, change func(*meta.Placement)) bool {
	done := m.try("record the state of a copy", func(s *meta.State) error {
		if p := s.Placement(id.Index, id.Shard); p != nil && p.On(m.ID()) == own {
			next := *p
			change(&next)
			s.Place(id.Index, id.Shard, next)
		}
		return nil
	})
	if !done {
		parallel.Sleep(m.ctx, pollEvery)
	}
	return done
}
