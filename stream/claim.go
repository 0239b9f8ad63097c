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

func (p *pass) passed(partition int32, offset int64) error {
	return lastingf("retention has passed offset %d of partition %d of %s, so records are missing: "+
		"rebuild the index from a later position, or accept the loss with `stream --reset`", offset, partition, p.topic.name)
}

// survey notes the bounds of the partitions.
func (p *pass) survey(ctx context.Context, l *ledger) error {
	starts, ends, err := p.topic.bounds(ctx, p.partitions)
	for partition := range ends {
		l.edit(partition, func(c *feed.Cursor) {
			if c.End = ends[partition]; c.Start != starts[partition] || c.StartSeen.IsZero() {
				c.Start, c.StartSeen = starts[partition], time.Now().UTC()
			}
		})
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
		switch offset := atTime[c.Partition]; {
		case c.Placed:
			continue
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
			if err := p.checkRetained(ctx, c); err != nil {
				return err
			}
		}
		c.Placed, c.Reach, c.Goal = true, c.Next, c.End
	}
	return nil
}

// checkWithin fails if a position lies beyond its partition. It may lie in an open transaction.
func (p *pass) checkWithin(ctx context.Context, c *feed.Cursor) error {
	ends, err := p.topic.list(ctx, []int32{c.Partition}, latest, readUncommitted)
	if err == nil && c.Next > ends[c.Partition] {
		err = lastingf("the position is offset %d of partition %d, and %s ends at %d there: it is of another topic, or the topic was recreated",
			c.Next, c.Partition, p.topic.name, ends[c.Partition])
	}
	return err
}

// checkRetained fails unless all that a partition has lost is older than the track's time. That is so if an
// older record is left, or if another track saw it gone before then.
func (p *pass) checkRetained(ctx context.Context, c *feed.Cursor) error {
	if c.Start == 0 || c.Next > c.Start {
		return nil
	}
	for _, track := range p.watch.tracks() {
		others, err := p.store.Cursors(ctx, track, []int32{c.Partition})
		if err != nil {
			return err
		}
		if other := others[0]; other.Start == c.Start && !other.StartSeen.IsZero() && other.StartSeen.Before(p.from.Time) {
			return nil
		}
	}
	return lastingf("retention may have passed %s in partition %d of %s, which has no earlier record left: use a later position, or offsets",
		p.from.Time.Format(time.RFC3339), c.Partition, p.topic.name)
}
