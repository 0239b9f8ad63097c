package meta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// MaxExpressions limits the names and patterns of one request.
const MaxExpressions = 10_000

// Selection says which indices the expressions of a request stand for.
type Selection struct {
	// Open, Closed and Hidden say what wildcards expand to.
	Open, Closed, Hidden bool
	// IgnoreUnavailable leaves out a named index that is missing or, with ForbidClosed, closed.
	IgnoreUnavailable bool
	// AllowNoIndices lets a wildcard, and the whole, find nothing.
	AllowNoIndices bool
	// ForbidClosed makes a closed index an error, and IgnoreAliases takes no name for an alias's or a data stream's.
	ForbidClosed, IgnoreAliases bool
	// StreamsToo exempts data streams from IgnoreAliases.
	StreamsToo bool
}

func (sel Selection) ignores(e *entry) bool {
	return sel.IgnoreAliases && (e.isAlias || e.stream != nil && !sel.StreamsToo)
}

func (sel Selection) expandsTo(x *Index) bool { return x.Closed && sel.Closed || !x.Closed && sel.Open }

// Resolve returns, in order of name, the indices that names, aliases, wildcards, exclusions and date math stand for.
// No expression stands for all.
func (s *State) Resolve(expressions []string, sel Selection) ([]*Index, error) {
	ways, err := s.ways(expressions, sel)
	if err != nil {
		return nil, err
	}
	indices := make([]*Index, len(ways))
	for i, w := range ways {
		indices[i] = w.index
	}
	return slices.Compact(indices), nil
}

// ResolveFor is [State.Resolve], and fails if an index has a block against the access.
func (s *State) ResolveFor(a Access, expressions []string, sel Selection) ([]*Index, error) {
	indices, err := s.Resolve(expressions, sel)
	if err == nil {
		err = allow(a, indices)
	}
	if err != nil {
		return nil, err
	}
	return indices, nil
}

// Target is an index as a search reaches it.
type Target struct {
	*Index
	// Filters are those of the aliases that lead to it, of which a hit must match one. It is nil if one way has none.
	Filters []json.RawMessage
	// Aliases names the aliases that lead to it.
	Aliases []string
	// Routing has the values that the search is limited to, if it is. It is empty, but not nil, if none is left.
	Routing []string
}

// ResolveSearch is [State.Resolve] with the filters of aliases, and with their routing joined to the request's.
func (s *State) ResolveSearch(expressions, routing []string, sel Selection) ([]Target, error) {
	ways, err := s.ways(expressions, sel)
	if err != nil {
		return nil, err
	}
	if len(routing) == 0 {
		routing = nil
	}
	targets := make([]Target, 0, len(ways))
	for len(ways) > 0 {
		n := 1
		for n < len(ways) && ways[n].index == ways[0].index {
			n++
		}
		targets, ways = append(targets, joinWays(ways[:n], routing)), ways[n:]
	}
	return targets, nil
}

// joinWays returns what the ways to one index allow together.
func joinWays(ways []way, routing []string) Target {
	t := Target{Index: ways[0].index, Routing: []string{}}
	filtered, routed := true, true
	for _, w := range ways {
		alias := t.Config.Aliases[w.alias]
		if w.alias != "" && !slices.Contains(t.Aliases, w.alias) {
			t.Aliases, t.Filters = append(t.Aliases, w.alias), append(t.Filters, alias.Filter)
		}
		filtered = filtered && alias.Filter != nil
		// The server overlooks the routing of an alias that a wildcard has found.
		if routed = routed && alias.SearchRouting != "" && !w.wild; !routed {
			continue
		}
		for value := range strings.SplitSeq(alias.SearchRouting, ",") {
			if (routing == nil || slices.Contains(routing, value)) && !slices.Contains(t.Routing, value) {
				t.Routing = append(t.Routing, value)
			}
		}
	}
	if !filtered {
		t.Filters = nil
	}
	if !routed {
		t.Routing = routing
	}
	return t
}

// ResolveDocument returns the one index that a name stands for when a document is written or read, and the routing that an
// alias makes of the given one. It is quick. It fails if the index is closed or has a block against that.
// If there is no such name, the index is nil and so is the error.
func (s *State) ResolveDocument(name, routing string, write bool) (x *Index, routed string, err error) {
	if x = s.Indices[name]; x == nil {
		if x, routing, err = s.resolveIndirectly(name, routing, write); x == nil {
			return nil, routing, err
		}
	}
	if x.Closed {
		return nil, "", x.ClosedError()
	}
	access := Read
	if write {
		access = Write
	}
	if err := x.Allows(access); err != nil {
		return nil, "", err
	}
	return x, routing, nil
}

// resolveIndirectly is [State.ResolveDocument] for date math, aliases and data streams.
func (s *State) resolveIndirectly(name, routing string, write bool) (*Index, string, error) {
	name, err := ResolveName(name, time.Now())
	if err != nil {
		return nil, "", err
	}
	e := s.nameTable().byName[name]
	if e == nil {
		return nil, routing, nil
	}
	x := e.indices[0]
	if write {
		if x = e.written; x == nil {
			return nil, "", noWriteIndex(name)
		}
	} else if !e.isIndex() && x.Backs != nil {
		return nil, "", failure.Invalid("[%s] stands for a data stream: search it, or get the document from the backing index that a hit names", name)
	} else if len(e.indices) > 1 {
		return nil, "", failure.Invalid("alias [%s] has more than one index associated with it [%s], can't execute a single index op",
			name, listNames(e.indices))
	}
	own := x.Config.Aliases[name].IndexRouting
	if own != "" && routing != "" && own != routing {
		return nil, "", failure.Invalid("alias [%s] routes by [%s], so the routing cannot be [%s]", name, own, routing)
	}
	return x, cmp.Or(own, routing), nil
}

func listNames(indices []*Index) string {
	list := make([]string, len(indices))
	for i, x := range indices {
		list[i] = x.Name
	}
	return strings.Join(list, ", ")
}

// Names has those of each kind in order.
type Names struct{ Indices, Aliases, Streams []string }

// ResolveNames returns the names that expressions find.
// Unlike [State.Resolve] it follows no alias, and passes over what is missing.
func (s *State) ResolveNames(expressions []string, sel Selection) (all Names, err error) {
	table, found, now := s.nameTable(), map[string]*entry{}, time.Now()
	if meansAll(expressions) {
		expressions = []string{"*"}
	}
	for _, expression := range expressions {
		pattern, excludes := strings.CutPrefix(expression, "-")
		if pattern, err = ResolveName(pattern, now); err != nil {
			return all, err
		}
		for e := range table.fitting(pattern) {
			if excludes {
				delete(found, e.name)
			} else if e.name == pattern || e.shows(pattern, sel) && (!e.isIndex() || sel.expandsTo(e.indices[0])) {
				found[e.name] = e
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		switch e := found[name]; {
		case e.isAlias:
			all.Aliases = append(all.Aliases, name)
		case e.stream != nil:
			all.Streams = append(all.Streams, name)
		default:
			all.Indices = append(all.Indices, name)
		}
	}
	return all, nil
}
