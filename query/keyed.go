package query

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment"
)

// termsWithin matches the documents with a term in any of the spans, which it takes over. For a key of a flattened field
// it searches the terms of all keys, so that no segment has to make a field of that one.
func termsWithin(f *mapping.Field, spans ...filter.Span) plan.Node {
	if f.Keyed == nil {
		return &filter.Terms{Field: f.Segment, Choice: filter.Join(spans...)}
	}
	for i, span := range spans {
		if spans[i].From = segment.AppendKeyed(nil, f.Key, span.From); span.To == nil {
			_, spans[i].To = segment.KeyBounds(f.Key)
		} else {
			spans[i].To = segment.AppendKeyed(nil, f.Key, span.To)
		}
	}
	return &filter.Terms{Field: f.Keyed, Choice: filter.Join(spans...)}
}
