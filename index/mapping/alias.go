package mapping

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/internal/names"
)

// Alias is an alias's definition, in the form in which servers take, store and report it.
type Alias struct {
	Filter        json.RawMessage `json:"filter,omitempty"`
	IndexRouting  string          `json:"index_routing,omitempty"`
	SearchRouting string          `json:"search_routing,omitempty"`
	IsWriteIndex  *bool           `json:"is_write_index,omitempty"`
	IsHidden      *bool           `json:"is_hidden,omitempty"`
}

// Writes reports whether the alias is marked as sending its writes to this index.
func (a Alias) Writes() bool { return a.IsWriteIndex != nil && *a.IsWriteIndex }

func readAliases(aliases object, problems *problems) map[string]Alias {
	result := make(map[string]Alias, len(aliases))
	all := newParams("aliases", aliases, problems)
	for _, name := range sortedKeys(aliases) {
		if err := names.CheckAlias(name); err != nil {
			problems.add("aliases", "%w", err)
		}
		definition := all.object(name)
		for key, value := range definition {
			if value == nil {
				delete(definition, key)
			}
		}
		result[name] = readAlias(newParams(fmt.Sprintf("alias %q", name), definition, problems))
	}
	return result
}

func readAlias(p *params) Alias {
	flag := func(key string) *bool {
		if !p.has(key) {
			return nil
		}
		return new(p.flag(key, false))
	}
	routing := p.text("routing", "")
	alias := Alias{
		IndexRouting: p.text("index_routing", routing), SearchRouting: p.text("search_routing", routing),
		IsWriteIndex: flag("is_write_index"), IsHidden: flag("is_hidden"),
	}
	if strings.Contains(alias.IndexRouting, ",") {
		p.refuse("the routing for indexing must be a single value")
	}
	if filter := p.object("filter"); len(filter) > 1 {
		p.refuse(`"filter" must hold one query`)
	} else if len(filter) == 1 {
		alias.Filter = json.RawMessage(show(filter))
	}
	p.finish()
	return alias
}
