package search

import "github.com/shardsmith/shardsmith/internal/filter"

// FilterCache is a [Cache] of the costly filters that recur. It forgets those that were used longest ago.
// Call its Drop with a segment that is closed, to free that one's entries at once.
type FilterCache = filter.Cache

// NewFilterCache returns a cache that takes at most so many bytes.
func NewFilterCache(bytes int) *FilterCache { return filter.NewCache(bytes) }
