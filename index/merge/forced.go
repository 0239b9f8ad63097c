package merge

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/segment"
)

// Down returns the policy of a forced merge: it leaves at most so many segments, and with 1 (or less) no
// deleted documents. The segments may be of any size, but hold at most [segment.MaxDocs] documents.
// It chooses nothing while a merge is under way, whose result may be all that it takes.
func Down(segments int) Policy { return down(max(1, segments)) }

type down int

func (d down) Next(segments []Segment) []int {
	if slices.ContainsFunc(segments, func(s Segment) bool { return s.Merging }) {
		return nil
	}
	for width := len(segments) - int(d) + 1; width > 1; width-- {
		if run := cheapest(segments, width); run != nil {
			return run
		}
	}
	if d == 1 {
		return expunge(0).Next(segments)
	}
	return nil
}

// cheapest returns the run of so many neighbours that keeps the fewest bytes, of those that fit one segment.
func cheapest(segments []Segment, width int) []int {
	var bytes float64
	var docs int64
	end, least := 0, math.Inf(1)
	for i, s := range segments {
		bytes, docs = bytes+s.liveBytes(), docs+int64(s.Docs)
		if i >= width {
			bytes, docs = bytes-segments[i-width].liveBytes(), docs-int64(segments[i-width].Docs)
		}
		if i+1 >= width && docs <= segment.MaxDocs && bytes < least {
			end, least = i+1, bytes
		}
	}
	if end == 0 {
		return nil
	}
	return span(end-width, end)
}

// Expunge returns the policy of a forced merge that rewrites each segment with more than a share of deleted documents.
func Expunge(share float64) Policy { return expunge(share) }

type expunge float64

func (e expunge) Next(segments []Segment) []int {
	for i, s := range segments {
		if s.Deleted > 0 && s.deletedShare() > float64(e) && !s.Merging {
			return span(i, i+1)
		}
	}
	return nil
}
