package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// maxReplayBytes bounds the records of a partition that are replayed as one round. A crash leaves far
	// fewer; beyond it, a deleted document may show for a moment.
	maxReplayBytes = 256 << 20
	// recordOverhead is about what a record takes in a request, beside its key and value.
	recordOverhead = 100
	// idlePoll is how long a pass waits for records before it surveys its partitions.
	idlePoll = time.Second
)

// gathering is the records of a round to come.
type gathering struct {
	records []*kgo.Record
	ends    map[int32]int64
	bytes   int
}

// reader cuts what a consumer fetches into rounds.
type reader struct {
	emit       func(records []*kgo.Record, ends map[int32]int64) error
	roundBytes int
	next       map[int32]int64 // the offset after the last that was fetched
	reach      map[int32]int64 // where each partition's replay ends
	replays    map[int32]*gathering
	fresh      gathering
}

func (r *reader) flush(g *gathering) error {
	if len(g.ends) == 0 {
		return nil
	}
	err := r.emit(g.records, g.ends)
	clear(g.records)
	*g = gathering{records: g.records[:0]}
	return err
}

// add takes all of a partition up to end, which is a record, a transaction's marker, or with nil a gap.
func (r *reader) add(partition int32, end int64, record *kgo.Record) error {
	g, limit := &r.fresh, r.roundBytes
	replay := r.next[partition] < r.reach[partition]
	if replay && end > r.reach[partition] && record != nil { // the replay ends in a gap
		if err := r.add(partition, r.reach[partition], nil); err != nil {
			return err
		}
	} else if replay {
		g, limit = r.replays[partition], maxReplayBytes
	}
	if record != nil && !record.Attrs.IsControl() {
		g.records = append(g.records, record)
		g.bytes += len(record.Key) + len(record.Value) + recordOverhead
	}
	if g.ends == nil {
		g.ends = map[int32]int64{}
	}
	g.ends[partition], r.next[partition] = end, end
	if g.bytes >= limit || g != &r.fresh && end >= r.reach[partition] {
		return r.flush(g)
	}
	return nil
}

func fromKafka(record *kgo.Record) Record {
	var headers []Header
	for _, h := range record.Headers {
		headers = append(headers, Header(h))
	}
	return Record{record.Topic, record.Partition, record.Offset, record.Timestamp, record.Key, record.Value, headers}
}

// read emits rounds until ctx ends.
func (p *pass) read(ctx context.Context, l *ledger, emit func([]*kgo.Record, map[int32]int64) error) error {
	r := reader{
		emit: emit, roundBytes: p.roundBytes(),
		next: map[int32]int64{}, reach: map[int32]int64{}, replays: map[int32]*gathering{},
	}
	offsets := map[int32]kgo.Offset{}
	for _, partition := range p.partitions {
		c := l.cursor(partition)
		r.next[partition], r.reach[partition], r.replays[partition] = c.Next, c.Reach, new(gathering)
		offsets[partition] = kgo.NewOffset().At(c.Next)
	}
	consumer, err := kgo.NewClient(slices.Concat(p.clientOptions, []kgo.Opt{
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.topic.name: offsets}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(16 << 20), kgo.FetchMaxPartitionBytes(4 << 20), kgo.FetchMaxWait(idlePoll / 2),
	})...)
	if err != nil {
		return lasting{err}
	}
	defer consumer.Close()
	gapChecked := map[int32]bool{} // since the last survey
	for surveyed := time.Now(); ctx.Err() == nil; {
		poll, cancel := context.WithTimeout(ctx, idlePoll)
		fetches := consumer.PollFetches(poll)
		cancel()
		for records := fetches.RecordIter(); !records.Done(); {
			record := records.Next()
			if partition := record.Partition; record.Offset > r.next[partition] && !gapChecked[partition] {
				if err := p.checkDeletesKept(ctx, l.cursor(partition)); err != nil {
					return err
				}
				gapChecked[partition] = true
			}
			if err := r.add(record.Partition, record.Offset+1, record); err != nil {
				return err
			}
		}
		if err = r.flush(&r.fresh); err == nil && time.Since(surveyed) > beat {
			err, surveyed = p.survey(ctx, l), time.Now()
			clear(gapChecked)
		}
		if err != nil {
			return err
		}
		for _, failed := range fetches.Errors() {
			if err := p.fetchError(ctx, failed, r.next[failed.Partition]); err != nil {
				return err
			}
		}
	}
	return nil
}

// fetchError returns nil if reading can go on.
func (p *pass) fetchError(ctx context.Context, failed kgo.FetchError, next int64) error {
	err := failed.Err
	switch {
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		return nil
	case errors.Is(err, kerr.OffsetOutOfRange):
		starts, listErr := p.topic.offsets(ctx, []int32{failed.Partition}, earliest)
		if listErr != nil {
			return listErr
		} else if next < starts[failed.Partition] {
			return p.passed(failed.Partition, next)
		}
		fallthrough
	case errors.As(err, new(*kgo.ErrDataLoss)):
		return lastingf("partition %d of %s has lost records before offset %d, so its offsets will be used again: see `stream --reset`: %w",
			failed.Partition, p.topic.name, next, err)
	}
	return kafkaError(fmt.Errorf("read partition %d of %s: %w", failed.Partition, p.topic.name, err))
}
