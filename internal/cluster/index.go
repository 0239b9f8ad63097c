package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/shardsmith/shardsmith/routing"
)

// Indices returns the settings, mappings and aliases of each open index that a name, an alias or a
// pattern stands for. The keys of the settings are flat.
func (c *Client) Indices(ctx context.Context, name string) (indices map[string]Index, err error) {
	err = c.Get(ctx, Path(name)+"?flat_settings=true", &indices)
	return indices, err
}

// Index is a cluster's description of an index.
type Index struct {
	Settings   map[string]any             `json:"settings,omitempty"`
	Mappings   json.RawMessage            `json:"mappings,omitempty"`
	Aliases    map[string]json.RawMessage `json:"aliases,omitempty"`
	DataStream string                     `json:"data_stream,omitempty"`
}

// Setting returns a setting that is no list, or "" if the index has none.
func (x Index) Setting(key string) string {
	text, _ := x.Settings[key].(string)
	return text
}

// Table returns how the index places documents. With 0 routing shards, its settings say how many there are.
func (x Index) Table(routingShards int) (routing.Table, error) {
	number := func(setting string) int {
		n, _ := strconv.Atoi(x.Setting("index." + setting))
		return n
	}
	return routing.NewTable(number("number_of_shards"), cmp.Or(routingShards, number("number_of_routing_shards")), number("routing_partition_size"))
}

// CreateIndex reports false if the index exists.
func (c *Client) CreateIndex(ctx context.Context, name string, config any) (created bool, err error) {
	if err = c.Do(ctx, http.MethodPut, Path(name), config, nil); HasType(err, "resource_already_exists_exception") {
		return false, nil
	}
	return err == nil, err
}

// RoutingShards returns an index's number of routing shards, which its settings need not show.
func (c *Client) RoutingShards(ctx context.Context, index string) (int, error) {
	var state struct {
		Metadata struct {
			Indices map[string]struct {
				RoutingShards int `json:"routing_num_shards"`
			}
		}
	}
	err := c.Get(ctx, Path("_cluster", "state", "metadata", index)+"?filter_path=metadata.indices.*.routing_num_shards", &state)
	shards := state.Metadata.Indices[index].RoutingShards
	if err == nil && shards == 0 {
		err = fmt.Errorf("the state of %s does not give the routing shards of index %q", c, index)
	}
	return shards, err
}
