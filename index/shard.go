// Package index answers: how does one shard take writes, and keep them?
//
// A write is parsed and analysed outside any lock. Under one, it is checked against the document's
// version, numbered, and appended to the translog. It then lies in a buffer, until that is sealed into
// a segment. A [Reader] is the segments at one such moment, with their deletes. A refresh shows the
// latest reader to searches, a merge replaces it with one that has fewer segments, and a commit
// stores it, so that the translog can start anew.
package index

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/translog"
)

// Shard is one shard of an index. It is safe for concurrent use, and has no goroutine while it is idle.
// Whoever opens it for writing sees to it that nobody else does.
type Shard struct {
	opts    Options
	files   *files        // nil in memory
	log     *translog.Log // nil in memory, and if read-only
	opened  time.Time
	follows bool // it is read-only, and looks for newer commits

	ctx         context.Context // ends at Close
	cancel      context.CancelCauseFunc
	closing     atomic.Bool
	settings    atomic.Pointer[Settings] // in place of those in opts
	committed   atomic.Pointer[commit]   // the last, if the shard is writable
	visible     atomic.Pointer[Reader]   // as of the last refresh
	failure     atomic.Pointer[error]
	historyFrom atomic.Int64 // see [commit]
	settled     atomic.Int64 // see [Standing.Settled]
	settling    atomic.Int32 // counts those who wait for settled to rise
	generation  atomic.Int64 // of the translog, which the last commit has started

	// The locks are taken in this order.
	calls      sync.RWMutex // shared by each call and background task, and taken for good by Close
	relaying   sync.Mutex   // held by Relay
	committing sync.Mutex   // guards commits
	sealing    sync.Mutex   // held from the freezing of a buffer until its segment is in place
	editing    sync.Mutex   // held while the next reader is derived from the latest
	gate       sync.RWMutex // shared by writers, for whom it keeps active and frozen the same
	mu         sync.Mutex   // guards what follows

	active, frozen *buffer // the frozen one, if any, is being sealed
	spare          spares
	latest         *Reader // has all that is in no buffer
	sequence       sequence
	term           int64
	forgotten      instant // see [horizon]
	merges         merges
	retention      retention
	alarms         struct{ refresh, commit, sync, forget alarm }
	changed        chan struct{} // if anyone waits, closed when a reader is published or a merge ends

	commits commits
	tally   tally
}

func newShard(opts Options) *Shard {
	s := &Shard{opts: opts, opened: time.Now(), active: new(buffer), forgotten: math.MinInt64}
	s.settings.Store(new(opts.withDefaults()))
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.alarms.refresh.ring, s.alarms.commit.ring, s.alarms.sync.ring = s.inBackground(s.timedRefresh), s.inBackground(s.timedCommit), s.inBackground(s.sync)
	s.alarms.forget.ring = s.inBackground(s.forgetDeletes)
	return s
}

// start makes a reader the shard's first.
func (s *Shard) start(r *Reader) {
	s.latest, s.sequence, s.term = r, r.sequence.clone(), r.term
	s.settled.Store(r.sequence.Checkpoint)
	s.visible.Store(r.hold())
}

// enter begins a call, and leave ends it.
func (s *Shard) enter() error {
	if !s.calls.TryRLock() {
		return ErrClosed
	}
	return nil
}

func (s *Shard) leave() { s.calls.RUnlock() }

// change runs a call that needs a shard which is writable and sound.
func (s *Shard) change(ctx context.Context, work func() error) error {
	if s.opts.ReadOnly {
		return ErrReadOnly
	}
	return s.call(ctx, func() error {
		if err := s.failed(); err != nil {
			return err
		}
		return work()
	})
}

func (s *Shard) call(ctx context.Context, work func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.leave()
	return work()
}

// inBackground returns a task for an alarm. The work keeps its error as the shard's failure.
func (s *Shard) inBackground(work func() error) func() {
	return func() { _ = s.call(s.ctx, work) }
}

// Failure returns the [ErrFailed] of a shard that has failed, or else nil.
func (s *Shard) Failure() error { return s.failed() }

func (s *Shard) failed() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// fail ends the shard's writing because of cause, unless that is nil.
func (s *Shard) fail(cause error) error {
	if cause == nil {
		return nil
	}
	err := fmt.Errorf("%w: %w", ErrFailed, cause)
	if s.failure.CompareAndSwap(nil, &err) && s.opts.Failed != nil {
		s.opts.Failed(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.announce()
	return s.failed()
}

// await waits until done, which runs under mu, reports true.
func (s *Shard) await(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		if done() {
			s.mu.Unlock()
			return nil
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		if err := s.failed(); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.ctx.Done():
			return ErrClosed
		}
	}
}

// announce wakes those who wait. It needs mu.
func (s *Shard) announce() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Close waits for the calls under way, commits, and ends all background work. Readers stay valid until they are closed.
func (s *Shard) Close() error { return s.close(true) }

// Abandon is [Shard.Close] without the commit, for a shard that is to be removed.
func (s *Shard) Abandon() error { return s.close(false) }

func (s *Shard) close(commit bool) (err error) {
	if !s.closing.CompareAndSwap(false, true) {
		return ErrClosed
	}
	s.cancel(ErrClosed)
	s.calls.Lock()
	if s.log != nil && commit {
		err = s.commit()
	}
	return s.shutDown(err)
}

// shutDown releases all that the shard holds, and returns err or else what fails in that.
func (s *Shard) shutDown(err error) error {
	s.cancel(ErrClosed)
	s.sealing.Lock()
	defer s.sealing.Unlock()
	s.alarms.refresh.stop()
	s.alarms.commit.stop()
	s.alarms.sync.stop()
	s.alarms.forget.stop()
	if s.log != nil {
		if closed := s.log.Close(); err == nil {
			err = closed
		}
	}
	s.mu.Lock()
	latest := s.latest
	s.active, s.frozen, s.spare = new(buffer), nil, spares{}
	s.mu.Unlock()
	s.replaceVisible(nil).Close()
	latest.Close()
	s.files.close()
	return err
}
