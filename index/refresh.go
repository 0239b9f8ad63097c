package index

import (
	"context"
	"runtime"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// Refresh shows all writes so far to the readers that follow.
func (s *Shard) Refresh(ctx context.Context) error { return s.call(ctx, s.refresh) }

// AwaitRefresh waits until a refresh has shown all writes so far. If none is due, it refreshes.
func (s *Shard) AwaitRefresh(ctx context.Context) error {
	if s.settings.Load().RefreshInterval < 0 || s.opts.ReadOnly {
		return s.Refresh(ctx)
	}
	return s.change(ctx, func() error {
		s.mu.Lock()
		cut := s.latest.cut
		if s.frozen != nil {
			cut++
		}
		if s.active.written {
			cut++
		}
		s.mu.Unlock()
		s.alarms.refresh.set(s.settings.Load().RefreshInterval)
		shown := false
		err := s.await(ctx, func() bool {
			shown = s.visible.Load().cut >= cut
			return shown || s.settings.Load().RefreshInterval < 0
		})
		if err != nil || shown {
			return err
		}
		return s.refresh()
	})
}

// Latest returns a reader of all writes so far, without showing them to other readers.
func (s *Shard) Latest(ctx context.Context) (r *Reader, err error) {
	err = s.call(ctx, func() (err error) {
		if s.opts.ReadOnly {
			err = s.follow()
		} else {
			err = s.seal()
		}
		if err == nil {
			r = s.holdLatest()
		}
		return err
	})
	return r, err
}

func (s *Shard) holdLatest() *Reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest.hold()
}

func (s *Shard) refresh() error {
	if s.opts.ReadOnly {
		return s.follow()
	}
	if err := s.seal(); err != nil {
		return err
	}
	s.mu.Lock()
	old := s.show()
	s.mu.Unlock()
	old.Close()
	return nil
}

// show publishes the latest reader, and returns the one that the caller is to close. It needs mu.
func (s *Shard) show() *Reader {
	s.announce()
	return s.replaceVisible(s.latest.hold())
}

// seal puts all writes so far into the latest reader.
func (s *Shard) seal() error {
	s.sealing.Lock()
	defer s.sealing.Unlock()
	if b, m := s.freeze(func() bool { return !s.active.empty() }); b != nil {
		return s.fail(s.install(b, m))
	}
	return s.failed()
}

// sealAside starts a new buffer if it still has to, once the one before has been sealed, and seals in the background.
func (s *Shard) sealAside(needed func() bool) {
	s.sealing.Lock()
	b, m := s.freeze(needed)
	if b == nil {
		s.sealing.Unlock()
		return
	}
	go func() {
		defer s.sealing.Unlock()
		_ = s.fail(s.install(b, m))
	}()
}

// freeze returns the active buffer if needed, which runs under mu, says so. Writers then go on in a new one.
func (s *Shard) freeze(needed func() bool) (*buffer, moment) {
	s.gate.Lock()
	defer s.gate.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed() != nil || !needed() {
		return nil, moment{}
	}
	s.frozen, s.active = s.active, s.spare.takeBuffer()
	return s.frozen, moment{cut: s.latest.cut + 1, sequence: s.sequence.clone(), term: s.term}
}

// install makes the frozen buffer a segment of the latest reader, and deletes the documents that it replaces.
func (s *Shard) install(b *buffer, m moment) (err error) {
	defer fault.Contain(&err, "sealing the buffer")
	src, err := b.sealSorted()
	if err != nil {
		return err
	}
	seg, err := s.writeSegment(context.Background(), src, writing{workers: runtime.GOMAXPROCS(0)})
	if err != nil {
		return err
	}
	if seg != nil {
		defer seg.release()
	}
	buried, err := s.bury(b, &m)
	if err != nil {
		return err
	}
	defer buried.release()
	s.editing.Lock()
	defer s.editing.Unlock()
	parts, err := s.latest.withoutShadowed(b)
	if err != nil {
		return err
	}
	if seg != nil {
		parts = append(parts, wholePart(seg))
	}
	s.gate.Lock()
	s.mu.Lock()
	old := s.advance(m, parts)
	s.frozen = nil
	s.mu.Unlock()
	s.gate.Unlock()
	old.Close()

	spare := b.emptied()
	s.mu.Lock()
	s.spare = spare
	s.mu.Unlock()
	s.startMerges()
	s.planForgetting()
	return nil
}

// advance replaces the latest reader, and returns the one that the caller is to close. It needs editing and mu.
func (s *Shard) advance(m moment, parts []*part) (old *Reader) {
	parts = slices.DeleteFunc(parts, func(p *part) bool { return p.deadDocs == p.Docs() && !p.reserved })
	old, s.latest = s.latest, newReader(m, parts)
	return old
}

// withoutShadowed returns the reader's parts without the documents that a buffer has replaced or deleted.
func (r *Reader) withoutShadowed(b *buffer) ([]*part, error) {
	dead := map[*part][]int{}
	var room [64]byte
	idTerm := room[:0]
	for record := range b.records.all() {
		if record.shadows {
			idTerm = appendIDTerm(idTerm[:0], record.id)
			p, root, err := r.find(idTerm, probeOf(idTerm))
			if err != nil {
				return nil, err
			}
			dead[p] = append(dead[p], root)
		}
	}
	parts := make([]*part, len(r.parts), len(r.parts)+1)
	for i, p := range r.parts {
		parts[i] = p.without(dead[p])
	}
	return parts, nil
}
