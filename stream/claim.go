package stream

import (
	"context"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// claim takes the cursors of the pass's partitions, and places those that are new.
func (p *pass) claim(ctx context.Context) (*ledger, error) {
	if _, err := p.countInTopic(ctx); err != nil {
		return nil, err
	}
	cursors, err := p.store.Cursors(ctx, p.track, p.partitions)
	if err != nil {
		return nil, err
	}
	l := newLedger(p.store, cursors, func() []string { return p.watch.holds(p.track) })
	if err := p.survey(ctx, l); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(cursors, func(c feed.Cursor) bool { return !c.Placed }) {
		if err := p.place(ctx, cursors); err != nil {
			return l, err
		}
	}
	for i := range cursors {
		c := &cursors[i]
		if c.Owner, c.Fault = p.id, ""; c.Next < c.Start {
			return l, p.passed(c.Partition, c.Next)
		}
	}
	if err := l.save(ctx, 0); err != nil {
		return l, err
	}
	return l, p.watch.refresh(ctx) // a hold may be older than the claim
}

// survey notes the bounds of the partitions.
func (p *pass) survey(ctx context.Context, l *ledger) error {
	asked := time.Now()
	starts, ends, err := p.topic.bounds(ctx, p.partitions)
	for partition := range ends {
		l.edit(partition, func(c *feed.Cursor) { c.Survey(starts[partition], ends[partition], asked) })
	}
	return err
}

// place turns the track's position into offsets. The cursors' bounds are older than the search by time, so
// a partition without a later record starts at an end that no such record precedes.
func (p *pass) place(ctx context.Context, cursors []feed.Cursor) (err error) {
	var atTime map[int32]int64
	if p.from != nil && !p.from.Time.IsZero() {
		if atTime, err = p.topic.offsets(ctx, p.partitions, p.from.Time.UnixMilli()); err != nil {
			return err
		}
	}
	for i := range cursors {
		c := &cursors[i]
		if c.Placed {
			continue
		}
		if c.Since = p.target.Cut(); c.Since.IsZero() || c.Partition >= p.target.Partitions {
			c.Since = time.Now().UTC()
		}
		switch offset := atTime[c.Partition]; {
		case p.from == nil:
			c.Next = c.Start
		case atTime == nil:
			// A partition without an offset has been added since, and is read whole.
			if c.Next = p.from.Offsets[c.Partition]; c.Next > c.End {
				if err := p.checkWithin(ctx, c); err != nil {
					return err
				}
			}
		default:
			if c.Next = offset; offset < 0 {
				c.Next = c.End
			}
			if err = p.checkRetained(ctx, c); err == nil && c.Next > 0 { // the search cannot tell of a gap before it
				err = p.checkDeletesKept(ctx, *c)
			}
			if err != nil {
				return err
			}
		}
		c.Placed, c.First, c.Reach, c.Goal = true, c.Next, c.Next, c.End
	}
	return nil
}

// otherPosition says how to replace a position, which the cluster has recorded by the time that it fails.
const otherPosition = "\nBuild again with another position, or if the stream was to start there, run it once with --reset and another --start-at"

// checkWithin fails if a position lies beyond its partition. It may lie in an open transaction.
func (p *pass) checkWithin(ctx context.Context, c *feed.Cursor) error {
	ends, err := p.topic.list(ctx, []int32{c.Partition}, latest, readUncommitted)
	if err == nil && c.Next > ends[c.Partition] {
		err = lastingf("the position is offset %d of partition %d, and %s ends at %d there: it is of another topic, or the topic was recreated"+otherPosition,
			c.Next, c.Partition, p.topic.name, ends[c.Partition])
	}
	return err
}
