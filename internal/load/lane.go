package load

import (
	"context"
	"fmt"

	"github.com/shardsmith/shardsmith/internal/bulk"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot"
)

// lane sends the records of some ids, one request after the other.
type lane struct {
	*loader
	open *parcel // the dealer's
	full chan *parcel

	batch   bulk.Batch
	batched []*document // of each action
	ties    ties
}

func (l *loader) newLane() *lane {
	return &lane{loader: l, open: l.newParcel(), full: make(chan *parcel, 1)}
}

func (l *lane) run(ctx context.Context) error {
	for {
		p, ok, err := parallel.Receive(ctx, l.full)
		if !ok {
			return err
		}
		if err := l.pacer.wait(ctx, len(p.documents)); err != nil {
			return err
		}
		if err := l.deliver(ctx, p); err != nil {
			return err
		}
		p.release()
	}
}

func (l *lane) deliver(ctx context.Context, p *parcel) error {
	for i := range p.documents {
		d := &p.documents[i]
		action := p.action(d)
		if l.ties.awaits(&action, d.nanos) {
			if err := l.sendBatch(ctx, p, false); err != nil {
				return err
			}
		}
		if !l.ties.enter(&action, d.nanos) {
			l.count(Counts{Superseded: 1})
			continue
		}
		l.batch.Add(action)
		l.batched = append(l.batched, d)
	}
	return l.sendBatch(ctx, p, false)
}

// sendBatch sends and empties the batch. A record that overwrites, but has met a higher version, goes
// once more with that very version: so it wins, and the document's version stays what others expect.
func (l *lane) sendBatch(ctx context.Context, p *parcel, again bool) error {
	sendErr := l.sender.Send(ctx, &l.batch)
	var counts Counts
	var overwriting []bulk.Action
	var err error
	batched := l.batched
	l.batched = batched[:0]
	for i, d := range batched {
		var fault error
		switch outcome := l.batch.Outcome(i); outcome.Result {
		case bulk.Created, bulk.Replaced:
			if counts.Indexed++; outcome.Result == bulk.Replaced {
				counts.Replaced++
			}
			if !d.hasID && outcome.Result == bulk.Replaced {
				l.generated.replaced.Add(1)
			} else if !d.hasID {
				l.generated.created.Add(1)
			}
			if d.nanos > 0 {
				l.ties.confirm(new(p.action(d)), d.nanos)
			}
		case bulk.Stale:
			if again || !d.overwrites {
				counts.Superseded++
				break
			}
			action := p.action(d)
			if action.Version = outcome.Current; outcome.Current == 0 {
				action.Versioning = bulk.Internal
			}
			overwriting, l.batched = append(overwriting, action), append(l.batched, d)
		case bulk.Rejected:
			fault = l.reject(snapshot.Rejection{Record: p.record(d, l.Index), Cause: outcome.Err})
		case bulk.Failed:
			fault = fmt.Errorf("%s: index %q takes no writes: %w", d.place, d.target.Name, outcome.Err)
		}
		if err == nil {
			err = fault
		}
	}
	l.count(counts)
	l.batch.Reset()
	l.ties.settle()
	if err == nil {
		err = sendErr
	}
	if err != nil || len(overwriting) == 0 {
		return err
	}
	for _, action := range overwriting {
		l.batch.Add(action)
	}
	return l.sendBatch(ctx, p, true)
}
