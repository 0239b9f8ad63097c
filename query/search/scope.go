package search

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query"
)

// Scope is the part of an index that searches reach, as through an alias. Its zero value is all of it.
type Scope struct {
	// Filter, unless nil, bounds the hits and all aggregations, the global ones too. It does not bound suggestions.
	Filter query.Query
	// Shards, unless nil, lists the shards that are searched.
	Shards []int
	// Slice, unless nil, keeps one part of the documents of those shards.
	Slice *Slice
	// Boost, unless nil, multiplies the query's scores.
	Boost *float32
	// Prefix goes before the index's name, wherever a search meets that.
	Prefix string
}

// IsAll reports whether the scope changes nothing.
func (s *Scope) IsAll() bool {
	return s.Filter == nil && s.Shards == nil && s.Slice == nil && s.Boost == nil && s.Prefix == ""
}

// Within returns a whole index as a scope shows it. That is valid for as long as the index is.
func (ix *Index) Within(ctx context.Context, scope Scope) (part *Index, err error) {
	if scope.IsAll() {
		return ix, nil
	}
	defer fault.Catch(&err)
	ix.enter()
	defer ix.leave()
	if ix.whole != nil {
		fault.Refuse(fault.IllegalArgument, "the index [%s] has a scope already", ix.Name)
	}
	part = &Index{Name: scope.Prefix + ix.Name, Config: ix.Config, Shards: ix.Shards, Cache: ix.Cache, whole: ix, scope: scope}
	if scope.Slice != nil {
		part.Shards = scope.Slice.of(ctx, part)
	}
	return part, nil
}

func (s *Scope) has(shard int) bool { return s.Shards == nil || slices.Contains(s.Shards, shard) }

// visits reports whether a request goes to one of the index's shards.
func (ix *Index) visits(r *Request, shard int) bool {
	return ix.scope.has(shard) && r.Visits(ix.Config.Routing, shard)
}

// boosted returns a search's query with the scope's boost.
func (s *Scope) boosted(q query.Query) query.Query {
	switch {
	case s.Boost == nil || *s.Boost == 1:
		return q
	case q == nil:
		q = query.MatchAll{}
	}
	return query.Boost{Query: q, By: *s.Boost}
}
