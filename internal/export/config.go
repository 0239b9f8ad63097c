package export

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/load"
	"github.com/shardsmith/shardsmith/routing"
)

// Config returns the create-index body for an index like one of [Live.Indices].
func (l *Live) Config(ctx context.Context, index string) (*mapping.UncheckedConfig, error) {
	routingShards, err := l.client.RoutingShards(ctx, index)
	if err != nil && !cluster.HasStatus(err, http.StatusForbidden) { // then the settings have to do
		return nil, err
	}
	x := l.indices[index]
	x.DataStream = ""
	described, err := json.Marshal(x)
	if err != nil {
		return nil, err
	}
	return configOf(index, described, routingShards)
}

// stateSettings say how an index is doing in its cluster, not what it is.
var stateSettings = []string{
	"index.blocks.", "index.routing.allocation.", "index.remote_store.", "index.replication.async", "index.lifecycle.indexing_complete", "index.lifecycle.skip",
}

// configOf makes a create-index body of an index's description. Unless routingShards is 0, the body
// places documents as that number does.
func configOf(index string, described []byte, routingShards int) (*mapping.UncheckedConfig, error) {
	config, err := mapping.ReadUnchecked(described, mapping.Options{})
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(index, ".ds-") {
		delete(config.Settings, "index.hidden") // as its data stream stands for it
	}
	for alias := range config.Aliases {
		if feed.IsInlet(alias) {
			delete(config.Aliases, alias)
		}
		if settings, ok := load.IsOwnAlias(alias); ok {
			delete(config.Aliases, alias)
			maps.Copy(config.Settings, settings)
		}
	}
	maps.DeleteFunc(config.Settings, func(key string, value any) bool {
		return value == nil || slices.ContainsFunc(stateSettings, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	number := func(key string) int {
		text, _ := config.Settings[key].(string)
		n, _ := strconv.Atoi(text)
		return n
	}
	// The default is left unsaid, so that the config also suits another number of shards.
	const key = "index.number_of_routing_shards"
	if table, err := routing.NewTable(number("index.number_of_shards"), 0, number("index.routing_partition_size")); err == nil && routingShards > 0 {
		if delete(config.Settings, key); table.RoutingShards() != routingShards || table.PartitionSize() > 1 {
			config.Settings[key] = strconv.Itoa(routingShards)
		}
	}
	return config, nil
}
