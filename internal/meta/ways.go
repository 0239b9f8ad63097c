package meta

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// way is how an expression leads to an index.
type way struct {
	index *Index
	alias string // or empty
	wild  bool   // a wildcard found the alias
}

func meansAll(expressions []string) bool {
	return len(expressions) == 0 || len(expressions) == 1 && (expressions[0] == "_all" || expressions[0] == "*")
}

// ways returns all that a request has, in order of the indices' names.
func (s *State) ways(expressions []string, sel Selection) (ways []way, err error) {
	table := s.nameTable()
	switch {
	case len(expressions) > MaxExpressions:
		return nil, failure.Invalid("a request names at most %d indices, aliases and patterns, not %d", MaxExpressions, len(expressions))
	case meansAll(expressions):
		for _, e := range table.sorted {
			if e.isIndex() && table.showsInAll(e, sel) && sel.expandsTo(e.indices[0]) {
				ways = append(ways, way{index: e.indices[0]})
			}
		}
	case len(expressions) == 1 && table.byName[expressions[0]] != nil && !sel.IgnoreAliases:
		ways = table.byName[expressions[0]].ways(false)
	default:
		if ways, err = table.expand(expressions, sel); err != nil {
			return nil, err
		}
	}
	if sel.ForbidClosed {
		isClosed := func(w way) bool { return w.index.Closed }
		if i := slices.IndexFunc(ways, isClosed); i >= 0 && !sel.IgnoreUnavailable {
			return nil, ways[i].index.ClosedError()
		}
		ways = slices.DeleteFunc(ways, isClosed)
	}
	if len(ways) == 0 && !sel.AllowNoIndices {
		return nil, failure.IndexNotFound(cmp.Or(strings.Join(expressions, ","), "_all"))
	}
	return ways, nil
}

// showsInAll reports whether an index is among all, be it only through its stream.
func (t *nameTable) showsInAll(e *entry, sel Selection) bool {
	b := e.indices[0].Backs
	return e.shows("*", sel) || b != nil && !sel.ignores(t.byName[b.Stream]) && !t.byName[b.Stream].hidden
}

func (e *entry) ways(wild bool) []way {
	ways := make([]way, len(e.indices))
	for i, x := range e.indices {
		if ways[i].index = x; e.isAlias {
			ways[i].alias, ways[i].wild = e.name, wild
		}
	}
	return ways
}

// expansion gathers the ways of expressions, one after the other.
type expansion struct {
	*nameTable
	Selection
	found map[way]bool
}

func (t *nameTable) expand(expressions []string, sel Selection) ([]way, error) {
	x, now, afterWildcard := expansion{t, sel, map[way]bool{}}, time.Now(), false
	for _, name := range expressions {
		excludes := afterWildcard && strings.HasPrefix(name, "-")
		if excludes {
			name = name[1:]
		} else if strings.HasPrefix(name, "_") {
			return nil, invalidIndexName(name, "must not start with '_'.")
		}
		name, err := ResolveName(name, now)
		if err != nil {
			return nil, err
		}
		if strings.Contains(name, "*") {
			afterWildcard, err = true, x.wildcard(name, excludes)
		} else {
			err = x.named(name, excludes)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Keys(x.found), func(a, b way) int {
		return cmp.Or(strings.Compare(a.index.Name, b.index.Name), strings.Compare(a.alias, b.alias))
	}), nil
}

func (x *expansion) named(name string, excludes bool) error {
	switch e := x.byName[name]; {
	case (e == nil || x.ignores(e)) && x.IgnoreUnavailable:
	case e == nil:
		return failure.IndexNotFound(name)
	case e.isAlias && x.IgnoreAliases:
		return failure.Invalid("The provided expression [%s] matches an alias, specify the corresponding concrete indices instead.", name)
	case x.ignores(e):
		return failure.Invalid("The provided expression [%s] matches a data stream, which this API does not take: see the _data_stream API", name)
	case !excludes:
		for _, w := range e.ways(false) {
			x.found[w] = true
		}
	case e.isAlias:
		maps.DeleteFunc(x.found, func(w way, _ bool) bool { return w.alias == name })
	default:
		for _, index := range e.indices {
			x.exclude(index)
		}
	}
	return nil
}

func (x *expansion) wildcard(pattern string, excludes bool) error {
	fits := false
	for e := range x.fitting(pattern) {
		if x.ignores(e) {
			continue
		}
		if fits = true; !e.shows(pattern, x.Selection) {
			continue
		}
		for _, w := range e.ways(true) {
			if excludes {
				x.exclude(w.index)
			} else if x.expandsTo(w.index) {
				x.found[w] = true
			}
		}
	}
	if !fits && !x.AllowNoIndices {
		return failure.IndexNotFound(pattern)
	}
	return nil
}

// exclude removes the ways to an index, but for those through an alias that was named in full.
func (x *expansion) exclude(index *Index) {
	delete(x.found, way{index: index})
	for alias := range index.Config.Aliases {
		delete(x.found, way{index, alias, true})
	}
}
