//go:build !linux

package scratch

// PreferHugePages does nothing on this system.
func PreferHugePages([]byte) {}

// ReadAhead does nothing on this system.
func ReadAhead[T Plain]([]T) {}
