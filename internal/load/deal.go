package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot"
)

// dealer hands each record to the lane of its id.
type dealer struct {
	*loader
	identifier *snapshot.Identifier
	lanes      []*lane
	read       int64 // and not yet counted
	lookAhead
}

// deal returns at the end of the records, and closes the lanes.
func (d *dealer) deal(ctx context.Context, records iter.Seq2[snapshot.Record, error]) (err error) {
	var record snapshot.Record
	for record, err = range records {
		if err == nil {
			err = d.add(ctx, &record)
		}
		if err != nil {
			break
		}
	}
	err = cmp.Or(err, d.release(ctx, err == nil), d.flush(ctx))
	for _, lane := range d.lanes {
		close(lane.full)
	}
	return err
}

func (d *dealer) add(ctx context.Context, r *snapshot.Record) error {
	if d.held != nil {
		return d.hold(ctx, r)
	}
	d.read++
	id, err := d.identifier.Identify(r)
	if err != nil {
		return d.reject(snapshot.Rejection{Record: *r, Cause: err})
	}
	if d.NeedIDs && !id.HasID {
		return fmt.Errorf("%s: %w", r.Place, ErrNoID)
	}
	t, err := d.targetOf(ctx, r, id.Index)
	if err != nil {
		if errors.As(err, new(badName)) {
			return d.reject(snapshot.Rejection{Record: *r, Cause: err})
		}
		if errors.Is(err, snapshot.ErrNoIndex) {
			err = fmt.Errorf("%s: %w", r.Place, err)
		}
		return err
	}
	if t.built.Field != "" && len(id.RoutingKey) == 0 && d.RoutingField == "" {
		return fmt.Errorf("%s has no routing, but %w", r.Place, routedOtherwise(t.Name, t.built))
	}
	if t.fields.take(d.identifier) {
		if !d.surveyed && t.fields.lackSome(&id) {
			d.read-- // it comes again
			return d.meetNewField(ctx, r)
		}
		if err := t.fields.checkNumbers(&id, r.Place, d.Note); err != nil {
			return d.reject(snapshot.Rejection{Record: *r, Cause: err})
		}
	}
	if id.HasVersion && !t.versioned {
		// A record that overwrites is sent twice, so it must not share a request with a version of its id.
		if t.versioned = true; t.used {
			if err := d.flush(ctx); err != nil {
				return err
			}
		}
	}
	t.used = true
	lane := d.lanes[xxh3.Hash(id.ID)%uint64(len(d.lanes))]
	if lane.open.add(t, &id, r.Place); len(lane.open.documents) >= d.parcelSize || len(lane.open.text) >= d.BatchBytes {
		return d.hand(ctx, lane)
	}
	return nil
}

// hand passes a lane's open parcel on to it.
func (d *dealer) hand(ctx context.Context, lane *lane) error {
	d.count(Counts{Read: d.read})
	if d.read = 0; len(lane.open.documents) == 0 {
		return nil
	}
	if err := parallel.Send(ctx, lane.full, lane.open); err != nil {
		return err
	}
	lane.open = d.newParcel()
	return nil
}

func (d *dealer) flush(ctx context.Context) error {
	for _, lane := range d.lanes {
		if err := d.hand(ctx, lane); err != nil {
			return err
		}
	}
	return nil
}
