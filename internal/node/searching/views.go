// Package searching answers: how does a node search the indices that a request names?
//
// [Open] turns expressions into views, within the filters and the routing of their aliases. A [Service] searches
// those, and keeps what outlasts a request: scrolls, points in time, and the results of repeated aggregations.
package searching

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

// Where says which indices and shards a search reaches.
type Where struct {
	// Indices has names, aliases and wildcards. None stands for all.
	Indices   []string
	Selection meta.Selection
	Routing   []string
	// Preference may limit the shards, as "_shards:0,2|_local" does.
	Preference string
}

// Defaults is the selection of a search that states none.
var Defaults = meta.Selection{Open: true, AllowNoIndices: true, ForbidClosed: true}

// Views is some indices at one point in time. It is safe for concurrent use.
type Views struct {
	node  *node.Node
	parts []part
}

// part is an index as a search reaches it.
type part struct {
	*meta.Index
	view shards.View
	// filters are the JSON of the scope's filter.
	filters []json.RawMessage
	scope   search.Scope
}

// Open returns the indices that a search reaches, as of their last refreshes. Close them exactly once.
func Open(ctx context.Context, n *node.Node, where Where) (*Views, error) {
	preferred, err := PreferredShards(where.Preference, n.Info)
	if err != nil {
		return nil, err
	}
	const mostTries = 3 // as an index that a wildcard has found may go before it is viewed
	for try := 1; ; try++ {
		state, v := n.Meta.State(), &Views{node: n}
		targets, err := state.ResolveSearch(where.Indices, where.Routing, where.Selection)
		for i := 0; i < len(targets) && err == nil; i++ {
			err = v.add(ctx, targets[i], preferred)
		}
		if err == nil {
			return v, nil
		}
		if v.Close(); try == mostTries || n.Meta.State() == state {
			return nil, err
		}
	}
}

func (v *Views) add(ctx context.Context, target meta.Target, preferred []int) (err error) {
	if err := target.Allows(meta.Read); err != nil {
		return err
	}
	p := part{Index: target.Index, filters: target.Filters}
	p.scope.Shards = ShardsOf(target, preferred)
	if p.scope.Filter, err = anyOf(target.Filters); err != nil {
		return err
	}
	if p.view, err = v.node.Shards.View(ctx, target.UUID); err != nil {
		return err
	}
	v.parts = append(v.parts, p)
	return nil
}

// anyOf returns the query that matches what one of some filters does, or nil if there are none.
func anyOf(filters []json.RawMessage) (_ query.Query, err error) {
	switch len(filters) {
	case 0:
		return nil, nil
	case 1:
		return query.Parse(filters[0])
	}
	should := make([]query.Query, len(filters))
	for i := 0; i < len(filters) && err == nil; i++ {
		should[i], err = query.Parse(filters[i])
	}
	return query.Bool{Should: should}, err
}

// Close releases the views.
func (v *Views) Close() {
	for _, p := range v.parts {
		p.view.Close()
	}
}

// Indices returns the indices, in order of name.
func (v *Views) Indices() []*meta.Index {
	indices := make([]*meta.Index, len(v.parts))
	for i, p := range v.parts {
		indices[i] = p.Index
	}
	return indices
}

// Shards returns how many shards are searched.
func (v *Views) Shards() (n int) {
	for _, p := range v.parts {
		if n += len(p.scope.Shards); p.scope.Shards == nil {
			n += p.Config.Routing.Shards()
		}
	}
	return n
}

// within returns what is searched of each index. slice may be nil, and boosts is by name.
func (v *Views) within(ctx context.Context, slice *search.Slice, boosts map[string]*float32) (_ []*search.Index, err error) {
	indices := make([]*search.Index, len(v.parts))
	for i := 0; i < len(indices) && err == nil; i++ {
		p := &v.parts[i]
		scope := p.scope
		scope.Slice, scope.Boost = slice, boosts[p.Name]
		indices[i], err = p.view.Index().Within(ctx, scope)
	}
	return indices, err
}

// outlive reports whether one of the indices has been deleted or closed.
func (v *Views) outlive(state *meta.State) bool {
	return slices.ContainsFunc(v.parts, func(p part) bool {
		now := state.Indices[p.Name]
		return now == nil || now.UUID != p.UUID || now.Closed
	})
}
