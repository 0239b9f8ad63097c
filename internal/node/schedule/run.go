package schedule

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// MaxAttempts is how often a snapshot is begun, if its node stops or something else that may pass is in its way.
const MaxAttempts = 10

func addRun(l *meta.Lifecycle, name string, run *meta.Run) error {
	if len(l.Runs) >= backup.MaxJobs {
		return failure.Busy("%d snapshots of policies are under way, which is the limit", backup.MaxJobs)
	}
	l.Runs[name] = run
	return nil
}

// takeOver goes on with a run that no process is at work on.
func (s *Service) takeOver(name string, was *meta.Run) {
	if _, carried := s.carried.LoadOrStore(name, nil); carried {
		return
	}
	s.tender.Go(func(ctx context.Context) {
		run := *was
		run.Node, run.Attempts = s.node.Info.ID, was.Attempts+1
		if err := s.update(ctx, name, was, func(l *meta.Lifecycle) { l.Runs[name] = &run }); err != nil {
			_ = parallel.Sleep(ctx, node.RetryAfter)
			s.carried.Delete(name)
			return
		}
		s.carry(ctx, name, &run, func() {})
	})
}

// update changes the state unless a run has ended or been taken over.
func (s *Service) update(ctx context.Context, name string, was *meta.Run, change func(*meta.Lifecycle)) error {
	_, err := s.node.Meta.Update(ctx, func(state *meta.State) error {
		if run := state.Lifecycle.Runs[name]; run == nil || run.Attempts != was.Attempts {
			return errOvertaken
		}
		change(&state.Lifecycle)
		return nil
	})
	return err
}

// carry makes one attempt at a run that is this node's. Unless it ends the run, a later pass takes that over.
func (s *Service) carry(ctx context.Context, name string, run *meta.Run, begun func()) {
	defer s.carried.Delete(name)
	defer begun()
	log := s.node.Log.With("policy", run.Schedule, "snapshot", name)
	log.Debug("a policy's snapshot is about to begin")
	taken, err := s.take(ctx, name, run, begun)
	if err != nil && (ctx.Err() != nil || mayPass(err) && run.Attempts < MaxAttempts) {
		_ = parallel.Sleep(ctx, node.RetryAfter)
		return
	}
	outcome := &meta.Outcome{Repository: run.Repository, Snapshot: name, Started: run.Started, Ended: s.node.Now()}
	if err != nil {
		outcome.Failure = meta.FailureOf(err)
		log.Error("a policy's snapshot has failed", "error", err)
	} else {
		outcome.Started = taken.Started
		log.Info("a policy's snapshot has been taken")
	}
	if s.update(ctx, name, run, func(l *meta.Lifecycle) { end(l, run.Schedule, outcome) }) != nil {
		_ = parallel.Sleep(ctx, node.RetryAfter)
	}
}

// mayPass reports whether an error is that of a busy or unsettled cluster, or of an index that went just as the snapshot began.
func mayPass(err error) bool {
	e := failure.Of(err)
	return e.Status == http.StatusServiceUnavailable || e.Status == http.StatusTooManyRequests || e.Type == "index_not_found_exception"
}

// take returns the run's snapshot, which an earlier attempt may have taken.
func (s *Service) take(ctx context.Context, name string, run *meta.Run, begun func()) (*backup.Snapshot, error) {
	if run.Attempts > 1 {
		if taken, err := s.find(ctx, run.Repository, name); taken != nil || err != nil {
			return taken, err
		}
	}
	stored := s.node.Meta.State().Lifecycle.Schedules[run.Schedule]
	if stored == nil {
		return nil, Missing(run.Schedule)
	}
	if run.Attempts > MaxAttempts {
		return nil, errors.New("its node has stopped each time that it was begun")
	}
	p, err := parse(stored.Definition)
	if err != nil {
		return nil, err
	}
	request := p.request
	request.Repository, request.Snapshot = run.Repository, name
	if request.Metadata, err = p.metadata(run.Schedule); err != nil {
		return nil, err
	}
	job, err := s.backups.Take(ctx, request)
	if err != nil {
		return nil, err
	}
	begun()
	s.node.Log.Debug("a policy's snapshot has begun", "policy", run.Schedule, "snapshot", name)
	return job.Wait(ctx)
}

// find returns a snapshot if it has succeeded, once no node is taking it.
func (s *Service) find(ctx context.Context, repository, name string) (*backup.Snapshot, error) {
	for {
		running, err := s.backups.Running([]string{repository})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(running, func(x *backup.Snapshot) bool { return x.Snapshot == name }) {
			break
		}
		if err := parallel.Sleep(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
	found, err := s.backups.List(ctx, repository, []string{name}, true)
	if len(found) == 1 && found[0].State == backup.Success {
		return found[0], nil
	}
	return nil, err
}

func end(l *meta.Lifecycle, id string, o *meta.Outcome) {
	delete(l.Runs, o.Snapshot)
	edit(l, id, func(s *meta.Schedule) {
		if o.Failure != nil {
			s.LastFailure, s.FailuresInARow, s.Counts.Failed = o, s.FailuresInARow+1, s.Counts.Failed+1
			return
		}
		s.FailuresInARow, s.Counts.Taken = 0, s.Counts.Taken+1
		if s.LastSuccess == nil || !o.Started.Before(s.LastSuccess.Started) {
			s.LastSuccess = o
		}
	})
}
