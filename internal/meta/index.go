package meta

import (
	"maps"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// ParseConfig reads a create-index body as a node does. Its error is that of package mapping: see [ConfigError].
func ParseConfig(body []byte, dialect mapping.Dialect) (*mapping.Config, error) {
	return mapping.ParseConfig(body, mapping.Options{Dialect: dialect, Node: true})
}

func (x *Index) options() mapping.Options {
	return mapping.Options{Dialect: x.Config.Mapping.Dialect(), Node: true}
}

// Hidden reports whether wildcards pass the index over, unless they are told otherwise.
func (x *Index) Hidden() bool { return x.Config.Settings["index.hidden"] == "true" }

// Shards returns the number of primary shards.
func (x *Index) Shards() int { return x.Config.Routing.Shards() }

// Replicas returns how many replicas each shard should have. On one node, a range of them expands to its least.
func (x *Index) Replicas() int {
	text, _ := x.Config.Settings["index.number_of_replicas"].(string)
	if expanding, _ := x.Config.Settings["index.auto_expand_replicas"].(string); strings.Contains(expanding, "-") {
		text, _, _ = strings.Cut(expanding, "-")
	}
	n, _ := strconv.Atoi(text)
	return n
}

// Settings returns the config's settings and those that describe this very index, with flat keys.
func (x *Index) Settings() map[string]any {
	all := maps.Clone(x.Config.Settings)
	all["index.uuid"], all["index.provided_name"] = x.UUID, x.ProvidedName
	all["index.creation_date"] = strconv.FormatInt(x.Created.UnixMilli(), 10)
	all["index.number_of_replicas"] = strconv.Itoa(x.Replicas())
	return all
}

// Edit puts the next version of an index into the state, and returns it for the caller to change.
func (s *State) Edit(x *Index) *Index {
	next := *x
	next.Version++
	s.Indices[x.Name] = &next
	return &next
}
