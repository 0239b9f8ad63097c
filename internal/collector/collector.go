// Package collector answers: when does the program collect its garbage?
//
// Segments and a build's arrays lie outside the heap, which is therefore small, and would be collected hundreds of times a second.
// So in a program that imports this package, the heap may grow by 64 MiB between collections, or else double. GOGC turns that off.
// The package imports little, so that it is initialised before the libraries whose tables would cost every start a collection.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Paced is false if the user has set the collector's pace.
var Paced = os.Getenv("GOGC") == ""

const (
	headroom  = 64 << 20
	leastHeap = 4 << 20 // the runtime's own, which it scales by the percentage too
)

func init() {
	if Paced {
		pace(0)
	}
}

// pace sets the percentage that suits the size of the live heap, and has that done again after the next collection.
func pace(live uint64) {
	debug.SetGCPercent(int(max(100, 100*headroom/max(live, leastHeap))))
	runtime.AddCleanup(new(*byte), func(struct{}) { pace(Live()) }, struct{}{})
}

// Live returns the bytes that the last collection has left.
func Live() uint64 { return read("/gc/heap/live:bytes") }

// Allocated returns the bytes that have ever been allocated.
func Allocated() uint64 { return read("/gc/heap/allocs:bytes") }

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
