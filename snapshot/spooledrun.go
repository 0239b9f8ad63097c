package snapshot

import (
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// spooledRun is a run whose stored values lie in the spool, which may have been paged out.
// They can be read once.
type spooledRun struct {
	segment.Source
	batches []segment.Batch
	mem     *scratch.Arena // of batches
	next    *spooledRun
	read    atomic.Int64 // documents
}

func (r *spooledRun) Stored(from, to int, visit func([]segment.StoredValue) error) error {
	if from == 0 && r.next != nil {
		for _, batch := range r.next.batches {
			scratch.ReadAhead(batch) // only advice, and so harmless if the batch has been dropped
		}
	}
	err := r.Source.Stored(from, to, visit)
	if from < to && r.read.Add(int64(to-from)) == int64(r.Docs()) {
		scratch.Drop(r.mem, r.batches)
	}
	return err
}
