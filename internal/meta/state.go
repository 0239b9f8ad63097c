// Package meta answers: which indices, aliases, templates and settings are there, and how do they change?
//
// A [State] is immutable. Its changes are pure functions, which a [Store] applies by compare-and-set.
// Errors are those of package failure.
package meta

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// State is all that a cluster knows apart from documents. Nothing in it changes once a store has it.
type State struct {
	// Version counts the changes.
	Version     int64
	ClusterUUID string
	Indices     map[string]*Index

	Templates          map[string]*Template
	IndexTemplates     map[string]*IndexTemplate
	ComponentTemplates map[string]*ComponentTemplate

	Scripts      map[string]Script
	Repositories map[string]Repository
	// Builds has, by an index's name, the build that the node last restored at its start. It outlasts the index.
	Builds map[string]Build `json:",omitempty"`
	// AutoFollow has the patterns by which new indices of other clusters are followed.
	AutoFollow map[string]*AutoFollow `json:",omitempty"`
	// Persistent and Transient are the cluster's settings, with flat keys. A value is a string or a []string.
	Persistent, Transient map[string]any
	Lifecycle             Lifecycle

	// Members has the nodes by id, and Placements the shards by their index's UUID. Both are empty outside a cluster.
	Members    map[string]*Member     `json:",omitempty"`
	Placements map[string][]Placement `json:",omitempty"`

	// Jobs has a cluster's work on snapshots, by id. A lone node keeps its own apart from the state.
	Jobs map[string]*Job `json:",omitempty"`

	frozen *frozen
	// readFile gives a change the files that new analysis settings name. See [State.Reading].
	readFile mapping.ReadFile
}

// Index is what a cluster knows of one index.
type Index struct {
	Name, UUID string
	// ProvidedName is the name before date math.
	ProvidedName string
	Created      time.Time
	Closed       bool
	// Config has the settings, the mapping and the aliases.
	Config *mapping.Config
	// Strategy and ShardsPerKey are the routing strategy of a build, which the index only carries.
	Strategy     string
	ShardsPerKey int
	// Version counts the index's changes, and Rules those that alter what it makes of a document, other than a mapping's growth.
	Version, Rules int64
	// Progress is nil until the index has taken a step of a lifecycle policy.
	Progress *Progress `json:",omitempty"`
	// Rollovers has, for each alias or data stream that has rolled over from the index, when and why.
	Rollovers map[string]json.RawMessage
	// Backs is nil unless the index is part of a data stream.
	Backs *Backing `json:",omitempty"`
	// Following is nil unless the index follows one of another cluster.
	Following *Following `json:",omitempty"`
	// Leases has what is kept for the indices that follow this one, by their UUIDs. Renewals counts the changes of just these.
	Leases   map[string]Lease `json:",omitempty"`
	Renewals int64            `json:",omitempty"`
}

// Build says which snapshot an index was restored from, and how the index was then.
type Build struct {
	Snapshot, Index string // their UUIDs
	Version         int64
	SeqNos          []int64 // the highest of each shard
}

// Script is a stored script.
type Script struct {
	Lang   string `json:"lang"`
	Source string `json:"source"`
}

// Repository is a registered repository of snapshots.
type Repository struct {
	Type     string            `json:"type"`
	Settings map[string]string `json:"settings"`
}

// Store keeps the state. It is safe for concurrent use.
type Store interface {
	// State returns the present state at once.
	State() *State
	// Update calls change with a copy of the present state whose maps are its own, and stores that, durably, unless change
	// fails. To change an index, change puts a copy of it into the map. It may be called again if another change comes first,
	// so it has no other effect. Update returns the new state once this node's shards have followed it.
	Update(ctx context.Context, change func(*State) error) (*State, error)
	// OnRemoval has notify called whenever indices have been deleted or closed, before the update returns.
	OnRemoval(notify func())
}

// NewUUID returns a random id for an index, a node or a cluster.
func NewUUID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// Setting returns a setting of the cluster: the transient one, or else the persistent one, or else "".
// A list is joined by commas.
func (s *State) Setting(key string) string {
	value, ok := s.Transient[key]
	if !ok {
		value = s.Persistent[key]
	}
	if list, ok := value.([]string); ok {
		return strings.Join(list, ",")
	}
	text, _ := value.(string)
	return text
}
