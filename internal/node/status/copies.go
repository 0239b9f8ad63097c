package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

// The states of a copy in a routing table.
const (
	Unassigned   = "UNASSIGNED"
	Initializing = "INITIALIZING"
	Started      = "STARTED"
	Relocating   = "RELOCATING"
)

// Copy is a shard's primary, or one of its replicas.
type Copy struct {
	*Shard
	Primary bool
	State   string
	// Node is nil if it is unassigned. ID is empty then too, and on a lone node.
	Node *meta.Member
	ID   replication.ID
	// Target is the copy that takes the place of one that moves, and is that one's Source.
	Target, Source *Copy
	// Loss describes one that is not active.
	Loss Loss

	// Measured says that it has figures: it is open, and its node has been asked and has answered.
	Measured bool
	*shards.Stats
	// Err says why an active copy of an open index has none, although its node was asked.
	Err error
}

// Loss says why a shard has come to lack a copy.
type Loss struct {
	// Reason is the server's name for it, such as "NODE_LEFT".
	Reason, Details string
	// Since is zero if it is not known.
	Since    time.Time
	Failures int
	// Delayed says that the copy waits for its node to return.
	Delayed bool
}

// unmeasured is shared, and stays empty.
var unmeasured = new(shards.Stats)

// Active reports whether the copy has every acknowledged write, and serves.
func (c *Copy) Active() bool { return c.State == Started || c.State == Relocating }

// Serves reports whether the primary is active.
func (s *Shard) Serves() bool { return s.Copies[0].Active() }

// IsNew reports whether the shard has yet to get its first data.
func (s *Shard) IsNew() bool { return s.Placement != nil && s.Placement.Origin != nil }

// RecoversFrom names, as the server does, what a copy that is not active is to be made of.
func (c *Copy) RecoversFrom() string {
	switch {
	case !c.Primary || c.Source != nil:
		return "PEER"
	case !c.IsNew():
		return "EXISTING_STORE"
	case c.Placement.Origin.Restore != nil:
		return "SNAPSHOT"
	}
	return "EMPTY_STORE"
}

// lack adds unassigned copies until there is a primary with so many replicas.
func (s *Shard) lack(replicas int, why Loss) {
	for len(s.Copies) <= replicas {
		s.Copies = append(s.Copies, &Copy{Shard: s, Primary: len(s.Copies) == 0, State: Unassigned, Loss: why, Stats: unmeasured})
	}
}

func (x *Index) inCluster(state *meta.State) {
	var unsuited map[string]*allocation.Refusal
	for number := range state.Placements[x.UUID] {
		s := &Shard{Index: x.Index, Number: number, Placement: state.Placement(x.UUID, number)}
		away := s.assign(state)
		if surplus := len(s.Placement.Copies) - 1 - x.Replicas; surplus > 0 {
			if unsuited == nil {
				unsuited = allocation.Unsuited(state, x.Index)
			}
			s.pair(surplus, unsuited)
		}
		for _, id := range away {
			s.lack(min(len(s.Copies), x.Replicas), s.lossOf(state, id))
		}
		s.lack(x.Replicas, s.lossOf(state, ""))
		x.Shards = append(x.Shards, s)
	}
}

// assign adds the primary and the replicas that are at work, and returns the other replicas.
func (s *Shard) assign(state *meta.State) (away []replication.ID) {
	p := s.Placement
	add := func(id replication.ID) {
		c := &Copy{Shard: s, Primary: id == p.Primary, State: Started, Node: state.Members[meta.NodeOf(id)], ID: id, Stats: unmeasured}
		if !state.Serves(p, id) {
			c.State, c.Loss = Initializing, s.lossOf(state, "")
		}
		s.Copies = append(s.Copies, c)
	}
	if state.Works(p, p.Primary) {
		add(p.Primary)
	} else {
		s.lack(0, s.lossOf(state, p.Primary))
	}
	for _, id := range p.Copies {
		switch {
		case id == p.Primary:
		case state.Serves(p, id), state.Works(p, id) && s.Serves() && !s.Index.Closed:
			add(id)
		default:
			away = append(away, id)
		}
	}
	return away
}

// pair makes the newest copies the targets of those that have to go.
func (s *Shard) pair(surplus int, unsuited map[string]*allocation.Refusal) {
	goes := func(c *Copy) bool {
		return c.State == Started && (c.ID == s.Placement.Leaving || unsuited[c.Node.ID] != nil)
	}
	newest := s.Placement.Copies[len(s.Placement.Copies)-surplus:]
	for i := 0; i < len(s.Copies)-1; i++ {
		source, target := s.Copies[i], s.Copies[len(s.Copies)-1]
		if goes(source) && !goes(target) && slices.Contains(newest, target.ID) {
			source.State, source.Target = Relocating, target
			target.State, target.Source, target.Primary = Initializing, source, source.Primary
			s.Copies = s.Copies[:len(s.Copies)-1]
		}
	}
}

// lossOf says why a copy does not serve, or with "" why the shard has too few.
func (s *Shard) lossOf(state *meta.State, id replication.ID) Loss {
	p, node := s.Placement, meta.NodeOf(id)
	switch m, failed := state.Members[node], p.Failures[node]; {
	case id == "":
	case m == nil:
		return Loss{Reason: "NODE_LEFT", Details: "node_left [" + node + "]"}
	case !m.Up():
		return Loss{Reason: "NODE_LEFT", Details: "node_left [" + node + "]", Since: m.Left, Delayed: id != p.Primary && state.Serves(p, p.Primary)}
	case failed.Copy == id:
		return Loss{Reason: "ALLOCATION_FAILED", Details: failed.Reason, Since: failed.At, Failures: failed.Count}
	case state.Serves(p, p.Primary):
		return Loss{Reason: "INDEX_CLOSED"}
	}
	if !s.IsNew() && !state.Serves(p, p.Primary) {
		return Loss{Reason: "PRIMARY_FAILED"}
	}
	why, latest := Loss{Reason: cmp.Or(p.Loss, "INDEX_CREATED"), Since: p.Since}, time.Time{}
	for _, failed := range p.Failures {
		if why.Failures += failed.Count; failed.At.After(latest) {
			latest, why.Details = failed.At, failed.Reason
		}
	}
	return why
}
