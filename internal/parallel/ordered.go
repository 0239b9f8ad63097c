// Package parallel answers: how does work run on every core and still come out in order?
package parallel

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// backlog is how many results a task may emit ahead of the consumer before it has to wait.
const backlog = 16

// Ordered runs tasks 0 to n-1 on up to workers goroutines, numbered from 0, and hands all that
// they emit to consume, task by task, on one goroutine. At most 2*workers+1 tasks are started but
// not yet consumed. The first error or panic stops the rest; Ordered returns when all have stopped.
func Ordered[T any](
	ctx context.Context, workers, n int,
	produce func(worker, task int, emit func(T) error) error,
	consume func(T) error,
) error {
	workers = max(1, min(workers, n))
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan chan T, 2*workers)
	var mu sync.Mutex
	next := 0
	claim := func(results chan T) (int, error) {
		mu.Lock()
		defer mu.Unlock()
		if next == n {
			return n, nil
		}
		next++
		return next - 1, Send(ctx, queue, results)
	}
	for worker := range workers {
		group.Go(func() (err error) {
			defer fault.Contain(&err, "a worker")
			for {
				results := make(chan T, backlog)
				task, err := claim(results)
				if err != nil || task == n {
					return err
				}
				if err := produce(worker, task, func(v T) error { return Send(ctx, results, v) }); err != nil {
					return err
				}
				close(results)
			}
		})
	}
	group.Go(func() (err error) {
		defer fault.Contain(&err, "a worker")
		for range n {
			results, _, err := Receive(ctx, queue)
			for more := true; more && err == nil; {
				var v T
				if v, more, err = Receive(ctx, results); more {
					err = consume(v)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// Send sends v on c, unless ctx has ended or ends first.
func Send[T any](ctx context.Context, c chan<- T, v T) error {
	if ctx.Err() == nil {
		select {
		case c <- v:
			return nil
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Receive receives from c, unless ctx ends first. It reports false if it has no value.
func Receive[T any](ctx context.Context, c <-chan T) (v T, ok bool, err error) {
	select {
	case v, ok = <-c:
		return v, ok, nil
	case <-ctx.Done():
		return v, false, context.Cause(ctx)
	}
}
