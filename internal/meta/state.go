// Package meta answers: which indices, aliases, templates and settings are there, and how do they change?
//
// A [State] is immutable. Its changes are pure functions, which a [Store] applies by compare-and-set.
// Errors are those of package failure.
package meta

import (
	"context"
	"encoding/json"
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
	// Persistent and Transient are the cluster's settings, with flat keys. A value is a string or a []string.
	Persistent, Transient map[string]any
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
	// Version counts the index's changes.
	Version int64
	// Rollovers has, for each alias that has rolled over from the index, when and why.
	Rollovers map[string]json.RawMessage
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
}

// Selection says which indices the expressions of a request stand for.
type Selection struct {
	// Open, Closed and Hidden say what wildcards expand to.
	Open, Closed, Hidden bool
	// IgnoreUnavailable leaves out a named index that is missing or, with ForbidClosed, closed.
	IgnoreUnavailable bool
	// AllowNoIndices lets a wildcard, and the whole, find nothing.
	AllowNoIndices bool
	// ForbidClosed makes a closed index an error, and IgnoreAliases takes no name for an alias's.
	ForbidClosed, IgnoreAliases bool
}

// Resolve returns, in order of name, the indices that names, aliases, wildcards, exclusions and date math stand for.
// No expression stands for all.
func (s *State) Resolve(expressions []string, sel Selection) ([]*Index, error) { panic("unwritten") }

// Target is an index as a search reaches it.
type Target struct {
	*Index
	// Filters are those of the aliases that lead to it, of which a hit must match one. It is nil if one way has none.
	Filters []json.RawMessage
	// Aliases names the aliases that lead to it.
	Aliases []string
	// Routing has the values that the search is limited to, if it is. It is empty, but not nil, if none is left.
	Routing []string
}

// ResolveSearch is [State.Resolve] with the filters of aliases, and with their routing joined to the request's.
func (s *State) ResolveSearch(expressions, routing []string, sel Selection) ([]Target, error) {
	panic("unwritten")
}

// ResolveDocument returns the one index that a name stands for when a document is written or read, and the routing that an
// alias makes of the given one. It is quick. It fails if the index is closed or has a block against that.
// If there is no such name, the index is nil and so is the error.
func (s *State) ResolveDocument(name, routing string, write bool) (x *Index, routed string, err error) {
	panic("unwritten")
}

// IsAlias reports whether a name is that of an alias.
func (s *State) IsAlias(name string) bool { panic("unwritten") }

// Access is what a request does with an index.
type Access uint8

// The kinds of access.
const (
	Read Access = iota
	Write
	ReadMetadata
	WriteMetadata
)

// Allows returns the error of the index's block against an access, if it has one.
func (x *Index) Allows(a Access) error { panic("unwritten") }

// CreateIndex adds an index from a create-index body, which may be empty, and from the templates that fit its name.
// The name may have date math.
func (s *State) CreateIndex(name string, body []byte, now time.Time) (*Index, error) {
	panic("unwritten")
}

// AutoCreate is CreateIndex for a first write, unless the name exists by now. It obeys action.auto_create_index.
func (s *State) AutoCreate(name string, now time.Time) error { panic("unwritten") }

// NewUUID returns a random id for an index, a node or a cluster.
func NewUUID() string { panic("unwritten") }

// Setting returns a setting of the cluster: the transient one, or else the persistent one, or else "".
func (s *State) Setting(key string) string { panic("unwritten") }
