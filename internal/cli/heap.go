package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// limitHeap has the collector run seldom, yet keep the heap to its part of the budget; the builder
// keeps the rest outside the heap. The limit gives way to live data, such as a huge record or a
// decompressor's window, since collecting again and again would not make that smaller.
func limitHeap(memory int64) (stop func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	const slack = 32 << 20
	// The advice outlasts the array, so the heap grows into huge pages instead of faulting in small ones.
	scratch.PreferHugePages(make([]byte, min(memory/4, 128<<20)))
	runtime.GC()
	debug.SetGCPercent(400)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	adjust := func(time.Time) {
		metrics.Read(live)
		debug.SetMemoryLimit(max(memory/2, int64(live[0].Value.Uint64())*5/4) + slack)
	}
	adjust(time.Now())
	return every(50*time.Millisecond, adjust)
}
