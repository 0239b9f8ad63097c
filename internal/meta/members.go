package meta

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/replication"
)

// Member is a node of a cluster.
type Member struct {
	ID, Name string
	// Address is where clients reach it, and PeerAddress where other nodes do.
	Address, PeerAddress string
	OwnVersion           string
	Attributes           map[string]string
	// Started tells one run of its process from another.
	Started time.Time
	// Entered is the version of the state after which it last came to be up.
	Entered int64
	// Left is when it was found to be gone, and zero while it is up.
	Left time.Time `json:",omitzero"`
	// Full says that its disk is past the watermark for new copies.
	Full bool `json:",omitempty"`
}

// OwnAttributes are those that every node has.
var OwnAttributes = []string{"_id", "_name", "_host", "_ip", "_host_ip", "_publish_ip"}

// Up reports whether a node, which may be nil, is taken to be at work.
func (m *Member) Up() bool { return m != nil && m.Left.IsZero() }

// UpMembers returns the nodes that are up, in order of name.
func (s *State) UpMembers() []*Member {
	up := slices.DeleteFunc(slices.Collect(maps.Values(s.Members)), func(m *Member) bool { return !m.Up() })
	slices.SortFunc(up, func(a, b *Member) int { return strings.Compare(a.Name+"\x00"+a.ID, b.Name+"\x00"+b.ID) })
	return up
}

// Placement says where the copies of a shard are. Its group has no primary until a node is found for the first.
type Placement struct {
	replication.Group
	// Origin says what the primary is to be made of. It is nil once that has its data.
	Origin *Origin `json:"origin,omitempty"`
	// History is set anew whenever the shard starts again from a copy that may lack acknowledged writes.
	History string `json:"history,omitempty"`
	// Leaving is a copy that goes once another has taken its place.
	Leaving replication.ID `json:"leaving,omitempty"`
	// Failures has, by node, the last copy that failed there.
	Failures map[string]Failure `json:"failures,omitempty"`
	// Loss is why the shard last came to lack a copy, such as "NODE_LEFT", and Since is when.
	Loss  string    `json:"loss,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

// Origin is what a new shard is made of.
type Origin struct {
	// Restore, unless nil, describes the snapshot that fills it. The rest is in the [Job] that makes the index.
	Restore json.RawMessage `json:"restore,omitempty"`
}

// Failure describes a copy that could not be opened, or has failed to write.
type Failure struct {
	Copy   replication.ID `json:"copy"`
	Reason string         `json:"reason"`
	At     time.Time      `json:"at"`
	// Count counts the failures on its node since a copy was last sound there.
	Count int `json:"count"`
}

// NewCopy returns a new id for a copy on a node.
func NewCopy(node string) replication.ID { return replication.ID(node + "/" + NewUUID()[:8]) }

// NodeOf returns the node that holds a copy.
func NodeOf(id replication.ID) string {
	node, _, _ := strings.Cut(string(id), "/")
	return node
}

// On returns the copy on a node, or "".
func (p *Placement) On(node string) replication.ID {
	for _, id := range p.Copies {
		if NodeOf(id) == node {
			return id
		}
	}
	return ""
}

// Works reports whether a copy's node is up, and the copy has not failed.
func (s *State) Works(p *Placement, id replication.ID) bool {
	return s.Members[NodeOf(id)].Up() && p.Failures[NodeOf(id)].Copy != id
}

// Serves reports whether a copy works, and has every acknowledged write.
func (s *State) Serves(p *Placement, id replication.ID) bool {
	return p.Origin == nil && p.IsInSync(id) && s.Works(p, id)
}

// Serving returns the copies that serve.
func (s *State) Serving(p *Placement) []replication.ID {
	return slices.DeleteFunc(slices.Clone(p.InSync), func(id replication.ID) bool { return !s.Serves(p, id) })
}

// Placement returns that of a shard, which is read-only, or else nil.
func (s *State) Placement(uuid string, shard int) *Placement {
	if all := s.Placements[uuid]; shard >= 0 && shard < len(all) {
		return &all[shard]
	}
	return nil
}

// Place gives a shard another placement.
func (s *State) Place(uuid string, shard int, p Placement) {
	s.Placements[uuid] = slices.Clone(s.Placements[uuid])
	s.Placements[uuid][shard] = p
}
