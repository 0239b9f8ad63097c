// Package merge answers: which segments should become one?
//
// The policies here merge only neighbours, so documents keep the order in which they were written.
package merge

// Segment is what a policy knows of a segment.
type Segment struct {
	Bytes int64
	// Docs counts nested and deleted documents too.
	Docs, Deleted int
	// Merging says that the segment is part of a merge that is under way, and cannot be in another.
	Merging bool
}

// Policy chooses merges. A shard asks it after each change of its segments, so it must be quick.
// Several shards may ask at once.
type Policy interface {
	// Next is given a shard's segments, in the order of their documents, and returns the indexes of
	// those to merge next, or none. A single one is rewritten without its deleted documents.
	// The result takes the place of the first. The shard asks again until there are none.
	Next(segments []Segment) []int
}

func (s Segment) deletedShare() float64 {
	if s.Deleted == 0 {
		return 0
	}
	return float64(s.Deleted) / float64(s.Docs)
}

// liveBytes estimates what a merge keeps of the segment, which is also what it costs.
func (s Segment) liveBytes() float64 { return float64(s.Bytes) * (1 - s.deletedShare()) }

// span returns the indexes from start up to, and without, end.
func span(start, end int) []int {
	indexes := make([]int, end-start)
	for i := range indexes {
		indexes[i] = start + i
	}
	return indexes
}
