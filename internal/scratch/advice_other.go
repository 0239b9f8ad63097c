//go:build !linux

package scratch

import "os"

// PreferHugePages does nothing on this system.
func PreferHugePages([]byte) {}

// ReadAhead does nothing on this system.
func ReadAhead[T Plain]([]T) {}

func startWriteback(*os.File) {}
