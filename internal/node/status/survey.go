// Package status answers: where are the copies of each shard, and how healthy are they?
//
// In a cluster, the state says where they are, and one call to each node gives their figures.
// A lone node is described as a cluster of one.
package status

import (
	"context"
	"net/http"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Index is an index with its shards, in order.
type Index struct {
	*meta.Index
	// Replicas is how many each shard should have.
	Replicas int
	Shards   []*Shard
}

// Shard is a shard with its copies.
type Shard struct {
	Index  *meta.Index
	Number int
	// Placement is nil on a lone node.
	Placement *meta.Placement
	// Copies has the primary, and then the replicas, assigned or not. The target of a move hangs from its source.
	Copies []*Copy
}

// Everything selects all indices, and fails for a name that is missing.
var Everything = meta.Selection{Open: true, Closed: true, Hidden: true, AllowNoIndices: true}

// Locate is [Place] for the indices that some expressions stand for.
func Locate(ctx context.Context, n *node.Node, state *meta.State, expressions []string, sel meta.Selection) ([]Index, error) {
	indices, err := state.Resolve(expressions, sel)
	if err != nil {
		return nil, err
	}
	return Place(ctx, n, state, indices...)
}

// Place says where the copies of some indices are, and calls no other node. An index that is deleted meanwhile may be left out.
func Place(ctx context.Context, n *node.Node, state *meta.State, indices ...*meta.Index) (found []Index, err error) {
	var self *meta.Member
	if n.Cluster == nil {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		self = n.Members(nil)[0]
	}
	for _, x := range indices {
		placed := Index{Index: x, Replicas: allocation.Wanted(state, x) - 1}
		if n.Cluster != nil {
			placed.inCluster(state)
		} else if err = placed.alone(n.Host(), self); err != nil && failure.Of(err).Status == http.StatusNotFound {
			continue
		} else if err != nil {
			return nil, err
		}
		found = append(found, placed)
	}
	return found, nil
}

// alone has to ask the shards, as only they know whether they have failed.
func (x *Index) alone(host *shards.Host, self *meta.Member) error {
	failures, err := host.Failures(x.UUID)
	all := make([]Shard, len(failures))
	for number, failed := range failures {
		s := &all[number]
		if s.Index, s.Number = x.Index, number; failed == "" {
			s.Copies = []*Copy{{Shard: s, Primary: true, State: Started, Node: self, Stats: unmeasured}}
			s.lack(x.Replicas, Loss{Reason: "INDEX_CREATED", Since: x.Created})
		} else {
			s.lack(0, Loss{Reason: "ALLOCATION_FAILED", Details: failed, Failures: 1})
			s.lack(x.Replicas, Loss{Reason: "PRIMARY_FAILED"})
		}
		x.Shards = append(x.Shards, s)
	}
	return err
}

// Settings is [meta.Index.Settings] with the number of replicas that the index has expanded to.
func Settings(state *meta.State, x *meta.Index) map[string]any {
	all := x.Settings()
	all["index.number_of_replicas"] = strconv.Itoa(allocation.Wanted(state, x) - 1)
	return all
}

// ShardsOf returns the shards of all indices.
func ShardsOf(indices ...Index) (all []*Shard) {
	for _, x := range indices {
		all = append(all, x.Shards...)
	}
	return all
}

// CopiesOf returns the copies of all indices, without the targets of moves.
func CopiesOf(indices ...Index) (all []*Copy) {
	for _, s := range ShardsOf(indices...) {
		all = append(all, s.Copies...)
	}
	return all
}

// AssignedOf returns the copies that have a node, with the targets of moves.
func AssignedOf(indices ...Index) (all []*Copy) {
	for _, c := range CopiesOf(indices...) {
		if c.Node != nil {
			all = append(all, c)
		}
		if c.Target != nil {
			all = append(all, c.Target)
		}
	}
	return all
}
