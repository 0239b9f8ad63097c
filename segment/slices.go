package segment

// resize returns a slice of n arbitrary elements, in the memory of s if they fit.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}

// recycle empties s, and lets go of its memory if most of that was unused.
func recycle[T any](s []T) []T {
	if cap(s) > 8*len(s)+64 {
		return nil
	}
	return s[:0]
}
