package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
)

// tally is a mapper's account of its part.
type tally struct {
	Read     int64         `json:"read"`
	Rejected int64         `json:"rejected"`
	Shards   map[int]int64 `json:"shards"` // how many records went to each
}

// mapBuffers bounds the records that wait for their line. It does not follow the budget,
// so that every attempt at a part cuts the same lines, on whichever machine it runs.
const mapBuffers = 32 << 20

// Map is the first pass over a part: it parses the records, and writes them with their shard as the key.
func (j *Job) Map(ctx context.Context, part int, records iter.Seq2[Record, error], out io.Writer) error {
	b, ctx, indices, err := j.open(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	if err := j.startAt(b, part); err != nil {
		return err
	}
	b.pass, b.firstInput = routingAll, len(j.inputsBefore(part))
	if j.Parts[part].Checked {
		b.pass = routingChecked
	}
	numbers := map[*shard]int{}
	for number, s := range shardsOf(indices) {
		numbers[s] = number
	}
	w, reducer, t := j.newLineWriter(out), part%j.Reducers, tally{Shards: map[int]int64{}}
	b.Reject = func(r Rejection) error {
		w.writeJSON(reducer, header{kind: rejectLine, part: part, sequence: t.Rejected}, r.sent())
		t.Rejected++
		return w.err
	}
	err = b.partition(ctx, records, &spooler{limit: mapBuffers, send: func(s *shard, some spoolPart) {
		number := numbers[s]
		w.write(j.Reducers+number, header{recordsLine, number, part, t.Shards[number]}, some.batch)
		if t.Shards[number] += int64(len(some.keys)); w.err != nil {
			b.cancel(w.err)
		}
	}})
	switch err = cmp.Or(context.Cause(ctx), err); {
	case errors.As(err, new(*Rejection)):
		for reducer := range j.Reducers { // so that none starts to build
			w.writeJSON(reducer, header{kind: failureLine, part: part}, failureOf(err))
		}
	case err != nil:
		return err
	case !bytes.Equal(b.digest[:], j.Parts[part].Digest):
		return fmt.Errorf("the input has changed since it was scanned: part %d, of %.200q", part, j.Parts[part].Inputs)
	default:
		t.Read = b.progress.Records
		w.writeJSON(reducer, header{kind: tallyLine, part: part}, t)
	}
	return w.flush()
}
