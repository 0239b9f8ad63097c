package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// sortSpool puts the records of a sorted index in order before they are inverted, so that no posting has to move.
func (m *shardMerger) sortSpool(ctx context.Context, s *shard) error {
	order := s.index.mapping.Order()
	if len(order) == 0 || s.records == 0 {
		return nil
	} else if s.records > segment.MaxDocs {
		return fmt.Errorf("more than %d records to sort: use more shards", segment.MaxDocs)
	}
	stretches := cutSpool(s.spool, m.stretch, m.shardWorkers)
	ranked, err := m.rank(ctx, s, stretches, order)
	if err != nil || slices.IsSorted(ranked) {
		return err
	}
	s.sorted = s.spool
	if sizeOf(s.spool) > m.scratch {
		// On disk, the records must not be read at random. So each stretch is first sorted on its own.
		if err := m.rearrange(ctx, s, byStretch(ranked, stretches, s.keyMem)); err != nil {
			return err
		}
	}
	return m.rearrange(ctx, s, ranked)
}

// rank returns the numbers of a shard's records in order. It completes those that had unmapped fields.
func (m *shardMerger) rank(ctx context.Context, s *shard, stretches [][]spoolPart, order segment.Order) ([]uint32, error) {
	defer s.runMem.Release()
	keys := make([]segment.Source, len(stretches))
	err := parallel.Ordered(ctx, m.shardWorkers, len(stretches), func(_, i int, _ func(struct{}) error) error {
		return m.withInverter(ctx, stretches[i], func(v *inverter) {
			keys[i] = order.Keys(&v.builder, s.index.mapping.Schema(), v.completeInPlace(s, stretches[i]), s.runMem)
		})
	}, func(struct{}) error { return nil })
	if err != nil {
		return nil, err
	}
	return order.Rank(segment.Merge(keys, nil, s.runMem), nil, s.keyMem)
}

// completeInPlace returns the batches of a stretch. A record that it cannot complete is rejected when it is inverted.
func (v *inverter) completeInPlace(s *shard, stretch []spoolPart) (batches []segment.Batch) {
	for _, part := range stretch {
		scratch.ReadAhead(part.batch)
	}
	for i := range stretch {
		batch := &stretch[i].batch
		if completed, changed := v.complete(s.index, *batch, func(int) bool { return false }, func(int, Rejection) {}); changed {
			scratch.Drop(s.mem, []segment.Batch{*batch})
			*batch = scratch.Keep(s.mem, completed)
		}
		batches = append(batches, *batch)
	}
	return batches
}

// byStretch returns the records of one stretch after another, each as they are ranked.
func byStretch(ranked []uint32, stretches [][]spoolPart, mem *scratch.Arena) []uint32 {
	firsts := make([]uint32, len(stretches))
	for i, stretch := range stretches {
		firsts[i] = uint32(stretch[0].first)
	}
	grouped, next := scratch.Make[uint32](mem, len(ranked)), slices.Clone(firsts)
	for _, record := range ranked {
		following, _ := slices.BinarySearch(firsts, record+1)
		grouped[next[following-1]] = record
		next[following-1]++
	}
	return grouped
}

// rearrange copies a shard's records in the order of their numbers in a list, and frees the old copies.
func (m *shardMerger) rearrange(ctx context.Context, s *shard, numbers []uint32) error {
	defer s.runMem.Release()
	old, places := make([]segment.Batch, len(s.sorted)), scratch.Make[[2]uint32](s.runMem, s.records)
	for p, part := range s.sorted {
		offset := 0
		for i, entry := range part.batch.Entries() {
			places[part.number(i)], offset = [2]uint32{uint32(p), uint32(offset)}, offset+len(entry)
		}
		old[p] = part.batch
	}
	step, buffers := 1+s.records/(1+sizeOf(s.sorted)/minStretch), make([]segment.Batch, m.shardWorkers)
	s.sorted = nil
	err := parallel.Ordered(ctx, m.shardWorkers, (len(numbers)+step-1)/step, func(worker, task int, emit func(spoolPart) error) (err error) {
		for rest := numbers[task*step : min((task+1)*step, len(numbers))]; len(rest) > 0 && err == nil; {
			batch, n := gather(&buffers[worker], old, places, rest)
			err, rest = emit(spoolPart{batch: scratch.Keep(s.mem, batch), numbers: rest[:n]}), rest[n:]
		}
		return err
	}, func(part spoolPart) error {
		s.sorted = append(s.sorted, part)
		return nil
	})
	scratch.Drop(s.mem, old)
	return err
}

// gather returns a batch of the first n records in a list, whose places are a batch and an offset in it.
func gather(buffer *segment.Batch, batches []segment.Batch, places [][2]uint32, numbers []uint32) (_ segment.Batch, n int) {
	*buffer = (*buffer)[:0]
	for ; n < len(numbers); n++ {
		place := places[numbers[n]]
		entry := batches[place[0]].EntryAt(int(place[1]))
		if len(*buffer)+len(entry) > blockSize {
			if n == 0 {
				return segment.Batch(entry), 1
			}
			break
		}
		*buffer = append(*buffer, entry...)
	}
	return *buffer, n
}
