package load

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/internal/bulk"
)

// ties decides among the records of an id whose versions are dates within one millisecond, which a
// cluster cannot tell apart. It remembers only records that have more than whole milliseconds.
type ties struct {
	confirmed, pending map[tie]int32 // the most nanoseconds that the cluster has taken, and that the batch has
	text               []byte
}

// tie is 96 bits of the hash of an index, an id, a routing and a version.
type tie [3]uint32

func (t *ties) of(a *bulk.Action) tie {
	t.text = binary.AppendUvarint(binary.AppendUvarint(t.text[:0], uint64(a.Version)), uint64(len(a.ID)))
	t.text = append(append(append(append(t.text, a.ID...), a.Index...), '/'), a.Routing...)
	sum := xxh3.Hash128(t.text)
	return tie{uint32(sum.Lo), uint32(sum.Lo >> 32), uint32(sum.Hi)}
}

// awaits reports whether a record loses to one in the batch, provided that the cluster takes that.
func (t *ties) awaits(a *bulk.Action, nanos int64) bool {
	return len(t.pending) > 0 && int64(t.pending[t.of(a)]) > nanos
}

// enter reports whether a record is to join the batch, or else has lost.
func (t *ties) enter(a *bulk.Action, nanos int64) bool {
	if nanos == 0 && len(t.confirmed) == 0 {
		return true
	}
	key := t.of(a)
	if int64(t.confirmed[key]) > nanos {
		return false
	}
	if t.pending == nil {
		t.confirmed, t.pending = map[tie]int32{}, map[tie]int32{}
	}
	t.pending[key] = int32(nanos)
	return true
}

func (t *ties) confirm(a *bulk.Action, nanos int64) { t.confirmed[t.of(a)] = int32(nanos) }

// settle ends a batch.
func (t *ties) settle() { clear(t.pending) }
