package stream

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/shardsmith/shardsmith/internal/feed"
)

const lossAdvice = "rebuild the index from a later position, or accept the loss with `stream --reset`"

func (p *pass) passed(partition int32, offset int64) error {
	return lastingf("retention has passed offset %d of partition %d of %s, so records are missing: %s", offset, partition, p.topic.name, lossAdvice)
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
	return lastingf("retention may have passed %s in partition %d of %s, which has no earlier record left: use a later position, or offsets"+otherPosition,
		p.from.Time.Format(time.RFC3339), c.Partition, p.topic.name)
}

// leastDeleteRetention is what any topic is taken to have. So a stream that keeps up need not ask at each
// aborted transaction.
const leastDeleteRetention = time.Minute

// checkDeletesKept is for a gap in the offsets from a cursor on. Compaction removes a delete once it is older
// than the topic's delete.retention.ms, and leaves no other trace.
func (p *pass) checkDeletesKept(ctx context.Context, c feed.Cursor) error {
	behind := time.Since(c.Since)
	if behind < leastDeleteRetention {
		return nil
	}
	kept, compacted, err := p.topic.deleteRetention(ctx)
	switch {
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		p.warnf("Whether compaction has removed deletes from %s is unknown, since its config may not be read.", p.topic.name)
	case err != nil:
		return err
	case compacted && behind.Milliseconds() > kept:
		return lastingf("compaction may have removed deletes from partition %d of %s, which keeps them for %d ms (delete.retention.ms), "+
			"while the index lacks records since %s: %s", c.Partition, p.topic.name, kept, c.Since.Format(time.RFC3339), lossAdvice)
	}
	return nil
}
