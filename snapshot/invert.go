package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// inverter is one worker's part of the second pass. It serves one shard after another.
type inverter struct {
	reparser
	builder segment.Builder
}

func (b *build) newInverter() *inverter { return &inverter{reparser: reparser{build: b}} }

// inverted is a stretch of a shard's spool, made into runs.
type inverted struct {
	runs       []*spooledRun
	docs       int
	refused    []docRange // documents of the runs that were rejected
	rejections []Rejection
}

// sources returns the runs, each linked to the one after it.
func (v *inverted) sources() (sources []segment.Source) {
	for i, run := range v.runs {
		if sources = append(sources, run); i > 0 {
			v.runs[i-1].next = run
		}
	}
	return sources
}

type docRange struct{ from, to int }

// inversion is one attempt at a shard. Its sets hold record numbers.
type inversion struct {
	*shard
	skipped  segment.DocSet // are not given to a builder
	rejected segment.DocSet // in this attempt or an earlier one
}

// invertShard makes runs of the records that win their contest and can be indexed.
//
// The second pass can still reject a record. If that had beaten another, as is very rare, the
// contest was wrong. Then one attempt takes every record, to find all that are bad, and the next
// takes the true winners.
func (m *shardMerger) invertShard(ctx context.Context, s *shard) (inverted, error) {
	defer s.keyMem.Release()
	if err := m.sortSpool(ctx, s); err != nil {
		return inverted{}, err
	}
	rejected := segment.NewDocSet(s.records, s.mem)
	c := s.supersede(nil, m.pool.Arena())
	all, err := m.invertSpool(ctx, inversion{s, c.losers, rejected})
	if err == nil && c.victors.Intersects(rejected) {
		s.runMem.Release()
		if _, err = m.invertSpool(ctx, inversion{s, segment.NewDocSet(s.records, s.mem), rejected}); err == nil {
			s.runMem.Release()
			c = s.supersede(rejected, m.pool.Arena())
			all, err = m.invertSpool(ctx, inversion{s, c.losers, rejected})
		}
	}
	s.superseded = c.superseded
	return all, err
}

func (m *shardMerger) invertSpool(ctx context.Context, s inversion) (all inverted, err error) {
	s.skipped.AddAll(s.rejected)
	spool := s.spool
	if s.sorted != nil {
		spool = s.sorted
	}
	stretches := cutSpool(spool, m.stretch, m.shardWorkers)
	shareOfByte := m.shareOfByte * float64(s.size) / float64(max(sizeOf(spool), 1)) // a sort completes records, which then grow
	err = parallel.Ordered(ctx, m.shardWorkers, len(stretches),
		func(_, i int, emit func(inverted) error) error {
			if ahead := i + m.shardWorkers; ahead < len(stretches) {
				for _, part := range stretches[ahead] {
					scratch.ReadAhead(part.batch)
				}
			}
			var part inverted
			if err := m.withInverter(ctx, stretches[i], func(v *inverter) { part = v.invert(s, stretches[i], shareOfByte) }); err != nil {
				return err
			}
			return emit(part)
		},
		func(part inverted) error {
			for _, r := range part.refused {
				all.refused = append(all.refused, docRange{all.docs + r.from, all.docs + r.to})
			}
			all.runs, all.docs = append(all.runs, part.runs...), all.docs+part.docs
			if all.docs > segment.MaxDocs {
				return fmt.Errorf("more than %d documents: use more shards", segment.MaxDocs)
			}
			s.shard.rejected += len(part.rejections)
			return m.reject(part.rejections)
		})
	return all, err
}

// withInverter does some work on a stretch, once there is an inverter and memory for it.
func (m *shardMerger) withInverter(ctx context.Context, stretch []spoolPart, work func(*inverter)) error {
	largest := len(slices.MaxFunc(stretch, func(a, b spoolPart) int { return len(a.batch) - len(b.batch) }).batch)
	done, err := m.admit(ctx, largest)
	if err != nil {
		return err
	}
	defer done()
	v, _, err := parallel.Receive(ctx, m.inverters)
	if err != nil {
		return err
	}
	work(v)
	if m.swells(largest) {
		v = m.newInverter()
	}
	m.inverters <- v
	return nil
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
func cutSpool(spool []spoolPart, limit, workers int) (stretches [][]spoolPart) {
	total := sizeOf(spool)
	n := (total/limit/workers + 1) * workers
	n = min(n, total/minStretch+1)
	start, size := 0, 0
	for i, part := range spool {
		if size += len(part.batch); size*n >= total*(len(stretches)+1) {
			stretches, start = append(stretches, spool[start:i+1]), i+1
		}
	}
	return stretches
}

func (v *inverter) invert(s inversion, stretch []spoolPart, shareOfByte float64) (out inverted) {
	v.builder.Reset(s.index.mapping.Schema())
	var batches []segment.Batch
	for i, part := range stretch {
		batch := part.batch
		skip := func(i int) bool { return s.skipped.Has(part.number(i)) }
		reject := func(i int, r Rejection) {
			s.rejected.Add(part.number(i))
			out.rejections = append(out.rejections, r)
		}
		if completed, changed := v.complete(s.index, batch, skip, func(i int, r Rejection) {
			s.skipped.Add(part.number(i))
			reject(i, r)
		}); changed {
			batch = scratch.Keep(s.mem, completed)
		}
		batches = append(batches, batch)
		for _, r := range v.builder.Add(batch, skip) {
			out.refused = append(out.refused, docRange{out.docs + r.From, out.docs + r.To})
			reject(r.Index, v.spooledRejection(s.index, r.Entry, r.Err))
		}
		if i == len(stretch)-1 || v.builder.Size() >= v.run {
			out.docs += v.builder.Docs()
			out.runs, batches = append(out.runs, &spooledRun{Source: v.builder.Seal(s.runMem), batches: batches, mem: s.mem}), nil
		}
		v.advance(Progress{Shards: shareOfByte * float64(len(part.batch))})
	}
	return out
}
