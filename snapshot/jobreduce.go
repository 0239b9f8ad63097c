package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Reduce is the second pass for the shards whose lines it reads. It writes one at a time into the repository,
// under names that no other attempt uses, and prints its receipt. It passes on what the mappers report to the commit.
func (j *Job) Reduce(ctx context.Context, st store.Store, in io.Reader, out io.Writer) error {
	b, ctx, indices, err := j.open(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	repo, err := repository.Join(ctx, st, j.Lease.ID)
	if err != nil {
		return err
	}
	defer repo.Abort()
	b.inputs = j.inputsBefore(len(j.Parts))
	r := &reducer{build: b, repo: repo, out: j.newLineWriter(out), shards: shardsOf(indices)}
	if err = j.readLines(ctx, in, func(h header, body []byte) error { return r.take(ctx, h, body) }); err == nil {
		err = r.finishShard(ctx)
	}
	return cmp.Or(context.Cause(ctx), err, r.out.flush())
}

// reducer is the state of one call of Reduce.
type reducer struct {
	*build
	repo   *repository.Writer
	out    *lineWriter
	shards []*shard
	failed bool // the job has, so no more work is of use

	current  int // the shard of arrivals
	arrivals []arrival
	keys     []key
}

// arrival is a line of records, in its shard's memory.
type arrival struct {
	header
	kept spoolPart
}

func (r *reducer) take(ctx context.Context, h header, body []byte) error {
	switch {
	case h.kind == tallyLine || h.kind == rejectLine || h.kind == failureLine:
		r.failed = r.failed || h.kind == failureLine
		r.out.write(0, h, body)
		return r.out.err
	case h.kind != recordsLine || h.shard >= len(r.shards):
		return errors.New("the input of a reducer must be the output of mappers")
	case h.shard != r.current:
		if err := r.finishShard(ctx); err != nil {
			return err
		}
		r.current = h.shard
	}
	s := r.shards[h.shard]
	if r.failed {
		return nil
	} else if s.isFinished() {
		return fmt.Errorf("the records of index %s, shard %d do not come together: sort the lines by key", s.index.name, s.number)
	}
	r.keys = r.keys[:0]
	for _, entry := range segment.Batch(body).Entries() {
		n := decodeNote(entry.Note())
		r.keys = append(r.keys, n.key())
	}
	r.arrivals = append(r.arrivals, arrival{h, s.keep(spoolPart{batch: body, keys: r.keys})})
	r.advance(Progress{Records: int64(len(r.keys))})
	return nil
}

// finishShard builds the shard of the records that have arrived. Only the commit can tell whether those are all.
func (r *reducer) finishShard(ctx context.Context) error {
	if len(r.arrivals) == 0 || r.failed {
		return nil
	}
	s, attempt := r.shards[r.current], int(rand.Int32())
	if err := r.spoolArrivals(s); err != nil {
		return err
	}
	rejects := header{shardRejectLine, r.current, attempt, 0}
	r.Reject = func(rejection Rejection) error {
		r.out.writeJSON(0, rejects, rejection.sent())
		rejects.sequence++
		return r.out.err
	}
	err := r.write(ctx, r.repo, []*shard{s})
	if r.failed = errors.As(err, new(*Rejection)); r.failed {
		r.out.writeJSON(0, header{kind: failureLine, part: MaxParts + r.current}, failureOf(err))
		return nil
	}
	if err = cmp.Or(context.Cause(ctx), err); err == nil {
		err = r.repo.Keep(ctx, s.receipt)
	}
	if err == nil {
		r.out.writeJSON(0, header{receiptLine, r.current, attempt, 0}, s.finished())
	}
	s.spool, s.sorted = nil, nil
	return err
}

// spoolArrivals restores the order of the input, and drops the lines that have come twice.
func (r *reducer) spoolArrivals(s *shard) error {
	slices.SortFunc(r.arrivals, func(a, b arrival) int {
		return cmp.Or(cmp.Compare(a.part, b.part), cmp.Compare(a.sequence, b.sequence))
	})
	arrivals := slices.CompactFunc(r.arrivals, func(a, b arrival) bool { return a.header == b.header })
	r.arrivals = nil
	var next header
	for _, a := range arrivals {
		if a.part == next.part && a.sequence < next.sequence {
			return fmt.Errorf("two attempts at part %d have sent different records", a.part)
		}
		s.push(a.kept)
		next.part, next.sequence = a.part, a.sequence+int64(len(a.kept.keys))
	}
	return nil
}
