package schedule

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/node/settings"
)

// Service takes the snapshots that are due and deletes those that have expired, while its node is the one in charge.
type Service struct {
	node    *node.Node
	backups *backup.Service
	tender  *node.Tender
	// carried has the names of the runs that this process is at work on.
	carried  sync.Map
	sweeping atomic.Bool
}

// Start returns a service that is at work until [Service.Stop]. Without a policy it sets no timer.
func Start(n *node.Node, backups *backup.Service) *Service {
	s := &Service{node: n, backups: backups, tender: n.NewTender()}
	s.tender.Follow(s.pass)
	return s
}

// Stop ends the work. Whatever is under way is taken up again later.
func (s *Service) Stop() { s.tender.Stop() }

// pass begins whatever is due, and returns the time until anything else is.
func (s *Service) pass(ctx context.Context, state *meta.State) time.Duration {
	l := &state.Lifecycle
	if len(l.Schedules)+len(l.Runs) == 0 && l.Retention.Asked == l.Retention.Answered {
		return 0
	}
	inCharge := s.node.InCharge(state)
	for name, run := range l.Runs {
		if run.Node == s.node.Info.ID || inCharge && !state.Members[run.Node].Up() {
			s.takeOver(name, run)
		}
	}
	if !inCharge {
		return 0
	}
	now, wait := s.node.Now(), settings.Duration(state, settings.PollInterval) // in case the clock jumps
	isDue := func(at time.Time) bool {
		if at.After(now) {
			wait = min(wait, at.Sub(now))
		}
		return !l.SchedulesStopped && !at.IsZero() && !at.After(now)
	}
	for id, one := range l.Schedules {
		if isDue(one.Next) && !isRunning(l, id) {
			if _, _, err := s.begin(ctx, id, true); err != nil {
				wait = min(wait, node.RetryAfter)
			}
		}
	}
	if isDue(nextSweep(state)) || l.Retention.Asked > l.Retention.Answered {
		s.beginSweep(state)
	}
	return wait
}

func isRunning(l *meta.Lifecycle, id string) bool {
	for _, run := range l.Runs {
		if run.Schedule == id {
			return true
		}
	}
	return false
}

// Execute begins a snapshot of a policy now, even while the schedules are stopped.
// It returns its name once the repository lists it, or it has failed.
func (s *Service) Execute(ctx context.Context, id string) (string, error) {
	name, begun, err := s.begin(ctx, id, false)
	if err != nil {
		return "", err
	}
	select {
	case <-begun:
	case <-ctx.Done():
	}
	return name, nil
}

var errOvertaken = errors.New("another node has been first")

// begin adds a run to the state, and carries it out in the background. One that is scheduled must still be due then.
func (s *Service) begin(ctx context.Context, id string, scheduled bool) (name string, begun <-chan struct{}, err error) {
	was, now := s.node.Meta.State().Lifecycle.Schedules[id], s.node.Now()
	if was == nil {
		return "", nil, Missing(id)
	}
	p, err := parse(was.Definition)
	if err == nil {
		name, err = p.newName(now)
	}
	if err != nil {
		return "", nil, err
	}
	run := &meta.Run{Schedule: id, Repository: p.request.Repository, Node: s.node.Info.ID, Attempts: 1, Started: now}
	s.carried.Store(name, nil)
	_, err = s.node.Meta.Update(ctx, func(state *meta.State) error {
		l := &state.Lifecycle
		switch one := l.Schedules[id]; {
		case one == nil:
			return Missing(id)
		case !scheduled:
			return addRun(l, name, run)
		case l.SchedulesStopped || one.Next.IsZero() || one.Next.After(now) || isRunning(l, id):
			return errOvertaken
		}
		return errors.Join(addRun(l, name, run), putOff(l, id, now))
	})
	if err != nil {
		s.carried.Delete(name) // if the run has been stored all the same, a pass takes it over
		return "", nil, err
	}
	listed := make(chan struct{})
	s.tender.Go(func(ctx context.Context) { s.carry(ctx, name, run, sync.OnceFunc(func() { close(listed) })) })
	return name, listed, nil
}
