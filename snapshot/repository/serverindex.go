package repository

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/routing"
)

// serverIndex is what a reader needs of an index's metadata, as any server writes it.
type serverIndex struct {
	RoutingShards int                          `json:"routing_num_shards"`
	Settings      map[string]any               `json:"settings"`
	Mappings      []map[string]json.RawMessage `json:"mappings"`
	Aliases       map[string]mapping.Alias     `json:"aliases"`
	PrimaryTerms  []int64                      `json:"primary_terms"`
}

// elasticsearchPlainRouting is the first version of an index in which a hash is divided by the number of shards.
const elasticsearchPlainRouting = 9_064_000

func (s *serverIndex) integer(setting string) int {
	n, _ := strconv.Atoi(fmt.Sprint(s.Settings[setting])) // a missing one is 0
	return n
}

// manifest describes the index, with empty shards. Its config is not checked, since an export needs none.
func (s *serverIndex) manifest(name string, product Target) (x IndexManifest, err error) {
	if s == nil {
		return x, damaged("it describes another index")
	}
	shards := s.integer(shardsSetting)
	if shards < 1 || shards != len(s.PrimaryTerms) {
		return x, damaged("it has %d shards, and primary terms for %d", shards, len(s.PrimaryTerms))
	}
	x = IndexManifest{Name: name, RoutingShards: s.RoutingShards, Shards: make([]ShardManifest, shards)}
	for i, term := range s.PrimaryTerms {
		x.Shards[i].PrimaryTerm = term
	}
	if product == Elasticsearch {
		if x.Rules = product; s.integer("index.version.created") >= elasticsearchPlainRouting {
			x.RoutingShards = shards
		}
	}
	// Servers keep this setting apart. Stating the default would only hinder another number of shards.
	usual, err := routing.NewTable(shards, 0, 0)
	if err != nil || usual.RoutingShards() != x.RoutingShards && shards > 1 || s.integer("index.routing_partition_size") > 1 {
		s.Settings["index.number_of_routing_shards"] = strconv.Itoa(x.RoutingShards)
	}
	maps.DeleteFunc(s.Settings, func(key string, _ any) bool { return mapping.IsServersOwnSetting(key) })
	config := indexConfig{Settings: s.Settings, Mappings: json.RawMessage("{}"), Aliases: s.Aliases}
	for _, types := range s.Mappings {
		for _, definition := range types {
			config.Mappings = definition
		}
	}
	x.Config, err = json.Marshal(config)
	return x, err
}
