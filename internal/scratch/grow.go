package scratch

// Grow returns a slice in the heap with room for n more elements. Unlike append it doubles even a large slice, which
// leaves less garbage behind.
func Grow[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return append(make([]T, 0, max(2*cap(s), len(s)+n)), s...)
}
