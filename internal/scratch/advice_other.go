//go:build !linux

package scratch

import "os"

func preferHugePages([]byte) {}

// ReadAhead does nothing on this system.
func ReadAhead([]byte) {}

func startWriteback(*os.File) {}
