package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Stream runs produce on the calling goroutine, hands each item that it submits to work on one of
// workers goroutines, numbered from 0, and then to consume, in the order of submission. At most
// 3*workers+2 items are under way. The first error stops the rest; Stream returns when all have stopped.
func Stream[T any](
	ctx context.Context, workers int,
	produce func(ctx context.Context, submit func(T) error) error,
	work func(worker int, item T),
	consume func(T) error,
) error {
	type job struct {
		item T
		done chan struct{}
	}
	group, ctx := errgroup.WithContext(ctx)
	waiting, inOrder := make(chan job, 3*workers), make(chan job, 3*workers)
	for worker := range workers {
		group.Go(func() error {
			for j := range waiting {
				work(worker, j.item)
				close(j.done)
			}
			return nil
		})
	}
	var produceErr error // counts only if nothing submitted before it fails
	group.Go(func() error {
		for j := range inOrder {
			if _, _, err := Receive(ctx, j.done); err != nil {
				return err
			}
			if err := consume(j.item); err != nil {
				return err
			}
		}
		return produceErr
	})
	produceErr = produce(ctx, func(item T) error {
		j := job{item, make(chan struct{})}
		if err := Send(ctx, inOrder, j); err != nil {
			return err
		}
		return Send(ctx, waiting, j)
	})
	close(waiting)
	close(inOrder)
	return group.Wait()
}
