package backup

import (
	"context"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// whereabouts has some shards by the node of their primaries. Those of a lone node, and those without one, are under "".
type whereabouts map[string][]shards.ID

func (s *Service) locate(indices []*meta.Index) whereabouts {
	state, where := s.node.Meta.State(), whereabouts{}
	for _, x := range indices {
		for number := range x.Shards() {
			node := ""
			if p := state.Placement(x.UUID, number); p != nil && state.Serves(p, p.Primary) {
				node = meta.NodeOf(p.Primary)
			}
			where[node] = append(where[node], shards.ID{Index: x.UUID, Shard: number})
		}
	}
	return where
}

// concurrentRetries is how many shards of one node are tried again at once.
const concurrentRetries = 8

// onPrimaries makes a call for each node, all at once. If a node has gone or lost a primary, it makes one for each of that
// node's shards, at whichever is then its primary. The call must do no harm twice. Afterwards, where says which nodes have answered.
func (s *Service) onPrimaries(ctx context.Context, where whereabouts, call func(ctx context.Context, node string, ids []shards.ID) error) error {
	cluster := s.node.Cluster
	if cluster == nil {
		return call(ctx, "", where[""])
	}
	var mu sync.Mutex
	answered := whereabouts{}
	try := func(ctx context.Context, node string, ids ...shards.ID) error {
		err := member.Repeatable(ctx, call(ctx, node, ids))
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			answered[node] = append(answered[node], ids...)
		}
		return onNode(cluster.State(), node, err)
	}
	nodes, ctx := errgroup.WithContext(ctx)
	for node, ids := range where {
		nodes.Go(func() error {
			if err := try(ctx, node, ids...); !shards.IsElsewhere(err) {
				return err
			}
			retries, ctx := errgroup.WithContext(ctx)
			retries.SetLimit(concurrentRetries)
			for _, id := range ids {
				retries.Go(func() error {
					return cluster.OnPrimary(ctx, id, func(ctx context.Context, node string) error { return try(ctx, node, id) })
				})
			}
			return retries.Wait()
		})
	}
	err := nodes.Wait()
	clear(where)
	maps.Copy(where, answered)
	return err
}
