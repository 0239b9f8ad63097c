package meta

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// CountRules raises [Index.Rules] for each index that makes something else of documents than in an earlier state.
// A store calls it after each change but a mapping's growth.
func (s *State) CountRules(old *State) {
	for name, x := range s.Indices {
		if was := old.Indices[name]; was != nil && was != x && was.UUID == x.UUID && !x.growsWithLeader(was) && !readsAlike(was.Config, x.Config) {
			x.Rules = was.Rules + 1
		}
	}
}

// Grow gives an index a mapping with more fields.
func (s *State) Grow(x *Index, m *mapping.Mapping) *Index {
	grown := s.Edit(x)
	grown.Config = new(*x.Config)
	grown.Config.Mapping = m
	return grown
}

// readsAlike reports whether b makes the same as a of every document that a has taken.
func readsAlike(a, b *mapping.Config) bool {
	if a.Mapping == b.Mapping {
		return true
	}
	rules := func(c *mapping.Config) []byte {
		settings := maps.Clone(c.Settings)
		maps.DeleteFunc(settings, func(key string, _ any) bool {
			return !strings.HasPrefix(key, "index.mapping.") && !strings.HasPrefix(key, "index.analysis.")
		})
		encoded, _ := json.Marshal(settings) // they came from JSON
		return encoded
	}
	return bytes.Equal(rules(a), rules(b)) && a.Basis.HasSameFiles(b.Basis) && b.Mapping.ReadsAs(a.Mapping)
}
