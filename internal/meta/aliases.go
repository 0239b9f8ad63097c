package meta

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// maxAliases limits those of all indices together. One counts for each index that has it.
const maxAliases = 250_000

// AliasVerb says what an [AliasAction] does.
type AliasVerb uint8

// The verbs.
const (
	AddAlias AliasVerb = iota
	RemoveAlias
	RemoveIndex
)

// AliasAction is one part of a change to aliases.
type AliasAction struct {
	Verb AliasVerb
	// Indices are expressions. Aliases are names to add, or patterns to remove.
	Indices, Aliases []string
	Definition       mapping.Alias
	// MustExist says whether a missing alias is an error to remove. If it is nil, that is one only if no action finds anything to do.
	MustExist *bool
}

// ChangeAliases carries out actions as one. Their expressions stand for what there was before the first, and indices
// go before anything else, so that an alias may take the name of one. The state is of no use after an error.
func (s *State) ChangeAliases(actions []AliasAction, now time.Time) error {
	before := &State{Indices: maps.Clone(s.Indices)}
	before.Freeze()
	reached := make([][]*Index, len(actions))
	for i, a := range actions {
		access := WriteMetadata
		if a.Verb == RemoveIndex {
			access = deletion
		}
		var err error
		if reached[i], err = before.ResolveFor(access, a.Indices, Selection{Open: true, IgnoreAliases: true, StreamsToo: a.Verb != RemoveIndex}); err != nil {
			return err
		}
		if a.Verb != RemoveIndex {
			if reached[i], err = before.wholeStreams(a.Indices, reached[i]); err != nil {
				return err
			}
			continue
		}
		if err := before.checkDeletable(reached[i]); err != nil {
			return err
		}
		for _, x := range reached[i] {
			delete(s.Indices, x.Name)
		}
	}

	c := aliasChange{State: s, before: before, now: now, edited: map[string]*Index{}, added: map[string]bool{}, count: s.countAliases()}
	var sought []string
	for i, a := range actions {
		for _, x := range reached[i] {
			if err := c.apply(a, x); err != nil {
				return err
			}
		}
		sought = append(sought, a.Aliases...)
	}
	if !c.found {
		return aliasesNotFound(sought)
	}
	return s.checkAliases(slices.Sorted(maps.Keys(c.added)))
}

// aliasChange is a call of [State.ChangeAliases] under way.
type aliasChange struct {
	*State
	before *State
	now    time.Time
	edited map[string]*Index // whose aliases are their own
	added  map[string]bool
	count  int  // of the aliases that there are, for each index
	found  bool // some action had something to do
}

// apply carries out an action for an index as it was before the change.
func (c *aliasChange) apply(a AliasAction, was *Index) error {
	switch {
	case a.Verb == RemoveIndex:
		c.found = true
		return nil
	case c.Indices[was.Name] == nil:
		return failure.IndexNotFound(was.Name)
	case a.Verb == RemoveAlias:
		return c.remove(a, was)
	}
	x := c.edit(was)
	for _, name := range a.Aliases {
		name, err := ResolveName(name, c.now)
		if err != nil {
			return err
		}
		if c.before.DataStream(name) != nil {
			return invalidAliasName(name, nameOfStream)
		}
		definition := a.Definition
		if stream := c.before.StreamOf(was); stream != nil {
			if err := checkStreamAlias(stream.Name, name, definition); err != nil {
				return err
			} else if definition.Writes() && was != stream.WriteIndex() {
				definition.IsWriteIndex = new(false)
			}
			if definition.Filter == nil { // unlike an index's alias, a stream's keeps it
				definition.Filter = x.Config.Aliases[name].Filter
			}
		}
		if _, has := x.Config.Aliases[name]; !has {
			if c.count++; c.count > maxAliases {
				return tooManyAliases()
			}
		}
		x.Config.Aliases[name], c.added[name], c.found = definition, true, true
		x.ownAlias(name)
		if err := c.checkFilter(x, name, c.now); err != nil {
			return err
		}
	}
	return nil
}

func (c *aliasChange) remove(a AliasAction, was *Index) error {
	var removed []string
	for name := range was.Config.Aliases {
		if names.Picks(a.Aliases, name) {
			own := c.edit(was).Config.Aliases
			if _, has := own[name]; has {
				c.count--
			}
			delete(own, name)
			c.edit(was).ownAlias(name)
			removed = append(removed, name)
		}
	}
	c.found = c.found || removed != nil || a.MustExist != nil
	if a.MustExist == nil || !*a.MustExist {
		return nil
	}
	missing := slices.DeleteFunc(slices.Clone(a.Aliases), func(pattern string) bool {
		return slices.ContainsFunc(removed, func(name string) bool { return names.Picks([]string{pattern}, name) })
	})
	if len(missing) > 0 {
		return aliasesNotFound(missing)
	}
	return nil
}

func (c *aliasChange) edit(was *Index) *Index {
	if c.edited[was.Name] == nil {
		x, config := c.Edit(was), *was.Config
		config.Aliases = make(map[string]mapping.Alias, len(was.Config.Aliases)+1)
		maps.Copy(config.Aliases, was.Config.Aliases)
		x.Config, c.edited[x.Name] = &config, x
	}
	return c.edited[was.Name]
}

func (s *State) countAliases() (count int) {
	for _, x := range s.Indices {
		count += len(x.Config.Aliases)
	}
	return count
}

func tooManyAliases() error {
	return failure.Invalid("all indices together may have at most %d aliases: remove some first", maxAliases)
}

// checkAliases checks that aliases have valid names of their own, and that their indices agree about them.
func (s *State) checkAliases(aliases []string) error {
	for _, name := range aliases {
		if err := names.CheckAlias(name); err != nil {
			return invalidAliasName(name, err)
		}
		if s.Indices[name] != nil {
			return invalidAliasName(name, "an index exists with the same name as the alias")
		}
	}
	table := s.nameTable()
	for _, name := range aliases {
		e := table.byName[name]
		if e == nil {
			continue // a later action has removed it
		}
		var written []*Index
		for _, x := range e.indices {
			alias := x.Config.Aliases[name]
			if alias.Hides() != e.hidden {
				return contradiction("alias [%s] must have the same is_hidden on all indices, but differs between [%s] and [%s]", name, e.indices[0].Name, x.Name)
			}
			if alias.Writes() {
				written = append(written, x)
			}
		}
		if len(written) > 1 {
			return contradiction("alias [%s] has more than one write index [%s]", name, listNames(written))
		}
	}
	return nil
}

const nameOfStream = "a data stream exists with the same name"

// contradiction has the server's type, but not its status 500, as the request is to blame.
func contradiction(format string, args ...any) error {
	return failure.New(http.StatusBadRequest, "illegal_state_exception", format, args...)
}
