package index

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/shardsmith/shardsmith/internal/translog"
)

// Apply carries out, as a replica, operations that a primary has numbered. They may come in any order and more than once.
// It returns when they are durable.
func (s *Shard) Apply(ctx context.Context, ops []Operation) error {
	return s.change(ctx, func() error {
		w := s.newWriter(ctx)
		defer w.recycle()
		err := w.apply(ops)
		return cmp.Or(s.settle(), err)
	})
}

func (w *writer) apply(ops []Operation) error {
	for group := range slices.Chunk(ops, groupActions) {
		w.forget()
		for _, op := range group {
			if op.Kind > NoOperation || op.SeqNo < 0 || op.PrimaryTerm < 1 || op.ID == "" && op.Kind != NoOperation {
				return invalid("operation %d lacks its kind, id, sequence number or primary term", op.SeqNo)
			}
			w.steps = append(w.steps, step{op: op})
		}
		if err := w.run(w.steps); err != nil {
			return err
		}
		for i := range w.steps {
			if st := &w.steps[i]; st.err != nil {
				return fmt.Errorf("operation %d, document %q: %w", st.op.SeqNo, st.op.ID, st.err)
			}
		}
	}
	return nil
}

// Standing is how far a replicated shard has come. Sequence numbers are -1 before the first.
type Standing struct {
	// Term is the highest primary term that the shard has taken on.
	Term int64
	// Settled is the sequence number up to which all operations are durable, and Max the highest of any.
	Settled, Max int64
	// Acknowledged is the highest checkpoint that [Shard.Acknowledge] is known to have had. It is -1 with
	// [Settings.Async], since operations that every copy once had may then be lost.
	Acknowledged int64
}

// Standing returns how far the shard has come.
func (s *Shard) Standing() Standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	standing := Standing{s.term, s.settled.Load(), s.sequence.max(), s.retention.checkpoint}
	if s.settings.Load().Async {
		standing.Acknowledged = -1
	}
	return standing
}

// Follow takes on a primary term, durably.
func (s *Shard) Follow(ctx context.Context, term int64) error {
	return s.change(ctx, func() error {
		if err := s.raiseTerm(term); err != nil {
			return err
		}
		return s.commit()
	})
}

func (s *Shard) raiseTerm(term int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if term < s.term {
		return invalid("the primary term %d is below the shard's, which is %d", term, s.term)
	}
	if term > s.term {
		s.term, s.active.written = term, true
	}
	return nil
}

// Promote is [Shard.Follow] for a new primary: it also fills the gaps in the sequence numbers with no-ops.
func (s *Shard) Promote(ctx context.Context, term int64) error {
	return s.change(ctx, func() error {
		if err := s.raiseTerm(term); err != nil {
			return err
		}
		w := s.newWriter(ctx)
		defer w.recycle()
		for {
			s.mu.Lock()
			missing := s.sequence.missing(groupActions)
			s.mu.Unlock()
			if len(missing) == 0 {
				return cmp.Or(s.commit(), s.settle())
			}
			ops := make([]Operation, len(missing))
			for i, seqNo := range missing {
				ops[i] = Operation{Kind: NoOperation, SeqNo: seqNo, PrimaryTerm: term}
			}
			if err := w.apply(ops); err != nil {
				return err
			}
		}
	})
}

// Acknowledge tells a replicated shard that every copy has the operations up to checkpoint, so
// that it will never roll back below that, and that nobody needs history below keepFrom.
// The next commit lets go of what that frees.
func (s *Shard) Acknowledge(checkpoint, keepFrom int64) {
	if !s.opts.Replicated || s.log == nil || s.enter() != nil {
		return
	}
	defer s.leave()
	s.log.SetCheckpoint(checkpoint)
	s.mu.Lock()
	defer s.mu.Unlock()
	if next := (retention{max(checkpoint, s.retention.checkpoint), keepFrom}); next != s.retention {
		s.retention = next
		s.planCommit()
	}
}

// History yields the operations from a sequence number on, in the order in which the shard took them.
// Sources are valid until the next batch. If the shard no longer has them all, the error is [ErrHistoryGone].
func (s *Shard) History(from int64) iter.Seq2[[]Operation, error] {
	return func(yield func([]Operation, error) bool) {
		// Only once the reading has begun is the translog sure to stay.
		begun := false
		check := func() error {
			if !begun && (s.log == nil || max(from, 0) < s.historyFrom.Load()) {
				return ErrHistoryGone
			}
			return nil
		}
		err := check()
		if s.closing.Load() {
			err = ErrClosed
		}
		if err == nil {
			for ops, failure := range s.log.Read(0, from) {
				if err = cmp.Or(check(), failure); err != nil {
					break
				}
				if begun = true; !yield(ops, nil) {
					return
				}
			}
		}
		if err = cmp.Or(err, check()); err != nil {
			yield(nil, err)
		}
	}
}

// RollBack undoes the operations above a sequence number, which is not below the global checkpoint,
// in the folder of a replicated shard that is closed. If it fails, it has undone all of them or none.
func RollBack(dir Dir, seqNo int64) error {
	if err := dir.Sync(); err != nil {
		return err
	}
	kept, _, err := newFiles(dir).keptCommits()
	if err != nil {
		return err
	}
	last, safe := kept[len(kept)-1], len(kept)-1
	for safe >= 0 && kept[safe].Sequence.max() > seqNo {
		safe--
	}
	if safe < 0 {
		return invalid("the shard keeps no commit to roll back to the sequence number %d", seqNo)
	}
	if last.Generation == 0 {
		return nil
	}
	log, err := translog.Open(dir, kept[0].Generation)
	if err != nil {
		return err
	}
	next := *kept[safe]
	next.number, next.Older, next.HistoryFrom = last.number+1, last.Older[:safe], min(last.HistoryFrom, seqNo+1)
	next.PrimaryTerm = last.PrimaryTerm
	if checkpoint := log.Checkpoint(); seqNo < checkpoint {
		err = invalid("the sequence number %d is below the global checkpoint, which is %d", seqNo, checkpoint)
	} else if err = next.write(dir); err == nil {
		err = log.Void(seqNo)
	}
	return cmp.Or(err, log.Close())
}
