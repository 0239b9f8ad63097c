package stream

import (
	"context"
	"net/http"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/routing"
)

// destination is one index, and how to write to it.
type destination struct {
	feed.Target
	name     string // by which it is written
	table    routing.Table
	strategy routing.Strategy
}

func newDestination(t feed.Target, name string, index feed.Index) (*destination, error) {
	strategy, err := routing.NewStrategy(t.Routing.Strategy, index.Table, t.Routing.ShardsPerKey)
	if err != nil {
		return nil, lastingf("the index %s: %w", t.Index, err)
	}
	return &destination{t, name, index.Table, strategy}, nil
}

func (s *sink) open(ctx context.Context, t feed.Target) (*destination, error) {
	index, err := s.store.OpenInlet(ctx, t)
	if err != nil {
		return nil, err
	}
	if table := index.Table; table.Shards() > 1 {
		routingShards, err := s.client.RoutingShards(ctx, index.Name)
		if err == nil {
			index.Table, err = routing.NewTable(table.Shards(), routingShards, table.PartitionSize())
		}
		if err != nil && !cluster.HasStatus(err, http.StatusForbidden) { // then the settings have to do
			return nil, err
		}
	}
	return newDestination(t, t.Inlet(), index)
}

// ownRouting is for an index of which the cluster has recorded none.
func (s *sink) ownRouting() feed.Routing {
	return feed.Routing{
		Field: s.Fields.RoutingField, Carried: s.Fields.RoutingField == "",
		Strategy: s.RoutingStrategy, ShardsPerKey: s.ShardsPerKey,
	}
}
