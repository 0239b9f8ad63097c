package index

import (
	"slices"
	"strings"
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
}

// Stats describes the shard.
func (s *Shard) Stats() Stats {
	s.mu.Lock()
	stats := Stats{
		BufferBytes: int64(s.buffered()), Merging: s.merges.running, MergeError: s.merges.err, PrimaryTerm: s.term,
		MaxSeqNo: s.sequence.max(), LocalCheckpoint: s.sequence.Checkpoint, GlobalCheckpoint: s.sequence.Checkpoint,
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
}

// Segments describes the segments of one of the shard's readers.
func (s *Shard) Segments(r *Reader) []SegmentStats {
	stats, last := make([]SegmentStats, len(r.parts)), s.committed.Load()
	for i, p := range r.parts {
		stats[i] = SegmentStats{
			Name: strings.TrimSuffix(p.name, segmentSuffix), Docs: p.Docs() - p.deadDocs, Deleted: p.deadDocs, Bytes: int64(len(p.data)),
			Committed: last != nil && slices.ContainsFunc(last.Segments, func(c committedSegment) bool { return c.Name == p.name }),
		}
	}
	return stats
}
