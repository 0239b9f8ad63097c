package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/shardsmith/shardsmith/internal/collector"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

// limitHeap keeps the heap to its part of the budget; the builder keeps the rest outside the heap.
// The limit gives way to live data, such as a huge record or a decompressor's window, since
// collecting again and again would not make that smaller.
func limitHeap(memory int64) (stop func()) {
	if !collector.Paced || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	const slack = 32 << 20
	// The advice outlasts the array, so the heap grows into huge pages instead of faulting in small ones.
	scratch.PreferHugePages(make([]byte, min(memory/4, 48<<20)))
	runtime.GC()
	adjust := func(time.Time) { debug.SetMemoryLimit(max(memory/2, int64(collector.Live())*5/4) + slack) }
	adjust(time.Now())
	return parallel.Every(50*time.Millisecond, adjust)
}

// releaseWhenIdle gives free memory back to the system whenever the process has become idle.
func releaseWhenIdle() (stop func()) {
	const idleBytes = 2 << 20 // allocated in one interval
	var allocated, released uint64
	return parallel.Every(10*time.Second, func(time.Time) {
		earlier := allocated
		if allocated = collector.Allocated(); collector.Paced && allocated-earlier < idleBytes && allocated-released > 4*idleBytes {
			runtime.GC() // pools outlast one collection
			debug.FreeOSMemory()
			released = allocated
		}
	})
}
