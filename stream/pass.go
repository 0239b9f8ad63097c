package stream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// grace is how long a pass that ends has to finish its writes, and then to let go of its cursors.
const grace = 10 * time.Second

// pass reads a member's partitions for one track. Fetching, mapping, sending and saving overlap.
type pass struct {
	*member
	track      string
	from       *repository.StreamPosition
	partitions []int32
	alias      string      // empty for the track of the indices that records name
	target     feed.Target // the alias's

	stop     context.CancelFunc
	done     chan struct{}
	err      error                    // the lasting one that ended it
	reviewed bool                     // the member has dealt with err
	progress atomic.Pointer[standing] // nil until it has claimed
}

// standing is where a pass is, and where its partitions ended when it first claimed them.
type standing struct {
	*ledger
	ends map[int32]int64
}

// run makes attempts until reading ends or a fault lasts. Each starts from the saved cursors, like a new owner.
func (p *pass) run(reading context.Context) {
	defer close(p.done)
	for pause := tick; ; pause = min(2*pause, beat) {
		err := p.attempt(reading)
		switch {
		case isLasting(err) || errors.Is(err, feed.ErrGone):
			p.err = err
			return
		case reading.Err() != nil:
			return
		case errors.Is(err, feed.ErrConflict):
			pause = max(pause, p.heartbeat()) // in which the group says whose the partitions are
		default:
			p.warnf("Trying again: %v", err)
		}
		if parallel.Sleep(reading, pause) != nil {
			return
		}
	}
}

func (p *pass) attempt(reading context.Context) (err error) {
	ctx, fail := context.WithCancelCause(context.WithoutCancel(reading))
	defer fail(nil)
	defer context.AfterFunc(reading, func() { time.AfterFunc(grace, func() { fail(nil) }) })()

	places := map[string]*destination{}
	if p.alias != "" {
		if places[p.alias], err = p.open(reading, p.target); err != nil {
			return err
		}
	}
	l, err := p.claim(ctx)
	if l != nil {
		defer func() { p.letGo(context.WithoutCancel(ctx), l, err) }()
	}
	if err != nil {
		return err
	}
	p.publish(l)

	out := &lanes{sink: p.sink, mayWrite: l.confirm, ceilings: p.ceilings(l)}
	out.start(ctx, fail)
	underWay, settled := make(chan *round, roundsAhead-1), make(chan struct{})
	var helpers sync.WaitGroup
	helpers.Go(func() {
		defer close(settled)
		for r := range underWay {
			if err := p.settle(ctx, l, r); err != nil {
				fail(err)
			}
		}
	})
	helpers.Go(func() { fail(keepSaving(ctx, l, settled)) })

	polling, endPolling := context.WithCancel(reading)
	defer endPolling()
	defer context.AfterFunc(ctx, endPolling)()
	doc := &Document{}
	err = p.read(polling, l, func(records []*kgo.Record, ends map[int32]int64) error {
		r, err := p.prepare(ctx, records, doc, places)
		if err == nil {
			r.ends = ends
			err = l.announce(ctx, polling, ends)
		}
		if err == nil {
			out.submit(r)
			underWay <- r
		}
		return err
	})
	close(underWay)
	helpers.Wait()
	out.stop()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return err
}

// ceilings returns for each partition an offset from which on the index has no record yet. Unless it comes
// from a build, an earlier track may have written to it.
func (p *pass) ceilings(l *ledger) map[int32]int64 {
	ceilings := map[int32]int64{}
	for _, partition := range p.partitions {
		c := l.cursor(partition)
		if ceilings[partition] = c.Reach; p.target.Built.IsZero() {
			ceilings[partition] = max(c.Reach, c.Goal)
		}
	}
	return ceilings
}

func keepSaving(ctx context.Context, l *ledger, until <-chan struct{}) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-until:
			return nil
		case <-ticker.C:
			// A save that is cut short would leave the cursor's stamp unknown.
			if err := l.save(context.WithoutCancel(ctx), beat); err != nil {
				return err
			}
		}
	}
}

func (p *pass) publish(l *ledger) {
	now := &standing{l, map[int32]int64{}}
	for _, partition := range p.partitions {
		now.ends[partition] = l.cursor(partition).End
	}
	if before := p.progress.Load(); before != nil {
		now.ends = before.ends
	}
	p.progress.Store(now)
}

func (p *pass) letGo(ctx context.Context, l *ledger, cause error) {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	var fault string
	if isLasting(cause) {
		fault = cause.Error()
	}
	if err := l.release(ctx, fault); err != nil && !errors.Is(err, feed.ErrConflict) {
		p.warnf("The place in the topic was not saved, so some records will be replayed: %v", err)
	}
}

// settle waits for a round, keeps its bad records, and moves the cursors past it.
func (p *pass) settle(ctx context.Context, l *ledger, r *round) (err error) {
	if r.sent.Wait(); ctx.Err() != nil {
		return nil
	}
	defer r.release()
	bad := r.badRecords()
	if len(bad) > 0 {
		if err := l.save(ctx, 0); err != nil { // what a former owner sees as bad may not be
			return err
		}
	}
	err = p.bury(ctx, bad)
	for _, b := range bad {
		if partition := b.Record.Partition; err != nil {
			r.ends[partition] = min(r.ends[partition], b.Record.Offset)
		} else {
			l.edit(partition, func(c *feed.Cursor) { c.Reject(b.Record.Offset, b.Cause) })
		}
	}
	for partition, end := range r.ends {
		l.edit(partition, func(c *feed.Cursor) { c.Advance(end) })
	}
	p.count(r)
	p.tellMoved()
	return err
}
