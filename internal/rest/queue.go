package rest

import (
	"context"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// Queues lists them all.
var Queues = [...]Queue{Management, Searches, Writes}

func (q Queue) String() string { return [...]string{"management", "search", "write"}[q] }

// QueueSize says how many requests of a queue run at once, and how many more may wait.
type QueueSize struct{ Running, Waiting int }

// queue gives requests their turns, in order of arrival.
type queue struct {
	name    Queue
	turns   chan struct{}
	room    int64
	waiting atomic.Int64
}

func (q *queue) enter(ctx context.Context) error {
	select {
	case q.turns <- struct{}{}:
		return nil
	default:
	}
	defer q.waiting.Add(-1)
	if q.waiting.Add(1) > q.room {
		return failure.Busy("rejected execution: the %v queue is full, with %d requests running and %d waiting", q.name, cap(q.turns), q.room)
	}
	select {
	case q.turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q *queue) leave() { <-q.turns }
