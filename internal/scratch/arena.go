package scratch

import "unsafe"

// Plain is a type without pointers, which may live outside the Go heap.
type Plain interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64
}

// Arena hands out arrays that are all released together. It is safe for concurrent use.
// A nil *Arena allocates on the Go heap.
type Arena struct{}

// Arena returns an empty arena. A nil *Pool returns a nil *Arena.
func (p *Pool) Arena() *Arena { return nil }

// Release frees the arena's arrays, which must not be touched again. The arena can be reused.
func (a *Arena) Release() {}

// Make returns n zeroes.
func Make[T Plain](a *Arena, n int) []T { _ = unsafe.Sizeof(n); return make([]T, n) }

// Keep returns a read-only copy of s.
func Keep[T Plain](a *Arena, s []T) []T { return append([]T(nil), s...) }

// Pool is a memory budget.
type Pool struct{}
