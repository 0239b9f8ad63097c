// Package backup answers: how does a node take and restore snapshots, and where may it keep them?
package backup

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Service carries out a node's snapshots and restores. It is safe for concurrent use.
type Service struct {
	node    *node.Node
	ctx     context.Context // ends at Stop
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	jobs   []*Job              // those under way, and the latest that have failed
	origin map[string]*Filling // of the indices that were restored since the start, by UUID
}

// Limits on jobs.
const (
	// MaxJobs is how many snapshots, restores, clones and deletions may be under way at once.
	MaxJobs = 16
	// keptFailures is how many of those that have failed are remembered.
	keptFailures = 32
)

// New returns a service that has no goroutine while it is idle.
func New(n *node.Node) *Service {
	s := &Service{node: n, origin: map[string]*Filling{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Stop aborts the jobs under way, and waits for them.
func (s *Service) Stop() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
}

// Job is work on a snapshot, which goes on if its client leaves.
type Job struct {
	repository, snapshot string
	taking               *Snapshot  // if it makes the snapshot; until it is done, as that was begun
	fillings             []*Filling // if it restores the snapshot
	deletes              bool

	abort context.CancelFunc
	done  chan struct{}
	taken *Snapshot
	err   error
}

func (j *Job) hasEnded() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// Wait returns the job's error once it has ended, and the snapshot if it has made one.
func (j *Job) Wait(ctx context.Context) (*Snapshot, error) {
	select {
	case <-j.done:
		return j.taken, j.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Done is closed when the job has ended.
func (j *Job) Done() <-chan struct{} { return j.done }

// clash says why the job cannot run beside another, if so.
func (j *Job) clash(other *Job) error {
	for _, f := range j.fillings {
		if slices.ContainsFunc(other.fillings, func(g *Filling) bool { return f.Index.Name == g.Index.Name }) {
			return j.restoreError("cannot restore index [%s] because it is being restored already", f.Index.Name)
		}
	}
	switch {
	case j.repository != other.repository || j.snapshot != other.snapshot || j.fillings != nil && other.fillings != nil:
		return nil
	case j.taking != nil && other.taking != nil:
		return invalidName(j.repository, j.snapshot, "snapshot with the same name is already in-progress")
	}
	return failure.New(http.StatusServiceUnavailable, "concurrent_snapshot_execution_exception",
		"[%s:%s] the snapshot is being taken, restored or deleted", j.repository, j.snapshot)
}

// start runs work in the background, unless the job clashes with another.
func (s *Service) start(j *Job, work func(context.Context) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return failure.New(http.StatusServiceUnavailable, "node_closed_exception", "the node is shutting down")
	}
	running := slices.DeleteFunc(slices.Clone(s.jobs), (*Job).hasEnded)
	for _, other := range running {
		if err := j.clash(other); err != nil {
			return err
		}
	}
	if len(running) >= MaxJobs {
		return failure.Busy("%d snapshots and restores are under way, which is the limit", MaxJobs)
	}
	s.jobs = slices.DeleteFunc(s.jobs, func(old *Job) bool { return old.hasEnded() && j.clash(old) != nil })
	ctx, cancel := context.WithCancel(s.ctx)
	j.abort, j.done, s.jobs = cancel, make(chan struct{}), append(s.jobs, j)
	s.running.Go(func() {
		defer cancel()
		s.finish(j, contained(ctx, work))
	})
	return nil
}

func contained(ctx context.Context, work func(context.Context) error) (err error) {
	defer fault.Contain(&err, "the work on a snapshot")
	return work(ctx)
}

func (s *Service) finish(j *Job, err error) {
	if err != nil && !j.deletes {
		s.node.Log.Error("a snapshot or a restore has failed", "repository", j.repository, "snapshot", j.snapshot, "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j.err = err
	close(j.done)
	if err == nil || j.deletes {
		s.jobs = slices.DeleteFunc(s.jobs, func(other *Job) bool { return other == j })
	} else if len(s.jobs) > MaxJobs+keptFailures {
		oldest := slices.IndexFunc(s.jobs, (*Job).hasEnded)
		s.jobs = slices.Delete(s.jobs, oldest, oldest+1)
	}
}

func (s *Service) currentJobs() []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

// explain gives a type to an error that has none for clients, and says what it is about.
func explain(err error, errorType, about string) error {
	if err == nil || errors.As(err, new(*failure.Error)) {
		return err
	}
	return failure.New(http.StatusInternalServerError, errorType, "[%s] %v", about, err)
}
