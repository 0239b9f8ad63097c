package promote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// ErrNeedsConsent matches the error about an index that only [Options.DeleteIndex] gets out of the way.
var ErrNeedsConsent = errors.New("consent is needed to delete it")

// aliasTable has the aliases of each index, by the index's name and then by the alias's.
type aliasTable map[string]map[string]mapping.Alias

func (t aliasTable) has(index, alias string) bool {
	_, ok := t[index][alias]
	return ok
}

func (t aliasTable) set(index, alias string, definition mapping.Alias) {
	if t[index] == nil {
		t[index] = map[string]mapping.Alias{}
	}
	t[index][alias] = definition
}

// holders returns the indices that an alias points at.
func (t aliasTable) holders(alias string) []string {
	return slices.DeleteFunc(keys(t), func(index string) bool { return !t.has(index, alias) })
}

// aliases returns the names of all aliases.
func (t aliasTable) aliases() []string {
	all := map[string]mapping.Alias{}
	for _, aliases := range t {
		maps.Copy(all, aliases)
	}
	return keys(all)
}

// aliasesBeside returns an alias, and all others of the indices that answer to it.
func (t aliasTable) aliasesBeside(alias string) []string {
	served := aliasTable{"": {alias: {}}, alias: t[alias]}
	for _, index := range t.holders(alias) {
		served[index] = t[index]
	}
	return served.aliases()
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// move makes some indices take the place of those that answer to an alias now.
type move struct {
	alias string
	// to has the new indices, each with the aliases that it is to get besides those it inherits.
	to aliasTable
	// exact takes those aliases as they are given, and inherits only other ones.
	exact bool
}

// replaced returns the indices that the move takes out of service.
func (m move) replaced(now aliasTable) []string {
	return slices.DeleteFunc(keys(now), func(index string) bool {
		_, stays := m.to[index]
		return stays || index != m.alias && !now.has(index, m.alias)
	})
}

// heirs returns the indices that get the aliases of old: those of the same source, or else all.
func (m move) heirs(old string) []string {
	heirs := slices.DeleteFunc(keys(m.to), func(index string) bool { return sourceOf(index) != sourceOf(old) })
	if len(heirs) == 0 {
		return keys(m.to)
	}
	return heirs
}

// plan is the content of the one request that changes what clients see.
type plan struct {
	add, remove aliasTable
	drop        []string // indices
	moves       []move
	notes       []string
}

func (p *plan) isEmpty() bool { return len(p.add)+len(p.remove)+len(p.drop) == 0 }

// outcome returns the aliases as the plan would leave them.
func (p *plan) outcome(now aliasTable) aliasTable {
	after := aliasTable{}
	for index, aliases := range now {
		if !slices.Contains(p.drop, index) {
			after[index] = maps.Clone(aliases)
			maps.DeleteFunc(after[index], func(alias string, _ mapping.Alias) bool { return p.remove.has(index, alias) })
		}
	}
	for index, aliases := range p.add {
		for alias, definition := range aliases {
			after.set(index, alias, definition)
		}
	}
	return after
}

// planMoves works out the request, or why there can be none. It does no I/O.
func planMoves(now aliasTable, moves []move, mayDelete bool) (*plan, error) {
	p := &plan{add: aliasTable{}, remove: aliasTable{}, moves: moves}
	for _, m := range moves {
		if err := p.inherit(now, m); err != nil {
			return nil, err
		}
		p.define(now, m)
	}
	added := p.add.aliases()
	for _, alias := range added {
		if _, taken := now[alias]; taken {
			if !mayDelete {
				return nil, fmt.Errorf("%q is an index on the cluster, so no alias can have that name: choose another alias, "+
					"or let the alias replace the index, which no rollback undoes; %w", alias, ErrNeedsConsent)
			}
			p.drop = append(p.drop, alias)
			delete(p.remove, alias)
		}
	}
	for _, alias := range added {
		if err := p.checkSharing(now, alias); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// inherit passes the aliases of the replaced indices on to their heirs.
func (p *plan) inherit(now aliasTable, m move) error {
	for _, old := range m.replaced(now) {
		for _, alias := range keys(now[old]) {
			if alias != m.alias && slices.ContainsFunc(p.moves, func(other move) bool { return other.alias == alias }) {
				continue // it has a move of its own
			}
			definition := now[old][alias]
			p.remove.set(old, alias, definition)
			if m.exact && len(m.to.holders(alias)) > 0 {
				continue
			}
			for _, heir := range m.heirs(old) {
				if rival, met := p.add[heir][alias]; met && (!sameFilter(rival, definition) || !sameRouting(rival, definition)) {
					return fmt.Errorf("alias %q has different filters or routing on the indices to be replaced (%s), "+
						"and one index cannot keep both: make them agree first", alias, strings.Join(m.replaced(now), ", "))
				} else if !rival.Writes() {
					p.add.set(heir, alias, definition)
				}
			}
		}
	}
	return nil
}

// define adds the aliases that the move names, and takes them from earlier copies of the same index.
func (p *plan) define(now aliasTable, m move) {
	for index, aliases := range m.to {
		for alias, definition := range aliases {
			if !m.exact && now.has(index, alias) && now.has(index, m.alias) {
				continue // an earlier run has put it there
			}
			definition = overlay(definition, p.add[index][alias])
			for _, holder := range now.holders(alias) {
				_, stays := m.to[holder]
				if !stays && !m.exact && holder != sourceOf(holder) && sourceOf(holder) == sourceOf(index) {
					p.remove.set(holder, alias, now[holder][alias])
					definition = overlay(definition, now[holder][alias])
				}
			}
			p.add.set(index, alias, definition)
		}
	}
}

// overlay returns base with the parts that top sets. A config that merely names an alias must not
// lift the filter that it has on the cluster.
func overlay(top, base mapping.Alias) mapping.Alias {
	if top.Filter == nil {
		top.Filter = base.Filter
	}
	top.IndexRouting = cmp.Or(top.IndexRouting, base.IndexRouting)
	top.SearchRouting = cmp.Or(top.SearchRouting, base.SearchRouting)
	top.IsWriteIndex = cmp.Or(top.IsWriteIndex, base.IsWriteIndex)
	top.IsHidden = cmp.Or(top.IsHidden, base.IsHidden)
	return top
}

func sameFilter(a, b mapping.Alias) bool {
	var filters [2]any // as a server may spell one otherwise than it was given
	_, _ = json.Unmarshal(a.Filter, &filters[0]), json.Unmarshal(b.Filter, &filters[1])
	return reflect.DeepEqual(filters[0], filters[1])
}

func sameRouting(a, b mapping.Alias) bool {
	return a.IndexRouting == b.IndexRouting && a.SearchRouting == b.SearchRouting
}

// checkSharing looks at all the indices that an alias will point at.
func (p *plan) checkSharing(now aliasTable, alias string) error {
	others := slices.DeleteFunc(now.holders(alias), func(index string) bool {
		return p.remove.has(index, alias) || p.add.has(index, alias) || slices.Contains(p.drop, index)
	})
	if len(others) > 0 {
		p.notes = append(p.notes, fmt.Sprintf("alias %q also stays on %s", alias, strings.Join(others, ", ")))
	}
	writers := slices.DeleteFunc(append(p.add.holders(alias), others...), func(index string) bool {
		if p.add.has(index, alias) {
			return !p.add[index][alias].Writes()
		}
		return !now[index][alias].Writes()
	})
	if len(writers) > 1 {
		return fmt.Errorf("alias %q can have one write index, but would have these: %s", alias, strings.Join(writers, ", "))
	}
	return nil
}
