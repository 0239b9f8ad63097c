package allocation

import (
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

// The kinds of [Command], by the server's names.
const (
	Move            = "move"
	Cancel          = "cancel"
	AllocateReplica = "allocate_replica"
	// These two start a new history, from the data that a node has or from none.
	AllocateStale = "allocate_stale_primary"
	AllocateEmpty = "allocate_empty_primary"
)

// Command is an operator's order about one copy.
type Command struct {
	Kind  string
	Index *meta.Index
	Shard int
	// Node has the copy or is to get it, and To is where it moves.
	Node, To *meta.Member
	// AllowPrimary lets a primary be cancelled.
	AllowPrimary bool
}

// Apply carries out a command for a shard that the state has, or says why not. A [Step] must follow.
// It goes ahead where allocation is disabled or throttled, but obeys the other rules.
func (c Command) Apply(s *meta.State, now time.Time) (refusal *Refusal) {
	l, one := around(s, c.Index, c.Shard, now)
	switch c.Kind {
	case Move:
		refusal = l.move(one, c)
	case Cancel:
		refusal = l.cancel(one, c)
	case AllocateReplica:
		refusal = l.addReplica(one, c)
	default:
		refusal = l.restart(one, c)
	}
	if refusal == nil {
		s.Place(c.Index.UUID, c.Shard, one.Placement)
	}
	return refusal
}

func (c Command) refuse(format string, args ...any) *Refusal {
	return refuse(c.Kind+"_allocation_command", format, args...)
}

// ordered says why a node may not take a replica, even by order.
func (l *layout) ordered(s *shard, c Command, m *meta.Member) *Refusal {
	switch {
	case !m.Up():
		return c.refuse("the node [%s] has left", m.Name)
	case s.Closed:
		return c.refuse("the index is closed")
	case !l.serves(s, s.Primary):
		return c.refuse("the primary of the shard is not active")
	}
	return l.obstacle(s, m, false)
}

func (l *layout) move(s *shard, c Command) *Refusal {
	id := s.On(c.Node.ID)
	switch {
	case !l.serves(s, id):
		return c.refuse("the node [%s] has no active copy of the shard", c.Node.Name)
	case s.moving():
		return c.refuse("a copy of the shard is moving already")
	}
	refusal := l.ordered(s, c, c.To)
	if refusal == nil {
		s.move(id, c.To)
	}
	return refusal
}

func (l *layout) cancel(s *shard, c Command) *Refusal {
	id := s.On(c.Node.ID)
	heirs := slices.DeleteFunc(l.Serving(&s.Placement), func(other replication.ID) bool { return other == id })
	switch {
	case id == "":
		return c.refuse("the node [%s] has no copy of the shard", c.Node.Name)
	case id == s.Primary && !c.AllowPrimary:
		return c.refuse("the copy on the node [%s] is the primary, and [allow_primary] is not true", c.Node.Name)
	case len(heirs) == 0:
		return c.refuse("no other copy of the shard is active, so this one may be needed")
	case id == s.Primary:
		s.Group, _ = s.FailOver(heirs[0])
	}
	s.Group, _ = s.Without(id)
	s.Loss, s.Since = "REROUTE_CANCELLED", l.now
	return nil
}

// addReplica takes the place of one whose node is away, if need be.
func (l *layout) addReplica(s *shard, c Command) *Refusal {
	if refusal := l.ordered(s, c, c.Node); refusal != nil {
		return refusal
	}
	if len(s.Copies) >= s.wanted {
		away := slices.IndexFunc(s.Copies, func(id replication.ID) bool { return !l.works(s, id) })
		if away < 0 {
			return c.refuse("all copies of the shard are assigned already; use the move command")
		}
		s.Group, _ = s.Without(s.Copies[away])
	}
	s.Group = s.With(meta.NewCopy(c.Node.ID))
	return nil
}

// restart gives up all copies for a new one in a later term. The new history keeps their data from being built on.
func (l *layout) restart(s *shard, c Command) *Refusal {
	switch {
	case !c.Node.Up():
		return c.refuse("the node [%s] has left", c.Node.Name)
	case l.works(s, s.Primary):
		return c.refuse("the primary of the shard is assigned already")
	case c.Kind == AllocateStale && s.Origin != nil:
		return c.refuse("the shard has never had data")
	}
	was := s.Group
	s.Placement = meta.Placement{Group: replication.NewGroup(meta.NewCopy(c.Node.ID)), History: meta.NewUUID(), Loss: "PRIMARY_FAILED", Since: l.now}
	s.Group.Version, s.Term = was.Version+1, was.Term+1
	if c.Kind == AllocateEmpty {
		s.Origin, s.Loss = new(meta.Origin), "FORCED_EMPTY_PRIMARY"
	}
	return nil
}

// RetryFailed ends the pauses and the bans that keep copies off the nodes on which others have failed.
// A copy that is kept although it has failed, as it may be the last, is tried again by its node.
func RetryFailed(s *meta.State) {
	for uuid, all := range s.Placements {
		for number, p := range all {
			kept := maps.Clone(p.Failures)
			maps.DeleteFunc(kept, func(node string, f meta.Failure) bool { return p.On(node) != f.Copy })
			if len(kept) < len(p.Failures) {
				p.Failures = kept
				s.Place(uuid, number, p)
			}
		}
	}
}
