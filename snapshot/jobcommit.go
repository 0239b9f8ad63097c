package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// ErrIncomplete matches the error about a [Job] of whose tasks some output is missing.
var ErrIncomplete = errors.New("the job's output is incomplete")

// Commit publishes the snapshot, if the reducers' output accounts for every record. It gives the rejected ones to
// the options' Reject. After an error it can be tried again, and after a success it changes nothing.
func (j *Job) Commit(ctx context.Context, st store.Store, reduced io.Reader) (*Manifest, error) {
	b, ctx, indices, err := j.open(ctx)
	if err != nil {
		return nil, err
	}
	defer b.close()
	b.digest, b.hashes = j.digest(), true
	l := &ledger{
		mem: b.pool.Arena(), tallies: make([]*tally, len(j.Parts)), sent: map[int]int64{},
		receipts: map[int][]attempt{}, rejections: map[header][]byte{},
	}
	if err := j.readLines(ctx, reduced, l.take); err != nil {
		return nil, err
	}
	shards := shardsOf(indices)
	rejections, err := l.balance(shards)
	if err != nil {
		return nil, cmp.Or(l.first.err(), err)
	}
	for _, encoded := range rejections {
		var r sentRejection
		if err := cmp.Or(context.Cause(ctx), json.Unmarshal(encoded, &r)); err != nil {
			return nil, err
		}
		if err := b.reject([]Rejection{r.received()}); err != nil {
			return nil, err
		}
	}
	b.progress.Records = l.read
	m, err := j.publish(ctx, st, b, indices)
	if err != nil {
		if done, findErr := repository.Find(ctx, st, j.Lease.Snapshot, ""); findErr == nil && done.Build == b.identity(b.digest) {
			return done, nil
		}
	}
	return m, err
}

func (j *Job) publish(ctx context.Context, st store.Store, b *build, indices []*index) (*Manifest, error) {
	repo, err := repository.Join(ctx, st, j.Lease.ID)
	if err != nil {
		return nil, err
	}
	defer repo.Abort()
	// No reducer has heard of an empty shard.
	if err := cmp.Or(b.write(ctx, repo, unfinished(indices)), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return b.commit(ctx, repo, indices)
}

// ledger has what the tasks of a job have reported, each thing once.
type ledger struct {
	mem        *scratch.Arena
	tallies    []*tally          // by part
	read       int64             // by all mappers
	sent       map[int]int64     // the records of each shard
	receipts   map[int][]attempt // by shard
	rejections map[header][]byte
	first      firstFailure
}

type attempt struct {
	finishedShard
	number int
}

func (l *ledger) take(h header, body []byte) error {
	switch {
	case h.kind == failureLine:
		return l.first.add(h, body)
	case h.kind == rejectLine || h.kind == shardRejectLine:
		l.rejections[h] = scratch.Keep(l.mem, body)
		return nil
	case h.kind == receiptLine:
		a := attempt{number: h.part}
		err := json.Unmarshal(body, &a.finishedShard)
		l.receipts[h.shard] = append(l.receipts[h.shard], a)
		return err
	case h.kind != tallyLine || h.part >= len(l.tallies):
		return errors.New("the input of a commit must be the output of reducers")
	case l.tallies[h.part] != nil:
		return nil
	}
	t := new(tally)
	err := json.Unmarshal(body, t)
	for shard, records := range t.Shards {
		l.sent[shard] += records
	}
	l.read, l.tallies[h.part], t.Shards = l.read+t.Read, t, nil
	return err
}

// balance gives each shard that was sent records a receipt for all of them. It returns the rejections in order.
func (l *ledger) balance(shards []*shard) (rejections [][]byte, err error) {
	collect := func(h header, n int64) bool {
		for ; h.sequence < n && l.rejections[h] != nil; h.sequence++ {
			rejections = append(rejections, l.rejections[h])
		}
		return h.sequence == n
	}
	for part, t := range l.tallies {
		if t == nil {
			return nil, fmt.Errorf("%w: no mapper has reported on part %d", ErrIncomplete, part)
		}
		if !collect(header{kind: rejectLine, part: part}, t.Rejected) {
			return nil, fmt.Errorf("%w: rejected records of part %d are missing", ErrIncomplete, part)
		}
	}
	for number, s := range shards {
		var most int64
		for _, a := range l.receipts[number] {
			before := len(rejections)
			if most = max(most, int64(a.Records)); int64(a.Records) != l.sent[number] {
				continue
			}
			if collect(header{shardRejectLine, number, a.number, 0}, int64(a.Rejected)) {
				s.adopt(a.finishedShard)
				break
			}
			rejections = rejections[:before]
		}
		switch {
		case s.isFinished() || l.sent[number] == 0:
		case most == l.sent[number]:
			return nil, fmt.Errorf("%w: rejected records of index %s, shard %d are missing", ErrIncomplete, s.index.name, s.number)
		default:
			return nil, fmt.Errorf("%w: index %s, shard %d was sent %d records, but there is a receipt for %d",
				ErrIncomplete, s.index.name, s.number, l.sent[number], most)
		}
	}
	return rejections, nil
}
