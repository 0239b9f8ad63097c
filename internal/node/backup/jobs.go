package backup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// Limits on jobs.
const (
	// MaxJobs is how many snapshots, restores, clones and deletions may be under way at once.
	MaxJobs = 16
	// keptFailures is how many of those that have failed are remembered.
	keptFailures = 32
)

// jobs has, by id, those under way and the latest that have failed. A cluster keeps them in its state.
type jobs map[string]*meta.Job

// where returns the jobs that pass a test, oldest first.
func (all jobs) where(test func(*meta.Job) bool) []*meta.Job {
	found := slices.DeleteFunc(slices.Collect(maps.Values(all)), func(j *meta.Job) bool { return !test(j) })
	slices.SortFunc(found, func(a, b *meta.Job) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	return found
}

// forget drops the failed jobs that pass a test.
func (all jobs) forget(test func(*meta.Job) bool) {
	maps.DeleteFunc(all, func(_ string, j *meta.Job) bool { return !j.Runs() && test(j) })
}

// admit adds a job, unless that clashes with another.
func (all jobs) admit(j *meta.Job) error {
	running := all.where((*meta.Job).Runs)
	for _, other := range running {
		if err := clash(j, other); err != nil {
			return err
		}
	}
	if len(running) >= MaxJobs {
		return failure.Busy("%d snapshots and restores are under way, which is the limit", MaxJobs)
	}
	all.forget(func(old *meta.Job) bool { return clash(j, old) != nil })
	all[j.ID] = j
	return nil
}

// clash says why a job cannot run beside another, if so.
func clash(j, other *meta.Job) error {
	for _, name := range j.Names {
		if slices.Contains(other.Names, name) {
			return restoreError(j, "cannot restore index [%s] because it is being restored already", name)
		}
	}
	switch alike := j.Kind == other.Kind; {
	case subject(j) != subject(other) || alike && j.Kind == meta.Restoring:
		return nil
	case alike && j.Kind == meta.Taking:
		return invalidName(j.Repository, j.Manifest.Snapshot, "snapshot with the same name is already in-progress")
	}
	return failure.New(http.StatusServiceUnavailable, "concurrent_snapshot_execution_exception", "[%s] the snapshot is being taken, restored or deleted", subject(j))
}

func subject(j *meta.Job) string { return j.Repository + ":" + j.Manifest.Snapshot }

// end removes a job, or remembers that it has failed.
func (all jobs) end(id string, err error) {
	j := all[id]
	if delete(all, id); j == nil || err == nil || j.Kind == meta.Deleting {
		return
	}
	failed := *j
	failed.Failure, failed.Indices, failed.Files, failed.Global = meta.FailureOf(err), nil, nil, nil
	if j.Kind == meta.Restoring {
		failed.Manifest = &repository.Manifest{Snapshot: j.Manifest.Snapshot}
	}
	if earlier := all.where(func(old *meta.Job) bool { return !old.Runs() }); len(earlier) >= keptFailures {
		delete(all, earlier[0].ID)
	}
	all[id] = &failed
}

func errorOf(j *meta.Job) error {
	return &failure.Error{Status: j.Failure.Status, Type: j.Failure.Type, Reason: j.Failure.Reason}
}

// watch returns the jobs, which are read-only, and a channel that is closed once they may have changed.
func (s *Service) watch() (jobs, <-chan struct{}) {
	if s.node.Cluster != nil {
		state, outdated := s.node.Cluster.Watch()
		return state.Jobs, outdated
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lone, s.outdated
}

func (s *Service) jobs() jobs {
	all, _ := s.watch()
	return all
}

// jobsOf returns those that go with a state.
func (s *Service) jobsOf(state *meta.State) jobs {
	if s.node.Cluster != nil {
		return state.Jobs
	}
	return s.jobs()
}

// edit changes the jobs, as [meta.Store.Update] does a state. A lone node needs no disk for that.
func (s *Service) edit(ctx context.Context, change func(jobs) error) error {
	if s.node.Cluster != nil {
		_, err := s.node.Meta.Update(ctx, func(state *meta.State) error { return change(state.Jobs) })
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	next := maps.Clone(s.lone)
	if err := change(next); err != nil {
		return err
	}
	close(s.outdated)
	s.lone, s.outdated = next, make(chan struct{})
	return nil
}

// await returns a job, which is nil if it is gone, once it passes a test.
func (s *Service) await(ctx context.Context, id string, test func(*meta.Job) bool) (*meta.Job, error) {
	for {
		all, outdated := s.watch()
		if test(all[id]) {
			return all[id], nil
		}
		select {
		case <-outdated:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-s.ctx.Done():
			return nil, errStopped
		}
	}
}

func hasEnded(j *meta.Job) bool { return !j.Runs() }

// Job is work on a snapshot, which goes on if its client leaves.
type Job struct {
	*meta.Job
	service *Service
	done    chan struct{} // nil for a cluster's restore
	taken   *Snapshot
	err     error
}

func (s *Service) newJob(kind meta.JobKind, repo string, m *repository.Manifest) *Job {
	return &Job{Job: &meta.Job{ID: meta.NewUUID(), Kind: kind, Repository: repo, Manifest: m, Started: time.Now()}, service: s}
}

// Wait returns the job's error once it has ended, and the snapshot if it has made one.
func (j *Job) Wait(ctx context.Context) (*Snapshot, error) {
	if j.done == nil {
		return nil, j.awaitRestore(ctx)
	}
	select {
	case <-j.done:
		return j.taken, j.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

var errAborted = errors.New("it has been aborted")

// start has this node do the job's work in the background, unless that clashes with another or prepare, which may be nil, fails.
func (j *Job) start(ctx context.Context, prepare, work func(context.Context) error) error {
	s := j.service
	j.Node, j.done = s.node.Info.ID, make(chan struct{})
	if !s.claim(j.ID) {
		return errStopped
	}
	err := s.edit(ctx, func(all jobs) error { return all.admit(j.Job) })
	if err == nil && prepare != nil {
		if err = contained(ctx, prepare); err != nil {
			j.record(nil)
		}
	}
	if err != nil {
		s.disclaim(j.ID)
		return err
	}
	go func() {
		defer close(j.done)
		defer s.disclaim(j.ID)
		ctx, cancel := context.WithCancelCause(s.ctx)
		defer cancel(nil)
		go func() {
			now, err := s.await(ctx, j.ID, func(now *meta.Job) bool { return hasEnded(now) || now.Aborted })
			if now != nil && !now.Aborted { // the others have taken this node for gone, which may pass
				err = failure.New(http.StatusServiceUnavailable, now.Failure.Type, "%s", now.Failure.Reason)
			}
			cancel(cmp.Or(err, errAborted))
		}()
		if j.err = contained(ctx, work); j.err != nil && ctx.Err() != nil {
			j.err = explain(context.Cause(ctx), "snapshot_exception", subject(j.Job))
		}
		if j.err != nil && j.Kind != meta.Deleting {
			s.logFailure(j.Job, j.err)
		}
		j.record(j.err)
	}()
	return nil
}

// claim notes that a job is this node's, unless that is stopping. Stop then waits for disclaim.
func (s *Service) claim(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.own[id] = true
	s.running.Add(1)
	return true
}

func (s *Service) disclaim(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.own, id)
	s.running.Done()
}

// recordTimeout bounds the wait for a cluster to note that a job has ended.
const recordTimeout = 5 * time.Second

// record ends the job. If a cluster cannot be told now, [Service.tend] does so later.
func (j *Job) record(outcome error) {
	ctx, cancel := context.WithTimeout(context.Background(), recordTimeout)
	defer cancel()
	_ = j.service.edit(ctx, func(all jobs) error {
		if outcome == nil || all[j.ID].Runs() {
			all.end(j.ID, outcome)
		}
		return nil
	})
}

func (s *Service) logFailure(j *meta.Job, err error) {
	s.node.Log.Error("a snapshot or a restore has failed", "repository", j.Repository, "snapshot", j.Manifest.Snapshot, "error", err)
}

func contained(ctx context.Context, work func(context.Context) error) (err error) {
	defer fault.Contain(&err, "the work on a snapshot")
	return work(ctx)
}
