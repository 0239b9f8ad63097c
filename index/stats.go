package index

import (
	"slices"
	"strings"
	"sync/atomic"
)

// Stats describes a shard.
type Stats struct {
	// Documents and Deleted count roots as of the last refresh.
	Documents, Deleted, Segments int
	// SegmentBytes is the size of the segments, TranslogBytes that of the operations kept, and BufferBytes the memory of those in no segment.
	SegmentBytes, TranslogBytes, BufferBytes int64
	// Merging counts the merges under way.
	Merging int
	// MergeError is why a merge has failed. It is tried again after the next commit, and the error stays at least until then.
	MergeError error
	// MaxSeqNo is the highest sequence number, and LocalCheckpoint the highest up to which none is missing.
	MaxSeqNo, LocalCheckpoint, GlobalCheckpoint, PrimaryTerm int64
	// LastCommit is the number of the commit that counts.
	LastCommit int64
	// Merges counts those done since the shard was opened, and the other two what its timers have done.
	Merges, TimedRefreshes, TimedCommits int64
}

// tally counts what a shard has done since it was opened.
type tally struct{ segments, merges, timedRefreshes, timedCommits atomic.Int64 }

func (s *Shard) timedRefresh() error {
	s.tally.timedRefreshes.Add(1)
	return s.refresh()
}

func (s *Shard) timedCommit() error {
	before := s.committed.Load()
	err := s.commit()
	if s.committed.Load() != before {
		s.tally.timedCommits.Add(1)
	}
	return err
}

// Stats describes the shard.
func (s *Shard) Stats() Stats {
	s.mu.Lock()
	stats := Stats{
		BufferBytes: int64(s.buffered()), Merging: s.merges.running, MergeError: s.merges.err, PrimaryTerm: s.term,
		MaxSeqNo: s.sequence.max(), LocalCheckpoint: s.sequence.Checkpoint, GlobalCheckpoint: s.sequence.Checkpoint,
		Merges: s.tally.merges.Load(), TimedRefreshes: s.tally.timedRefreshes.Load(), TimedCommits: s.tally.timedCommits.Load(),
	}
	if last := s.committed.Load(); last != nil {
		stats.LastCommit = last.number
	}
	if s.opts.Replicated {
		stats.GlobalCheckpoint = s.retention.checkpoint
	}
	s.mu.Unlock()
	if r := s.visible.Load(); r != nil {
		for _, p := range r.parts {
			stats.Documents, stats.Deleted = stats.Documents+p.rootCount-p.deadRoots, stats.Deleted+p.deadRoots
			stats.Segments, stats.SegmentBytes = stats.Segments+1, stats.SegmentBytes+int64(len(p.data))
		}
	}
	if s.log != nil {
		stats.TranslogBytes = s.log.Size(0)
	}
	return stats
}

// SegmentStats describes a segment. Docs counts the documents that are not deleted, nested ones too.
type SegmentStats struct {
	Name          string
	Docs, Deleted int
	Bytes         int64
	Committed     bool
	// Generation numbers the segments in the order in which this Shard has opened them.
	Generation int64
	// HeapBytes is 0 for a segment that is read from its file.
	HeapBytes int64
}

// Segments describes the segments of one of the shard's readers.
func (s *Shard) Segments(r *Reader) []SegmentStats {
	stats, last := make([]SegmentStats, len(r.parts)), s.committed.Load()
	for i, p := range r.parts {
		stats[i] = SegmentStats{
			Name: strings.TrimSuffix(p.name, segmentSuffix), Docs: p.Docs() - p.deadDocs, Deleted: p.deadDocs, Bytes: int64(len(p.data)),
			Committed:  last != nil && slices.ContainsFunc(last.Segments, func(c committedSegment) bool { return c.Name == p.name }),
			Generation: p.generation,
		}
		if p.mapped == nil {
			stats[i].HeapBytes = stats[i].Bytes
		}
	}
	return stats
}
