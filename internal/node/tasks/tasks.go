// Package tasks answers: how is long work watched and stopped, apart from the request that began it?
package tasks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// Work is what a task does.
type Work interface {
	// Run does it, and returns soon after the context ends. Its response is a value for encoding/json.
	Run(ctx context.Context) (response any, err error)
	// Status returns the progress, as a value for encoding/json. It is called while Run runs.
	Status() any
}

// Task is work that runs, or has run.
type Task struct {
	ID                  int64
	Action, Description string
	Started             time.Time

	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}

	mu      sync.Mutex
	work    Work // nil once it has ended
	outcome Outcome
}

// Outcome is how far a task has come.
type Outcome struct {
	Completed, Cancelled bool
	Took                 time.Duration
	Status               json.RawMessage
	// Response or Err is there once the task is completed.
	Response json.RawMessage
	Err      *failure.Error
}

// The causes with which a task's context ends.
var (
	ErrCancelled = errors.New("by user request")
	ErrStopped   = errors.New("the node is shutting down")
)

// Cancel asks the task to stop.
func (t *Task) Cancel() { t.cancel(ErrCancelled) }

// Done is closed when the task has ended.
func (t *Task) Done() <-chan struct{} { return t.done }

// Work returns what the task does, or nil if it has ended.
func (t *Task) Work() Work {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.work
}

// Outcome returns the state of the task.
func (t *Task) Outcome() Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.present()
}

func (t *Task) present() Outcome {
	if t.work == nil {
		return t.outcome
	}
	status, err := json.Marshal(t.work.Status())
	return Outcome{Cancelled: t.ctx.Err() != nil, Took: time.Since(t.Started), Status: status, Err: failure.Of(err)}
}

func (t *Task) run() {
	response, err := func() (_ json.RawMessage, err error) {
		defer fault.Contain(&err, "a task")
		response, err := t.work.Run(t.ctx)
		if err != nil {
			return nil, err
		}
		return json.Marshal(response)
	}()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outcome, t.work = t.present(), nil
	t.outcome.Completed, t.outcome.Response, t.outcome.Err = true, response, failure.Of(err)
	t.cancel(nil)
}

// size is about the memory of a task that has ended.
func (t *Task) size() int {
	return 1024 + len(t.Description) + len(t.outcome.Status) + len(t.outcome.Response)
}

// The limits of a registry.
const (
	MaxRunning = 512
	// KeptBytes bounds the outcomes that are remembered. The oldest go first.
	KeptBytes = 16 << 20
)

// Registry has the tasks of a node. Its zero value is ready.
type Registry struct {
	mu        sync.Mutex
	lastID    int64
	running   map[int64]*Task
	kept      []*Task
	keptBytes int
	stopped   bool
}

// Start runs work as a task. With keep, its outcome can be asked for after it has ended.
func (r *Registry) Start(action, description string, work Work, keep bool) (*Task, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.stopped:
		return nil, failure.Busy("%v", ErrStopped)
	case len(r.running) >= MaxRunning:
		return nil, failure.Busy("%d tasks are running, which is the most that a node takes", MaxRunning)
	case r.running == nil:
		// Ids go on from the clock, so that one from before a restart names no other task.
		r.running, r.lastID = map[int64]*Task{}, time.Now().UnixMicro()
	}
	r.lastID++
	t := &Task{ID: r.lastID, Action: action, Description: description, Started: time.Now(), work: work, done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancelCause(context.Background())
	r.running[t.ID] = t
	go func() {
		defer close(t.done)
		t.run()
		r.retire(t, keep)
	}()
	return t, nil
}

func (r *Registry) retire(t *Task, keep bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.running, t.ID); !keep {
		return
	}
	for r.keptBytes += t.size(); r.keptBytes > KeptBytes && len(r.kept) > 0; r.kept = r.kept[1:] {
		r.keptBytes, r.kept[0] = r.keptBytes-r.kept[0].size(), nil
	}
	r.kept = append(r.kept, t)
}

// Find returns a task that runs or is remembered, or else nil.
func (r *Registry) Find(id int64) *Task {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := r.running[id]; t != nil {
		return t
	}
	for _, t := range slices.Backward(r.kept) {
		if t.ID == id {
			return t
		}
	}
	return nil
}

// Running returns the tasks that run, oldest first.
func (r *Registry) Running() []*Task {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.running), func(a, b *Task) int { return cmp.Compare(a.ID, b.ID) })
}

// Stop ends all tasks, waits for them, and takes no more.
func (r *Registry) Stop() {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	running := r.Running()
	for _, t := range running {
		t.cancel(ErrStopped)
	}
	for _, t := range running {
		<-t.done
	}
}
