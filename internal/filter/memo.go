package filter

import (
	"runtime"
	"sync"
	"weak"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Memo keeps what has been derived from segments, by name, for as long as each segment is in memory.
// A value must not refer to its segment. The zero Memo is ready, and it is safe for concurrent use.
type Memo[T any] struct {
	segments sync.Map // of *sync.Map
}

// Get returns a segment's value of a name, which derive makes if there is none yet.
func (m *Memo[T]) Get(seg *plan.Segment, name string, derive func() T) T {
	key := weak.Make(seg.Segment)
	byName, known := m.segments.Load(key)
	if !known {
		if byName, known = m.segments.LoadOrStore(key, new(sync.Map)); !known {
			runtime.AddCleanup(seg.Segment, func(key weak.Pointer[native.Segment]) { m.segments.Delete(key) }, key)
		}
	}
	value, known := byName.(*sync.Map).Load(name)
	if !known {
		value, _ = byName.(*sync.Map).LoadOrStore(name, derive())
	}
	return value.(T)
}
