package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/routing"
)

// strategyFor returns the routing strategy for the shards that an index really has.
func (l *loader) strategyFor(ctx context.Context, name string, indices map[string]cluster.Index) (routing.Strategy, error) {
	table, err := routing.NewTable(1, 0, 0)
	if l.RoutingStrategy != "" && l.RoutingStrategy != "default" {
		if len(indices) != 1 {
			return nil, fmt.Errorf("a routing strategy needs one index, and %s stands for %d", name, len(indices))
		}
		for index, x := range indices {
			table, err = tableOf(ctx, l.client, index, x)
		}
	}
	if err != nil {
		return nil, err
	}
	return routing.NewStrategy(l.RoutingStrategy, table, l.ShardsPerKey)
}

func tableOf(ctx context.Context, client *cluster.Client, name string, x cluster.Index) (routing.Table, error) {
	routingShards, err := client.RoutingShards(ctx, name)
	if err != nil {
		return routing.Table{}, err
	}
	return x.Table(routingShards)
}

// checkRouting returns the routing that a promotion or a stream has recorded for an index, and fails if
// the options have another: a record would then land beside the document that it is to replace.
func (l *loader) checkRouting(ctx context.Context, indices map[string]cluster.Index) (feed.Routing, error) {
	for name, x := range indices {
		for _, alias := range append(slices.Collect(maps.Keys(x.Aliases)), name) {
			f, err := feed.New(l.client).Read(ctx, alias)
			if cluster.HasStatus(err, http.StatusForbidden) {
				break
			} else if err != nil {
				return feed.Routing{}, err
			}
			if i := slices.IndexFunc(f.Targets, func(t feed.Target) bool { return t.UUID == x.Setting("index.uuid") }); i >= 0 {
				built := f.Targets[i].Routing
				if l.contradicts(built) {
					return built, routedOtherwise(name, built)
				}
				return built, nil
			}
		}
	}
	return feed.Routing{}, nil
}

// contradicts is false for options that leave it to the records' own routings.
func (l *loader) contradicts(built feed.Routing) bool {
	strategy := cmp.Or(l.RoutingStrategy, "default")
	if l.RoutingField == "" && strategy == "default" {
		return false
	}
	return strategy != cmp.Or(built.Strategy, "default") || max(l.ShardsPerKey, 1) != max(built.ShardsPerKey, 1) ||
		l.RoutingField != "" && l.RoutingField != built.Field && !built.Carried
}

func routedOtherwise(index string, built feed.Routing) error {
	flags := "no --routing-field"
	if built.Field != "" {
		flags = "--routing-field " + built.Field
	}
	if built.Strategy != "" && built.Strategy != "default" {
		flags += fmt.Sprintf(" --routing-strategy %s --shards-per-key %d", built.Strategy, built.ShardsPerKey)
	}
	return fmt.Errorf("%s was built with %s: give the same", index, flags)
}
