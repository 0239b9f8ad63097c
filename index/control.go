package index

import "context"

// SetSettings replaces the settings of an open shard.
func (s *Shard) SetSettings(settings Settings) {
	if s.enter() != nil {
		return
	}
	defer s.leave()
	next := settings.withDefaults()
	if old := s.settings.Swap(&next); old.RefreshInterval != next.RefreshInterval {
		s.alarms.refresh.reset(next.RefreshInterval)
		s.mu.Lock()
		s.announce()
		s.mu.Unlock()
	}
	if !s.opts.ReadOnly {
		s.editing.Lock()
		defer s.editing.Unlock()
		s.startMerges()
		s.planForgetting()
	}
	if s.log != nil && s.log.Size(0) > s.log.Size(s.generation.Load()) { // less of it may be wanted now
		s.planCommit()
	}
}

// Buffered returns the memory of the writes that are in no segment yet.
func (s *Shard) Buffered() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffered()
}

func (s *Shard) buffered() int {
	if s.frozen != nil {
		return s.active.bytes + s.frozen.bytes
	}
	return s.active.bytes
}

// Shrink frees that memory, for an owner whose shards share a budget. It shows no write to searches.
func (s *Shard) Shrink(ctx context.Context) error {
	return s.change(ctx, func() error {
		err := s.seal()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.spare = spares{}
		return err
	})
}
