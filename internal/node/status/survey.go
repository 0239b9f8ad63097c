// Package status answers: where are the copies of each shard, and how healthy are they?
package status

import (
	"context"
	"net/http"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Index is an index with its shards, in order.
type Index struct {
	*meta.Index
	Shards []*Shard
}

// Shard is a shard with the figures of its primary.
type Shard struct {
	Index  *meta.Index
	Number int
	// Replicas counts those that serve.
	Replicas int
	shards.Stats
}

// Copy is a shard's primary, or one of its replicas.
type Copy struct {
	*Shard
	Primary bool
}

// Survey describes the indices that some expressions stand for. One that is deleted meanwhile is left out.
func Survey(ctx context.Context, n *node.Node, state *meta.State, expressions []string, sel meta.Selection) ([]Index, error) {
	indices, err := state.Resolve(expressions, sel)
	if err != nil {
		return nil, err
	}
	var found []Index
	for _, x := range indices {
		if described, err := describe(ctx, n, x); err == nil {
			found = append(found, described)
		} else if failure.Of(err).Status != http.StatusNotFound {
			return nil, err
		}
	}
	return found, nil
}

// Everything selects all indices, and fails for a name that is missing.
var Everything = meta.Selection{Open: true, Closed: true, Hidden: true, AllowNoIndices: true}

func describe(ctx context.Context, n *node.Node, x *meta.Index) (Index, error) {
	described := Index{Index: x}
	for number := range x.Shards() {
		stats, err := n.Shards.Stats(ctx, shards.ID{Index: x.UUID, Shard: number})
		if err != nil {
			return described, err
		}
		shard, state := &Shard{Index: x, Number: number, Stats: stats}, n.Meta.State()
		if p := state.Placement(x.UUID, number); p != nil {
			shard.Replicas = len(state.Serving(p)) - 1
		}
		described.Shards = append(described.Shards, shard)
	}
	return described, ctx.Err()
}

// ShardsOf returns the shards of all indices.
func ShardsOf(indices []Index) (all []*Shard) {
	for _, x := range indices {
		all = append(all, x.Shards...)
	}
	return all
}

// Copies returns the primary, and then the replicas.
func (s *Shard) Copies() []Copy {
	copies := []Copy{{s, true}}
	for range s.Index.Replicas() {
		copies = append(copies, Copy{s, false})
	}
	return copies
}

// Serves reports whether the primary is sound.
func (s *Shard) Serves() bool { return s.Failure == "" }

// Assigned reports whether the node holds the copy. It never holds a replica beside its primary.
func (c Copy) Assigned() bool { return c.Primary && c.Serves() }

// State is the copy's in a routing table.
func (c Copy) State() string {
	if c.Assigned() {
		return "STARTED"
	}
	return "UNASSIGNED"
}

// Reason says why a copy is not assigned.
func (c Copy) Reason() string {
	switch {
	case c.Primary:
		return "ALLOCATION_FAILED"
	case !c.Serves():
		return "PRIMARY_FAILED"
	}
	return "INDEX_CREATED"
}
