package scratch

import (
	"maps"
	"slices"
	"sync"
	"unsafe"
)

// Plain is a type without pointers, which may live outside the Go heap.
type Plain interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~[2]uint32 | ~[4]uint64
}

// Arena hands out arrays that are all released together. It is safe for concurrent use.
// A nil *Arena allocates on the Go heap.
type Arena struct {
	pool *Pool

	mu     sync.Mutex
	chunks []extent         // that small arrays share
	large  map[*byte]extent // by first byte
	rest   extent           // of the last chunk
}

const (
	chunkSize = 64 << 10
	alignment = 64
)

// Arena returns an empty arena. A nil *Pool returns a nil *Arena.
func (p *Pool) Arena() *Arena {
	if p == nil {
		return nil
	}
	return &Arena{pool: p, large: map[*byte]extent{}}
}

// Sibling returns an empty arena of the same pool, for arrays that are done with sooner.
func (a *Arena) Sibling() *Arena {
	if a == nil {
		return nil
	}
	return a.pool.Arena()
}

// Release frees the arena's arrays, which must not be touched again. The arena can be reused.
func (a *Arena) Release() {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pool.release(slices.AppendSeq(a.chunks, maps.Values(a.large)))
	a.chunks, a.rest = nil, extent{}
	clear(a.large)
}

// Drop frees some of an arena's arrays ahead of the rest, if they are large enough for that.
// They must not be touched again.
func Drop[B ~[]byte](a *Arena, arrays []B) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var extents []extent
	for _, array := range arrays {
		if e, ok := a.large[unsafe.SliceData(array)]; ok {
			extents = append(extents, e)
			delete(a.large, unsafe.SliceData(array))
		}
	}
	a.pool.release(extents)
}

// Make returns n zeroes, or nil if n is 0.
func Make[T Plain](a *Arena, n int) []T {
	if n == 0 {
		return nil
	}
	if s := place[T](a, n, nil); s != nil {
		return s
	}
	return make([]T, n)
}

// Keep returns a read-only copy of s, or nil if s is empty.
func Keep[T Plain](a *Arena, s []T) []T {
	if len(s) == 0 {
		return nil
	}
	content := unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), len(s)*int(unsafe.Sizeof(s[0])))
	if kept := place[T](a, len(s), content); kept != nil {
		return kept
	}
	return append([]T(nil), s...)
}

// place returns n elements that hold content, or zeroes if that is nil.
// It returns nil if they have to come from the heap.
func place[T Plain](a *Arena, n int, content []byte) []T {
	if a == nil {
		return nil
	}
	size := n * int(unsafe.Sizeof(*new(T)))
	e, err := a.allocate((size+alignment-1)&^(alignment-1), content != nil)
	if err == nil {
		err = e.fill(content)
	}
	if err != nil {
		a.pool.fail(err)
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&e.region.bytes[e.start])), n)
}

func (a *Arena) allocate(size int, readOnly bool) (extent, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if size <= a.rest.size() {
		return a.rest.cut(size), nil
	}
	small := size < chunkSize/4
	want := size
	if small {
		want = chunkSize
	}
	e, err := a.pool.allocate(want, readOnly)
	if err != nil {
		return extent{}, err
	}
	if small {
		a.chunks, a.rest = append(a.chunks, e), e
		return a.rest.cut(size), nil
	}
	a.large[&e.region.bytes[e.start]] = e
	return e, nil
}
