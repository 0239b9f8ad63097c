package index

import (
	"context"
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/internal/translog"
)

// Init makes a shard of a folder that holds only the named native segments, if any, which are synced. It renames them.
func Init(dir Dir, segments ...string) error { return InitAfter(dir, Revision{SeqNo: -1}, segments...) }

// InitAfter is [Init] for the segments of a shard that had come to a write, which none of them may hold.
func InitAfter(dir Dir, last Revision, segments ...string) error {
	renamed := make([]string, len(segments))
	for i, name := range segments {
		renamed[i] = newName(segmentSuffix)
		if err := dir.Rename(name, renamed[i]); err != nil {
			return err
		}
	}
	s, err := OpenSegments(dir, Options{}, renamed...)
	if err != nil {
		return err
	}
	r := s.latest
	r.sequence.Checkpoint, r.term = max(r.sequence.Checkpoint, last.SeqNo), max(r.term, last.PrimaryTerm)
	return s.shutDown(r.describe(1).write(dir))
}

// OpenSegments opens, read-only, the shard that [Init] would make.
func OpenSegments(dir Dir, opts Options, segments ...string) (*Shard, error) {
	opts.ReadOnly = true
	s := newShard(opts)
	s.files = newFiles(dir)
	m := emptyMoment
	var parts []*part
	for _, name := range segments {
		seg, err := s.openSegment(name)
		if err != nil {
			return nil, err
		}
		defer seg.release()
		if seg.Docs() == 0 {
			continue
		}
		parts = append(parts, wholePart(seg))
		err = seg.Try(func() {
			_, seqNo := seg.seqNos.Bounds()
			_, term := seg.terms.Bounds()
			m.sequence.Checkpoint, m.term = max(m.sequence.Checkpoint, seqNo), max(m.term, term)
		})
		if err != nil {
			return nil, err
		}
	}
	s.start(newReader(m, parts))
	return s, nil
}

var emptyMoment = moment{sequence: sequence{Checkpoint: -1}, term: 1}

// InMemory returns an empty shard that has no files.
func InMemory(opts Options) *Shard {
	s := newShard(opts)
	s.start(newReader(emptyMoment, nil))
	return s
}

// Open opens a folder that [Init] has made a shard, or that holds the files of a [Reader.Copy], and replays its translog.
func Open(ctx context.Context, dir Dir, opts Options) (*Shard, error) {
	s := newShard(opts)
	s.files = newFiles(dir)
	if opts.ReadOnly {
		r, err := s.loadLast(nil)
		if err != nil {
			return nil, err
		}
		s.start(r)
		s.follows = true
		s.alarms.refresh.set(s.settings.Load().RefreshInterval)
		return s, nil
	}
	if opts.Mappings == nil {
		return nil, errors.New("a writable shard needs Mappings")
	}
	// What a killed process has left may not be durable yet.
	if err := dir.Sync(); err != nil {
		return nil, err
	}
	kept, names, err := s.files.keptCommits()
	if err != nil {
		return nil, err
	}
	s.commits.kept = kept
	r, err := s.load(s.commits.last(), nil)
	if err != nil {
		return nil, err
	}
	for _, c := range kept {
		s.files.hold(c.files()...)
	}
	s.files.sweep(names)
	s.start(r)
	if err := s.recover(ctx); err != nil {
		s.cancel(ErrClosed)
		s.calls.Lock()
		return nil, s.shutDown(err)
	}
	return s, nil
}

// recover replays what the last commit lacks, and commits that.
func (s *Shard) recover(ctx context.Context) (err error) {
	last := s.commits.last()
	s.committed.Store(last)
	s.historyFrom.Store(last.HistoryFrom)
	s.generation.Store(last.Generation)
	if last.Generation == 0 {
		s.log, err = translog.Create(s.files.Dir)
	} else {
		s.log, err = translog.Open(s.files.Dir, s.commits.kept[0].Generation)
		s.commits.reader = s.latest
	}
	if err != nil {
		s.log = nil
		return err
	}
	if s.retention = keepNothing; s.opts.Replicated {
		s.retention = retention{s.log.Checkpoint(), last.HistoryFrom}
	}
	s.commits.retention = s.retention
	// A crash may have come between the last commit and its trimming.
	if err := s.trim(); err != nil {
		return err
	}
	if err := s.replay(ctx, last); err != nil {
		return err
	}
	if err := s.commit(); err != nil {
		return err
	}
	s.settled.Store(s.sequence.Checkpoint)
	if err := s.refresh(); err != nil {
		return err
	}
	s.resumeMerges()
	s.planForgetting()
	return nil
}

func (s *Shard) replay(ctx context.Context, from *commit) error {
	// A commit in between would start the translog after operations that it lacks.
	s.committing.Lock()
	defer s.committing.Unlock()
	w := s.newWriter(ctx)
	defer w.recycle()
	w.replaying = true
	for ops, err := range s.log.Read(from.Generation, from.Sequence.Checkpoint+1) {
		if err == nil {
			err = w.apply(ops)
		}
		if err != nil {
			_ = s.fail(err) // which keeps it from being committed in part
			return fmt.Errorf("replay the translog in %s: %w", s.files.Path(""), err)
		}
	}
	return nil
}
