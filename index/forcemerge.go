package index

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/index/merge"
)

// ForceMerge refreshes, merges as a policy such as [merge.Down] says until that is content, and commits.
// It leaves alone what is written meanwhile.
func (s *Shard) ForceMerge(ctx context.Context, policy merge.Policy) error {
	return s.change(ctx, func() error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(s.ctx, func() { cancel(ErrClosed) })()
		if err := s.refresh(); err != nil {
			return err
		}
		if err := s.mergeAll(ctx, policy); err != nil {
			return err
		}
		if err := s.refresh(); err != nil {
			return err
		}
		return s.commit()
	})
}

func (s *Shard) mergeAll(ctx context.Context, policy merge.Policy) error {
	segments, described, err := s.reserveAll(ctx)
	defer func() {
		s.mu.Lock()
		s.merges.resting = append(s.merges.resting, segments...)
		if err == nil {
			s.merges.forcing = false
		}
		s.announce()
		s.mu.Unlock()
		s.resumeMerges()
	}()
	if err != nil {
		return err
	}
	for {
		chosen, err := ask(policy, described)
		if len(chosen) == 0 {
			return err
		}
		inputs := make([]*sealed, len(chosen))
		for i, at := range chosen {
			inputs[i] = segments[at]
		}
		result, err := s.merge(ctx, inputs, true)
		if err != nil {
			return err
		}
		for _, at := range slices.Backward(chosen) {
			segments, described = slices.Delete(segments, at, at+1), slices.Delete(described, at, at+1)
		}
		if result != nil {
			segments = slices.Insert(segments, chosen[0], result)
			described = slices.Insert(described, chosen[0], wholePart(result).describe(false))
		}
	}
}

// reserveAll waits until no other merge is under way, and takes every segment for a forced one.
func (s *Shard) reserveAll(ctx context.Context) (segments []*sealed, described []merge.Segment, err error) {
	s.pauseMerges(1)
	defer s.pauseMerges(-1)
	err = s.await(ctx, func() bool {
		if s.merges.running > 0 || s.merges.forcing {
			return false
		}
		s.merges.forcing, s.merges.resting = true, nil
		for _, p := range s.latest.parts {
			segments, described, p.reserved = append(segments, p.sealed), append(described, p.describe(false)), true
		}
		return true
	})
	return segments, described, err
}

func (s *Shard) pauseMerges(by int) {
	s.editing.Lock()
	defer s.editing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.merges.paused += by
}
