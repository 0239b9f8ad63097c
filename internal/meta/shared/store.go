// Package shared answers: how do the nodes of a cluster come to have one state?
//
// The state is a log of records, each of which says what has changed. Whoever first appends the next version wins.
package shared

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// Record is one version of the state.
type Record struct {
	Version int64
	// Whole says that it needs no earlier record.
	Whole bool
	Data  []byte
}

// Log is a linearizable list of records. It may forget those before a whole one.
type Log interface {
	// Read returns the records that it has after a version. It fails if the log has not come that far.
	Read(ctx context.Context, after int64) ([]Record, error)
	// Append adds a record if that has the next version. After an error, it may have.
	Append(ctx context.Context, r Record) (added bool, err error)
}

// Every so many records one is whole, and also once those since the last have twice its size and slackBytes more.
// So a node that starts reads little more than the state.
const wholeEvery, slackBytes = 256, 1 << 20

// Store is a node's view of the state. It is safe for concurrent use.
type Store struct {
	log      Log
	latest   atomic.Pointer[version]
	updating chan struct{} // a lock that a context can give up on
	reaching chan struct{} // another
	applying sync.Mutex
}

// New returns a store that has read nothing. Its state is empty, and has the version 0.
func New(log Log) *Store {
	s := &Store{log: log, updating: make(chan struct{}, 1), reaching: make(chan struct{}, 1)}
	s.latest.Store(&version{State: new(meta.State).Clone(), outdated: make(chan struct{})})
	return s
}

// State returns the latest state that the store has read.
func (s *Store) State() *meta.State { return s.latest.Load().State }

// Watch is [Store.State], with a channel that is closed once there is a later one.
func (s *Store) Watch() (*meta.State, <-chan struct{}) {
	v := s.latest.Load()
	return v.State, v.outdated
}

// Sync returns a state that has every change from before the call.
func (s *Store) Sync(ctx context.Context) (*meta.State, error) {
	records, err := s.log.Read(ctx, s.State().Version)
	if err == nil {
		err = s.apply(records...)
	}
	if err != nil {
		return nil, err
	}
	return s.State(), nil
}

// Reach returns once the store has read a version that the log has. Callers share their reads, since a node
// that has fallen behind gets one with each request, and would only fall further.
func (s *Store) Reach(ctx context.Context, version int64) (err error) {
	for v := s.latest.Load(); v.Version < version; v = s.latest.Load() {
		select {
		case <-v.outdated:
		case <-ctx.Done():
			return context.Cause(ctx)
		case s.reaching <- struct{}{}:
			if s.State().Version < version {
				_, err = s.Sync(ctx)
			}
			<-s.reaching
			return err
		}
	}
	return nil
}

func (s *Store) apply(records ...Record) error {
	s.applying.Lock()
	defer s.applying.Unlock()
	from := 0
	for i, r := range records {
		if r.Whole {
			from = i
		}
	}
	was := s.latest.Load()
	next, err := was.after(records[from:])
	if err != nil {
		return fmt.Errorf("the cluster's state cannot be read: %w", err)
	}
	if next != was {
		s.latest.Store(next)
		close(was.outdated)
	}
	return nil
}

// Update is [meta.Store.Update], but does not wait for any shard. It gives change the state that it has copied too.
func (s *Store) Update(ctx context.Context, change func(old, next *meta.State) error) (*meta.State, error) {
	select {
	case s.updating <- struct{}{}:
		defer func() { <-s.updating }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for {
		if _, err := s.Sync(ctx); err != nil {
			return nil, err
		}
		old := s.latest.Load()
		next := old.Clone()
		var refusal error
		if raised := fault.Try(func() { refusal = change(old.State, next) }); raised != nil {
			return nil, raised
		} else if refusal != nil {
			return nil, refusal
		}
		record, differs, err := old.recordOf(next)
		if err != nil || !differs {
			return old.State, err
		}
		// What this node could not read again must not reach the others.
		following, err := old.after([]Record{record})
		if err != nil {
			return nil, err
		}
		if added, err := s.log.Append(ctx, record); err != nil {
			return nil, err
		} else if added {
			s.applying.Lock()
			if s.latest.CompareAndSwap(old, following) {
				close(old.outdated)
			}
			s.applying.Unlock()
			return following.State, nil
		}
	}
}
