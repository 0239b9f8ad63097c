package mapping

import (
	"fmt"
	"maps"
	"strconv"
)

// UncheckedConfig is a create-index body on its way to or from a server, which may know settings, types
// and analyzers that we do not.
type UncheckedConfig struct {
	// Settings are as in [Config], but have no defaults.
	Settings map[string]any `json:"settings,omitempty"`
	Mappings map[string]any `json:"mappings,omitempty"`
	Aliases  map[string]any `json:"aliases,omitempty"`
}

// ReadUnchecked reads what [ParseConfig] reads, heeds the Shards and Keywords of opts, and drops the
// settings that describe one particular index. It checks only the outline.
func ReadUnchecked(body []byte, opts Options) (*UncheckedConfig, error) {
	members, err := decodeConfig(body)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	var problems problems
	p, s := newParams("config", members, &problems), settings{}
	s.flatten(p.object("settings"), &problems)
	maps.DeleteFunc(s, func(key string, _ any) bool { return matchesAny(serversOwnSettings, key) })
	if opts.Shards != 0 {
		s["number_of_shards"] = strconv.Itoa(opts.Shards)
	}
	if s.integer("routing_partition_size", 1) > 1 && s["number_of_shards"] != nil {
		s.routing(&problems)
	}
	config := &UncheckedConfig{s.prefixed(), withoutTypeName(p.object("mappings")), p.object("aliases")}
	for _, path := range opts.Keywords {
		expandDots(config.Mappings, "", &problems)
		mapAsKeyword(config.Mappings, path, &problems)
	}
	if p.finish(); len(problems) > 0 {
		return nil, problems.err()
	}
	return config, nil
}
