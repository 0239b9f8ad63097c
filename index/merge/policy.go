// Package merge answers: which segments should become one?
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

// Tiered is the default policy. Its zero value has the defaults.
type Tiered struct {
	// SegmentsPerTier is how many segments of about one size make a merge. The default is 10.
	SegmentsPerTier int
	// MaxAtOnce limits the segments of one merge. The default is 30.
	MaxAtOnce int
	// MaxBytes limits the size of what a merge makes. The default is 5 GiB.
	MaxBytes int64
	// MaxDeleted is the share of deleted documents above which they are reclaimed. The default is 0.2.
	MaxDeleted float64
}

// Next implements [Policy].
func (t Tiered) Next(segments []Segment) []int { panic("unwritten") }

// Down returns the policy of a forced merge: it leaves at most so many segments, and with 1 no deleted documents.
func Down(segments int) Policy { panic("unwritten") }

// Expunge returns the policy of a forced merge that rewrites each segment with more than a share of deleted documents.
func Expunge(share float64) Policy { panic("unwritten") }
