package meta

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// ParseConfig reads a create-index body as a node does. Its error is that of package mapping: see [ConfigError].
func ParseConfig(body []byte, opts mapping.Options) (*mapping.Config, error) {
	opts.Node = true
	return mapping.ParseConfig(body, opts)
}

func (s *State) options(x *Index) mapping.Options {
	return mapping.Options{Dialect: x.Config.Mapping.Dialect(), Node: true, ReadFile: s.readFile}
}

// Hidden reports whether wildcards pass the index over, unless they are told otherwise.
func (x *Index) Hidden() bool { return x.Config.Settings["index.hidden"] == "true" }

// Shards returns the number of primary shards.
func (x *Index) Shards() int { return x.Config.Routing.Shards() }

// Replicas returns how many replicas each shard should have on one node.
func (x *Index) Replicas() int { return x.ReplicasOn(1) }

// ReplicasOn returns how many replicas each shard should have where so many nodes can hold them.
func (x *Index) ReplicasOn(nodes int) int {
	text, _ := x.Config.Settings["index.number_of_replicas"].(string)
	expanding, _ := x.Config.Settings["index.auto_expand_replicas"].(string)
	from, to, expands := strings.Cut(expanding, "-")
	if !expands {
		from, to = text, cmp.Or(text, "0")
	}
	least, _ := strconv.Atoi(from)
	if most, err := strconv.Atoi(to); err == nil {
		return max(least, min(most, nodes-1))
	}
	return max(least, nodes-1)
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
