package merge

import "github.com/shardsmith/shardsmith/segment"

// Tiered is the default policy. Its zero value has the defaults, as has any field that is not positive.
//
// It merges neighbours when the result is several times the largest of them, so the number of times
// that a document is rewritten, like the number of segments, grows with the logarithm of the
// shard's size. That holds from segments of one document up. Sizes leave out deleted documents.
type Tiered struct {
	// SegmentsPerTier is how many segments of about one size make a merge: at least 2. The default is 10.
	SegmentsPerTier int
	// MaxAtOnce limits the segments of one merge, and so SegmentsPerTier too. The default is 30.
	MaxAtOnce int
	// MaxBytes limits the size of what a merge of several segments makes. The default is 5 GiB.
	MaxBytes int64
	// MaxDeleted is the share of deleted documents above which they are reclaimed. The default is 0.2.
	MaxDeleted float64
}

const (
	// evenness is the least that a tier's average segment may be, as a share of its largest.
	evenness = 0.75
	// lastGrowth is how many times its largest segment a merge must make if a limit on size cuts it short.
	lastGrowth = 1.5
	// A run of minStranded segments is stranded if a later one is strandedRatio times each of them.
	minStranded, strandedRatio = 3, 2
)

// Next implements [Policy].
func (t Tiered) Next(segments []Segment) []int {
	t = t.withDefaults()
	var room [128]float64
	sizes := room[:0]
	for i, s := range segments {
		if s.Deleted > 0 && s.Deleted == s.Docs && !s.Merging {
			return span(i, i+1) // costs nothing
		}
		sizes = append(sizes, s.liveBytes())
	}
	if run := t.tier(segments, sizes); run != nil {
		return run
	}
	if run := t.stranded(segments, sizes); run != nil {
		return run
	}
	return t.reclaim(segments)
}

func (t Tiered) withDefaults() Tiered {
	t.MaxAtOnce = max(2, positiveOr(t.MaxAtOnce, 30))
	t.SegmentsPerTier = min(max(2, positiveOr(t.SegmentsPerTier, 10)), t.MaxAtOnce)
	t.MaxBytes, t.MaxDeleted = positiveOr(t.MaxBytes, 5<<30), positiveOr(t.MaxDeleted, 0.2)
	return t
}

func positiveOr[T int | int64 | float64](given, fallback T) T {
	if given > 0 {
		return given
	}
	return fallback
}

// run sums up neighbours that might become one segment.
type run struct {
	bytes, largest float64
	docs           int64
}

// add takes one more segment into the run, unless the result would be too large.
func (r *run) add(bytes float64, docs int, maxBytes int64) bool {
	if r.bytes+bytes > float64(maxBytes) || r.docs+int64(docs) > segment.MaxDocs {
		return false
	}
	r.bytes, r.docs = r.bytes+bytes, r.docs+int64(docs)
	if bytes > r.largest {
		r.largest = bytes
	}
	return true
}

// tier returns the first run, as long as may be, that makes a segment of the next tier or one that can grow no more.
func (t Tiered) tier(segments []Segment, sizes []float64) []int {
	growth := evenness * float64(t.SegmentsPerTier)
	for start := range segments {
		var r run
		end := 0
		for i := start; i < len(segments) && i-start < t.MaxAtOnce && !segments[i].Merging; i++ {
			if !r.add(sizes[i], segments[i].Docs, t.MaxBytes) {
				if i-start > 1 && r.bytes >= lastGrowth*r.largest {
					end = i
				}
				break
			}
			// Among sizes so uneven that the widest merge falls short, half the growth must do.
			if width := i + 1 - start; width >= t.SegmentsPerTier && r.bytes >= growth*r.largest ||
				width == t.MaxAtOnce && r.bytes >= max(lastGrowth, growth/2)*r.largest {
				end = i + 1
			}
		}
		if end > 0 {
			return span(start, end)
		}
	}
	return nil
}

// stranded returns small segments that lie before a larger one, where no new ones will come to fill their tier.
func (t Tiered) stranded(segments []Segment, sizes []float64) []int {
	var later float64
	for end := len(segments) - 1; end > 0; end-- {
		later = max(later, sizes[end])
		var r run
		start := end
		for start > 0 && end-start < t.MaxAtOnce && sizes[start-1]*strandedRatio <= later &&
			!segments[start-1].Merging && r.add(sizes[start-1], segments[start-1].Docs, t.MaxBytes) {
			start--
		}
		if end-start >= min(minStranded, t.MaxAtOnce) {
			return span(start, end)
		}
	}
	return nil
}

// reclaim returns the segment with the highest share of deleted documents, if the shard has too many by
// number or by size. That share is then above MaxDeleted too, so a few deletes never cost a large rewrite.
func (t Tiered) reclaim(segments []Segment) []int {
	var docs, deletedDocs, bytes, deletedBytes, worstShare float64
	worst := -1
	for i, s := range segments {
		if s.Merging { // its deleted documents are as good as gone
			docs, bytes = docs+float64(s.Docs-s.Deleted), bytes+s.liveBytes()
			continue
		}
		share := s.deletedShare()
		docs, deletedDocs = docs+float64(s.Docs), deletedDocs+float64(s.Deleted)
		bytes, deletedBytes = bytes+float64(s.Bytes), deletedBytes+share*float64(s.Bytes)
		if share > worstShare {
			worst, worstShare = i, share
		}
	}
	if deletedDocs > t.MaxDeleted*docs || deletedBytes > t.MaxDeleted*bytes {
		return span(worst, worst+1)
	}
	return nil
}
