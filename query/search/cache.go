package search

import (
	"context"

	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// FilterCache remembers the matches of the costly filters that recur, for any number of searches and
// indices. It forgets those that were used longest ago.
// Call its Drop with a segment that is closed, to free that one's entries at once.
type FilterCache = filter.Cache

// NewFilterCache returns a cache that takes at most so many bytes.
func NewFilterCache(bytes int) *FilterCache { return filter.NewCache(bytes) }

// newShard starts a pass over some of the index's segments, with its cache.
func (ix *Index) newShard(ctx context.Context, views []View) *plan.Shard {
	shard := plan.NewShard(ctx, views, nil)
	if shard.Mapping = ix.Config.Mapping; ix.Cache != nil {
		shard.Cache = ix.Cache
	}
	return shard
}
