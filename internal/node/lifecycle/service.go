package lifecycle

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/node/settings"
)

// Service takes the steps of all indices, while its node is the one in charge.
type Service struct {
	node    *node.Node
	backups *backup.Service
	tender  *node.Tender
	merging atomic.Bool

	// These are the passes' own. tried has, by an index's UUID, its last attempt since the last poll.
	polled time.Time
	tried  map[string]attempt
}

// attempt tells apart the occasions for a step that is costly, or has failed.
type attempt struct {
	place   int
	version int64
	failed  bool
}

// Start returns a service that is at work until [Service.Stop]. While no index has a policy it sets no timer.
func Start(n *node.Node, backups *backup.Service) *Service {
	s := &Service{node: n, backups: backups, tender: n.NewTender(), tried: map[string]attempt{}}
	s.tender.Follow(s.pass)
	return s
}

// Stop ends the work. Whatever is under way is taken up again later.
func (s *Service) Stop() { s.tender.Stop() }

// pass takes one step of each index that can take one, which leads to another state and so to another pass.
func (s *Service) pass(ctx context.Context, state *meta.State) time.Duration {
	var names []string
	for name, x := range state.Indices {
		if x.Policy() != "" || x.Progress != nil {
			names = append(names, name)
		}
	}
	if len(names) == 0 || state.Lifecycle.PoliciesStopped || !s.node.InCharge(state) {
		s.polled = time.Time{}
		return 0
	}
	interval := settings.Duration(state, settings.PollInterval)
	if time.Since(s.polled) >= interval {
		s.polled = time.Now()
		clear(s.tried)
	}
	slices.Sort(names)
	at := s.momentOf(state)
	for i := 0; i < len(names) && ctx.Err() == nil; i++ {
		if x := state.Indices[names[i]]; s.tend(ctx, at, x) != nil {
			delete(s.tried, x.UUID)
			interval = min(interval, time.Since(s.polled)+node.RetryAfter)
		}
	}
	return max(interval-time.Since(s.polled), time.Millisecond)
}

// tend fails only if the state cannot be changed.
func (s *Service) tend(ctx context.Context, at *moment, x *meta.Index) error {
	m := at.manage(x)
	if m == nil {
		return s.forget(ctx, x.Name)
	}
	if !m.mayMove() {
		delete(s.tried, m.UUID)
		return nil
	}
	this, next := attempt{m.place(), m.stored.Version, m.progress.Failure != nil}, m.step()
	if (next.prepare != nil || this.failed) && s.tried[m.UUID] == this {
		return nil
	}
	if next.name != mergeStep {
		s.tried[m.UUID] = this
		return s.take(ctx, m)
	}
	if s.merging.CompareAndSwap(false, true) { // one at a time, and without holding up any rollover
		s.tried[m.UUID] = this
		s.tender.Go(func(ctx context.Context) {
			defer s.merging.Store(false)
			_ = s.take(ctx, m) // the next poll tries again
		})
	}
	return nil
}

// forget drops the progress of an index that names no policy any more.
func (s *Service) forget(ctx context.Context, name string) error {
	_, err := s.node.Meta.Update(ctx, func(state *meta.State) error {
		if x := state.Indices[name]; x != nil && x.Policy() == "" && x.Progress != nil {
			state.Edit(x).Progress = nil
		}
		return nil
	})
	return err
}

// take takes an index's step, or notes why that has failed.
func (s *Service) take(ctx context.Context, m *managed) error {
	log := s.node.Log.With("index", m.Name, "phase", m.progress.Phase, "step", m.progress.Step)
	next := m.step()
	apply, err := next.change, error(nil)
	if next.prepare != nil {
		if apply, err = next.prepare(ctx, m); apply == nil && err == nil {
			return nil
		}
	}
	if err == nil {
		log.Debug("a lifecycle step is about to count")
		err = s.update(ctx, m, func(m *managed) (err error) {
			if apply != nil {
				err = apply(m)
			}
			m.moveOn()
			return err
		})
	}
	switch {
	case err == nil:
		log.Info("an index has taken a lifecycle step")
	case errors.Is(err, errOvertaken) || ctx.Err() != nil:
	default:
		log.Warn("a lifecycle step has failed, and will be tried again", "error", err)
		return s.noteFailure(ctx, m, err)
	}
	return nil
}

func (s *Service) noteFailure(ctx context.Context, m *managed, cause error) error {
	err := s.update(ctx, m, func(m *managed) error {
		if m.progress.Failure != nil {
			m.progress.Retries++
		}
		m.progress.Failure = meta.FailureOf(cause)
		m.note(m.progress)
		return nil
	})
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

var errOvertaken = errors.New("the index has moved on, or its step is no longer due")

// update changes the state if the index is still at the same step of the same policy, and that is still due.
func (s *Service) update(ctx context.Context, was *managed, apply change) error {
	_, err := s.node.Meta.Update(ctx, func(state *meta.State) error {
		m := s.momentOf(state).manage(state.Indices[was.Name])
		if m == nil || m.UUID != was.UUID || !m.mayMove() || m.place() != was.place() ||
			!m.progress.StepTime.Equal(was.progress.StepTime) || !bytes.Equal(m.stored.Definition, was.stored.Definition) {
			return errOvertaken
		}
		return apply(m)
	})
	return err
}
