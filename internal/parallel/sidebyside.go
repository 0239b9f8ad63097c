package parallel

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// maxSideBySide is how many shards one call works on at once. It is more than the cores, as they wait for the disk.
const maxSideBySide = 32

// SideBySide does the work of all of n shards, also on the calling goroutine, and returns the error of the first that fails.
func SideBySide(n int, work func(int) error) error { return AtMost(maxSideBySide, n, work) }

// AtMost is [SideBySide] on so many goroutines.
func AtMost(goroutines, n int, work func(int) error) error {
	if n == 1 {
		return contained(work, 0)
	}
	var (
		next    atomic.Int64
		helpers sync.WaitGroup
		errs    = make([]error, n)
	)
	drain := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			errs[i] = contained(work, i)
		}
	}
	for range min(n, goroutines) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
	return cmp.Or(errs...)
}

func contained(work func(int) error, i int) (err error) {
	defer fault.Contain(&err, "a shard")
	return work(i)
}
