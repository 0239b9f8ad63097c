package mapping

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/names"
)

// This file changes a config as a server's APIs for mappings and for settings do.

// updatable are the parameters of a field that may change. They then hold for later documents and searches.
var updatable = []string{
	"coerce", "copy_to", "depth_limit", "eager_global_ordinals", "fielddata", "fielddata_frequency_filter", "ignore_above", "ignore_malformed",
	"ignore_z_value", "meta", "path", "search_analyzer", "search_quote_analyzer", "split_queries_on_whitespace",
}

// fixedForObjects are the parameters of an object, or of the root, that may not.
var fixedForObjects = []string{"enabled", "include_in_parent", "include_in_root", "_source", "_routing", timestampRule}

// UpdateMapping returns the config with a "mappings" object merged in, or c itself if that changes nothing.
//
// Unlike [Config.Amend], it takes changes that the index's documents do not show, such as a new multi-field.
// Unless it [Mapping.ReadsAs] c's, commit the index's shards first: it may refuse a document that their translogs hold.
func (c *Config) UpdateMapping(mappings []byte, opts Options) (*Config, error) {
	given, err := decodeObject(mappings)
	if err != nil {
		return nil, definitionError{fmt.Errorf("mappings: %w", err)}
	}
	if given["_doc"] != nil {
		return nil, errors.New("Types cannot be provided in put mapping requests") //nolint:staticcheck // the server's words
	}
	return c.edit(c.Basis, opts, func(a *amendment, stored object) {
		a.asServer = true
		a.mappings(stored, given)
	})
}

// SettingChanges has keys and values as [Config.Settings] does. Nil stands for the default, and its key may have wildcards.
type SettingChanges map[string]any

// ParseSettingChanges reads settings, which may be nested, and may lie within "settings".
func ParseSettingChanges(body []byte) (SettingChanges, error) {
	members, err := decodeObject(body)
	if err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	if inner, ok := members["settings"].(object); ok && len(members) == 1 {
		members = inner
	}
	var problems problems
	flat := settings{}
	flat.flattenWithNulls("", members, &problems)
	return flat.prefixed(), problems.err()
}

// finalSettings are given when an index is made, and staticSettings also while it is closed.
var (
	finalSettings = slices.Concat(serversOwnSettings, []string{
		"number_of_shards", "number_of_routing_shards", "routing_partition_size", "soft_deletes.enabled", "append_only.enabled",
		"composite_index", "replication.type", "mode", "sort.*",
	})
	staticSettings = slices.Concat(finalSettings, fixedSettings, []string{
		"analysis.*", "similarity.*", "store.*", "query_string.lenient", "query.parse.allow_unmapped_fields", "queries.cache.enabled",
		"load_fixed_bitset_filters_eagerly", "shard.check_on_startup", "fielddata.cache", "merge.policy", "check_pending_flush.enabled",
		"use_compound_file",
	})
)

// Static returns the keys of the changes that need the index to be closed, in order.
func (changes SettingChanges) Static() (keys []string) {
	for _, key := range sortedKeys(changes) {
		if matchesAny(staticSettings, strings.TrimPrefix(key, "index.")) {
			keys = append(keys, key)
		}
	}
	return keys
}

// UpdateSettings returns the config with other settings, or c itself if they are the same. A wildcard resets static
// settings only if it is one of [SettingChanges.Static], so that the caller can tell whether the index must be closed.
// A file that a change names is read again.
func (c *Config) UpdateSettings(changes SettingChanges, opts Options) (*Config, error) {
	return c.edit(c.Basis.without(changes), opts, func(a *amendment, body object) {
		stored := childObject(body, "settings")
		for _, key := range sortedKeys(changes) {
			name := strings.TrimPrefix(key, "index.")
			switch {
			case matchesAny(finalSettings, name):
				a.problems.add(settingName(name), "is final, and cannot be updated")
			case changes[key] != nil:
			case !strings.Contains(key, "*") && stored[key] == nil && errors.Is(checkSetting(name, "", opts), errUnknownSetting):
				a.problems.add(settingName(name), "%w", errUnknownSetting)
			default:
				maps.DeleteFunc(stored, func(key string, _ any) bool { return resets(name, strings.TrimPrefix(key, "index.")) })
			}
		}
		for key, value := range changes {
			if value != nil {
				stored[key] = value
			}
		}
	})
}

func resets(pattern, name string) bool {
	return names.Fits(pattern, name) && !matchesAny(finalSettings, name) && (!matchesAny(staticSettings, name) || matchesAny(staticSettings, pattern))
}

// defaultSettings are those of the settings that have an effect, or that clients look for.
var defaultSettings = settings{
	"analyze.max_token_count": "10000", "auto_expand_replicas": "false", "codec": "default", "gc_deletes": "60s", "hidden": "false",
	"blocks.metadata": "false", "blocks.read": "false", "blocks.read_only": "false", "blocks.read_only_allow_delete": "false", "blocks.write": "false",
	"default_pipeline": "_none", "final_pipeline": "_none", "highlight.max_analyzed_offset": "1000000",
	"mapping.coerce": "true", "mapping.depth.limit": "20", "mapping.ignore_malformed": "false", "mapping.nested_fields.limit": "50",
	"mapping.nested_objects.limit": "10000", "mapping.total_fields.limit": "1000",
	"max_docvalue_fields_search": "100", "max_inner_result_window": "100", "max_regex_length": "1000", "max_rescore_window": "10000",
	"max_result_window": "10000", "max_script_fields": "32", "max_slices_per_pit": "1024", "max_slices_per_scroll": "1024", "max_terms_count": "65536",
	"priority": "1", "query.default_field": []string{"*"}, "query.max_nested_depth": "20", "query.parse.allow_unmapped_fields": "true",
	"query_string.lenient": "false", "refresh_interval": "1s", "requests.cache.enable": "true", "routing_partition_size": "1",
	"soft_deletes.enabled": "true", "translog.durability": "REQUEST", "translog.sync_interval": "5s", "write.wait_for_active_shards": "1",
}

// DefaultSettings returns the values of the main settings that the config leaves out, with keys as in [Config.Settings].
func (c *Config) DefaultSettings() map[string]any {
	defaults := defaultSettings.prefixed()
	defaults["index.number_of_routing_shards"] = fmt.Sprint(c.Routing.RoutingShards())
	defaults["index.max_rescore_window"] = fmt.Sprint(c.Mapping.search.MaxRescoreWindow)
	maps.DeleteFunc(defaults, func(key string, _ any) bool { return c.Settings[key] != nil })
	return defaults
}
