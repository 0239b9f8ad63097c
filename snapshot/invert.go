package snapshot

import (
	"context"
	"fmt"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
)

// inverter is one worker's part of the second pass. It serves one shard after another.
type inverter struct {
	*build
	builder segment.Builder

	mapping *mapping.Mapping // of parser
	parser  *mapping.Parser
	doc     segment.Document
	batch   segment.Batch
}

// inverted is a stretch of a shard's spool, made into runs.
type inverted struct {
	runs       []segment.Source
	docs       int
	refused    []docRange // documents of the runs that were rejected
	rejections []Rejection
}

type docRange struct{ from, to int }

// invertShard makes runs of a shard's whole spool.
func (m *shardMerger) invertShard(ctx context.Context, s *shard) (all inverted, err error) {
	stretches := cutSpool(s, m.stretch, m.shardWorkers)
	err = parallel.Ordered(ctx, m.shardWorkers, len(stretches),
		func(_, i int, emit func(inverted) error) error {
			v, _, err := parallel.Receive(ctx, m.inverters)
			if err != nil {
				return err
			}
			defer func() { m.inverters <- v }()
			return emit(v.invert(s, stretches[i], m.shareOfByte))
		},
		func(part inverted) error {
			for _, r := range part.refused {
				all.refused = append(all.refused, docRange{all.docs + r.from, all.docs + r.to})
			}
			all.runs, all.docs = append(all.runs, part.runs...), all.docs+part.docs
			if all.docs > segment.MaxDocs {
				return fmt.Errorf("more than %d documents: use more shards", segment.MaxDocs)
			}
			return m.reject(part.rejections)
		})
	return all, err
}

const (
	// spoolExpansion is a little above the bytes that a builder needs for a spooled byte of prose.
	spoolExpansion = 3
	// stretchesPerWorker has even a small build reuse its buffers, which costs less than growing them.
	stretchesPerWorker = 8
	minStretch         = 1 << 20
)

// stretchSize returns how much of a spool should make one run, in a build that has spooled total bytes.
func (b *budget) stretchSize(total int) int {
	return min(max(total/(stretchesPerWorker*b.workers), 2*minStretch), b.run/spoolExpansion)
}

// cutSpool cuts a spool into equal stretches of at most about limit bytes, as many for each worker.
func cutSpool(s *shard, limit, workers int) (stretches [][]segment.Batch) {
	n := (s.size/limit/workers + 1) * workers
	n = min(n, s.size/minStretch+1)
	start, size := 0, 0
	for i, batch := range s.spool {
		if size += len(batch); size*n >= s.size*(len(stretches)+1) {
			stretches, start = append(stretches, s.spool[start:i+1]), i+1
		}
	}
	return stretches
}

func (v *inverter) invert(s *shard, stretch []segment.Batch, shareOfByte float64) (out inverted) {
	v.builder.Reset(s.index.mapping.Schema())
	for i, spooled := range stretch {
		batch := spooled
		if completed, changed := v.complete(s.index, spooled, &out.rejections); changed {
			batch = s.keep(completed)
		}
		for _, r := range v.builder.Add(batch) {
			out.refused = append(out.refused, docRange{out.docs + r.From, out.docs + r.To})
			out.rejections = append(out.rejections, v.spooledRejection(s.index, r.Entry, r.Err))
		}
		if i == len(stretch)-1 || v.builder.Size() >= v.run {
			out.docs += v.builder.Docs()
			out.runs = append(out.runs, v.builder.Seal(s.mem))
		}
		v.advance(Progress{Shards: shareOfByte * float64(len(spooled))})
	}
	return out
}

// complete parses again, with the settled mapping, those entries of a batch that had unmapped
// fields. If there are any, it returns the new batch, which is valid until the next call.
func (v *inverter) complete(x *index, batch segment.Batch, rejections *[]Rejection) (_ segment.Batch, changed bool) {
	if !x.inferred {
		return nil, false
	}
	unchanged := 0
	for entry := range batch.Entries() {
		switch {
		case noteIsComplete(entry.Note()) && !changed:
			unchanged += len(entry)
		case noteIsComplete(entry.Note()):
			v.batch = append(v.batch, entry...)
		default:
			if !changed {
				v.batch, changed = append(v.batch[:0], batch[:unchanged]...), true
			}
			if err := v.parseAgain(x.mapping, entry); err != nil {
				*rejections = append(*rejections, v.spooledRejection(x, entry, err))
			}
		}
	}
	return v.batch, changed
}

func (v *inverter) parseAgain(m *mapping.Mapping, entry segment.Entry) error {
	if v.mapping != m {
		v.mapping, v.parser = m, m.NewParser()
	}
	if err := v.parser.Scan(entry.Source()); err != nil {
		return err
	}
	n := decodeNote(entry.Note())
	if _, err := v.parser.Parse(v.meta(&n), &v.doc); err != nil {
		return err
	}
	v.batch = v.batch.Append(&v.doc, entry.Note())
	return nil
}

// checkSettled rejects the spooled records that the settled mapping does not take.
func (b *build) checkSettled(ctx context.Context, x *index) error {
	inverters := make([]inverter, b.workers)
	var spool []segment.Batch
	for _, s := range x.shards {
		spool = append(spool, s.spool...)
	}
	return parallel.Ordered(ctx, b.workers, len(spool), func(worker, i int, emit func([]Rejection) error) error {
		var rejections []Rejection
		inverters[worker].build = b
		inverters[worker].complete(x, spool[i], &rejections)
		return emit(rejections)
	}, b.reject)
}
