package stream

import (
	"context"
	"fmt"
	"sync"

	"github.com/shardsmith/shardsmith/internal/bulk"
	"github.com/shardsmith/shardsmith/internal/cluster"
)

// roundsAhead is how many rounds may wait to be acknowledged.
const roundsAhead = 3

// lanes send rounds. Each id has one lane, and a lane sends one request at a time, so the writes of an id
// stay in order while those of several rounds are under way.
type lanes struct {
	*sink
	queues []chan *round
	done   sync.WaitGroup
	// mayWrite is asked before each request.
	mayWrite func(context.Context) error
	// ceilings has for each partition an offset that no record had reached at the start. A bolt has none.
	ceilings map[int32]int64
}

// start runs the lanes. At the first fault they call fail, which must end ctx.
func (l *lanes) start(ctx context.Context, fail context.CancelCauseFunc) {
	for lane := range uint32(l.Requests) {
		queue := make(chan *round, roundsAhead+2)
		l.queues = append(l.queues, queue)
		l.done.Go(func() {
			var batch bulk.Batch
			var part []*write
			for r := range queue {
				size := 0
				for i := range r.writes {
					if w := &r.writes[i]; w.lane == lane && w.wanted() {
						part, size = append(part, w), size+len(w.source)+len(w.id)
					}
					if len(part) > 0 && (size >= 2*l.BatchBytes || i == len(r.writes)-1) {
						if err := l.send(ctx, &batch, part); err != nil {
							fail(err)
						}
						part, size = part[:0], 0
					}
				}
				r.sent.Done()
			}
		})
	}
}

// submit starts a round. Once r.sent is done and the lanes' context has not ended, each write has an outcome.
func (l *lanes) submit(r *round) {
	r.sent.Add(len(l.queues))
	for _, queue := range l.queues {
		queue <- r
	}
}

func (l *lanes) stop() {
	for _, queue := range l.queues {
		close(queue)
	}
	l.done.Wait()
}

func (l *lanes) send(ctx context.Context, batch *bulk.Batch, writes []*write) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	writes, err := l.versionBlindDeletes(ctx, writes)
	if err != nil {
		return err
	}
	batch.Reset()
	for _, w := range writes {
		batch.Add(bulk.Action{
			Delete: w.delete, Index: w.to.name, ID: w.id, Routing: w.routing,
			Versioning: w.versioning, Version: w.version, Source: w.source,
		})
	}
	if err := l.mayWrite(ctx); err != nil {
		return err
	}
	if err := l.sender.Send(ctx, batch); err != nil {
		return err
	}
	for i, w := range writes {
		if w.Outcome = batch.Outcome(i); cluster.HasType(w.Err, "invalid_index_name_exception") {
			return fmt.Errorf("write to %s: the index, or its alias %s, has been removed", w.to.Index, w.to.name)
		} else if w.Result == bulk.Failed {
			return fmt.Errorf("write to %s: %w", w.to.Index, w.Err)
		}
	}
	return l.explain(ctx, writes)
}
