// Package rewriting answers: how are all matches of a query updated, deleted or copied?
package rewriting

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Kind is what becomes of the matches.
type Kind uint8

// The kinds of job.
const (
	UpdateByQuery Kind = iota
	DeleteByQuery
	Reindex
)

// Request describes a job.
type Request struct {
	Kind Kind
	Source
	// Dest is for a Reindex.
	Dest   Dest
	Script *query.Script

	// MaxDocs, if above 0, ends the job when it has written so many documents.
	MaxDocs int
	// BatchSize is the most documents that are written at once.
	BatchSize int
	// Slices is how many batches may be under way. They take turns at one scan.
	Slices int
	// Rate, if above 0, is the most documents that are read in a second.
	Rate float64
	// Proceed counts conflicts, and does not stop at them.
	Proceed      bool
	Refresh      bool
	ActiveCopies int
	Patience     time.Duration
}

// Dest says where and how a reindex writes.
type Dest struct {
	Name string
	// Verb is Put or Create.
	Verb       index.Verb
	Versioning index.Versioning
	// Routing, unless nil, replaces that of each document.
	Routing      *string
	RequireAlias bool
}

// Runner runs the jobs of a node, which share a bound on their batches.
type Runner struct {
	node  *node.Node
	turns chan struct{} // has one for each batch in memory
}

// NewRunner returns the runner of a node.
func NewRunner(n *node.Node) *Runner {
	return &Runner{n, make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
}

// Job is the work of a task.
type Job struct {
	*Runner
	request  Request
	throttle throttle

	reading sync.Mutex // guards matches and batches
	matches *matches
	batches int

	mu       sync.Mutex
	total    int64
	slices   []counts
	allowed  int // how many more documents may be handed out, if there is a limit
	failures []Failure
	touched  map[string]*meta.Index
	ctx      context.Context
	ended    bool
}

// NewJob returns a job that has not begun.
func (r *Runner) NewJob(request Request) *Job {
	j := &Job{Runner: r, request: request, slices: make([]counts, request.Slices), allowed: request.MaxDocs, touched: map[string]*meta.Index{}}
	j.throttle.set(request.Rate)
	return j
}

// Rethrottle changes the job's rate, also for a wait that has begun.
func (j *Job) Rethrottle(rate float64) { j.throttle.set(rate) }

// errFailures ends a job that has failures to report.
var errFailures = errors.New("some writes have failed")

// Run returns a [*Response], also if writes have failed or the context has ended.
func (j *Job) Run(ctx context.Context) (any, error) {
	start := time.Now()
	j.mu.Lock()
	j.ctx = ctx
	j.mu.Unlock()
	err := j.rewrite(ctx)
	j.mu.Lock()
	j.ended = true
	j.mu.Unlock()
	if j.request.Refresh && ctx.Err() == nil {
		if unrefreshed := j.refresh(ctx); err == nil {
			err = unrefreshed
		}
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, errFailures) {
		return nil, err
	}
	return &Response{Took: time.Since(start).Milliseconds(), Status: j.status(), Failures: append([]Failure{}, j.failures...)}, nil
}

func (j *Job) rewrite(ctx context.Context) (err error) {
	if j.matches, err = openMatches(ctx, j.node, &j.request); err != nil {
		return err
	}
	defer j.matches.close()
	j.mu.Lock()
	if j.total = j.matches.total; j.request.MaxDocs > 0 {
		j.total = min(j.total, int64(j.request.MaxDocs))
	}
	j.mu.Unlock()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	panicked := parallel.SideBySide(min(j.request.Slices, cap(j.turns)), func(int) error {
		for more := true; more; {
			var err error
			if more, err = j.step(ctx); err != nil {
				stop(err)
			}
		}
		return nil
	})
	return cmp.Or(panicked, context.Cause(ctx))
}

// step reads and writes one batch, and reports whether there may be another.
func (j *Job) step(ctx context.Context) (more bool, err error) {
	page, slice, err := j.read(ctx)
	if len(page) == 0 {
		return false, err
	}
	defer func() { <-j.turns }()
	items, err := j.plan(ctx, page)
	if err != nil {
		return false, err
	}
	// A batch that has begun is finished, so that the counts are true.
	writing.Write(context.WithoutCancel(ctx), j.node, items, writing.Options{ActiveCopies: j.request.ActiveCopies, Patience: j.request.Patience})
	err = j.record(slice, len(page), items)
	return err == nil, err
}

// read returns the next batch and its slice. Unless the batch is empty, it has taken a turn.
func (j *Job) read(ctx context.Context) (page []hits.Hit, slice int, err error) {
	j.reading.Lock()
	defer j.reading.Unlock()
	size := j.request.BatchSize
	if j.request.MaxDocs > 0 {
		j.mu.Lock()
		size = min(size, j.allowed)
		j.mu.Unlock()
	}
	if size == 0 || j.matches.exhausted() {
		return nil, 0, nil
	}
	if err := j.throttle.wait(ctx); err != nil {
		return nil, 0, err
	}
	if err := parallel.Send(ctx, j.turns, struct{}{}); err != nil {
		return nil, 0, err
	}
	defer func() {
		if len(page) == 0 {
			<-j.turns
		}
	}()
	if page, err = j.matches.next(ctx, size); err != nil || len(page) == 0 {
		return nil, 0, err
	}
	j.throttle.spend(len(page))
	slice, j.batches = j.batches%len(j.slices), j.batches+1
	j.mu.Lock()
	defer j.mu.Unlock()
	j.allowed -= len(page)
	return page, slice, nil
}

func (j *Job) refresh(ctx context.Context) error {
	for _, x := range j.touched {
		err := parallel.SideBySide(x.Config.Routing.Shards(), func(shard int) error {
			return j.node.Shards.Refresh(ctx, shards.ID{Index: x.UUID, Shard: shard})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
