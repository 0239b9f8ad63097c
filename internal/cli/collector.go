package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// paceCollector suits the collector to a node. Its segments lie outside the heap, which is therefore small, and
// would be collected hundreds of times a second. So the heap may grow by 64 MiB between collections, or else
// double, and what is free goes back to the system once the node is idle.
func paceCollector() (stop func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	const (
		headroom  = 64 << 20
		leastHeap = 4 << 20 // the runtime's own, which it scales by the percentage too
		idleBytes = 2 << 20 // allocated in one interval
	)
	var mu sync.Mutex
	stopped, before := false, debug.SetGCPercent(100)
	var adjust func(struct{})
	adjust = func(struct{}) {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			debug.SetGCPercent(int(max(100, 100*headroom/max(readMetric("/gc/heap/live:bytes"), leastHeap))))
			runtime.AddCleanup(new(*byte), adjust, struct{}{}) // after the next collection
		}
	}
	adjust(struct{}{})

	var allocated, released uint64
	stopReleasing := every(10*time.Second, func(time.Time) {
		earlier := allocated
		if allocated = readMetric("/gc/heap/allocs:bytes"); allocated-earlier < idleBytes && allocated-released > 4*idleBytes {
			runtime.GC() // pools outlast one collection
			debug.FreeOSMemory()
			released = allocated
		}
	})
	return func() {
		stopReleasing()
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		debug.SetGCPercent(before)
	}
}
