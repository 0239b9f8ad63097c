package mapping

import (
	"encoding/json"
	"fmt"
	"maps"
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

// Hides reports whether wildcards pass the alias over, unless they are told otherwise.
func (a Alias) Hides() bool { return a.IsHidden != nil && *a.IsHidden }

// ParseAlias reads the members of an alias's definition, decoded with numbers of the type [json.Number].
func ParseAlias(members map[string]any) (Alias, error) {
	var problems problems
	alias := readAlias(newParams("alias", members, &problems))
	return alias, problems.err()
}

func readAliases(aliases object, problems *problems) map[string]Alias {
	result := make(map[string]Alias, len(aliases))
	all := newParams("aliases", aliases, problems)
	for _, name := range sortedKeys(aliases) {
		if err := names.CheckAlias(name); err != nil {
			problems.add("aliases", "%w", err)
		}
		result[name] = readAlias(newParams(fmt.Sprintf("alias %q", name), all.object(name), problems))
	}
	return result
}

func readAlias(p *params) Alias {
	maps.DeleteFunc(p.unread, func(_ string, value any) bool { return value == nil })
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
