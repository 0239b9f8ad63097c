//go:build linux || darwin || freebsd

package shards

import "golang.org/x/sys/unix"

func measure(path string) (Space, error) {
	var s unix.Statfs_t
	err := unix.Statfs(path, &s)
	return Space{Total: bytesOf(s.Blocks, s.Bsize), Free: bytesOf(s.Bavail, s.Bsize)}, err
}

// bytesOf takes the types that each system has.
func bytesOf[Count, Size int32 | int64 | uint32 | uint64](blocks Count, size Size) int64 {
	return int64(blocks) * int64(size)
}
