// Package machine answers: how much memory, processor time and files do the process and its machine use?
package machine

import (
	"math"
	"runtime/metrics"
	"sync"
	"time"
)

// Usage is one measurement. A part that the system does not tell is nil.
type Usage struct {
	Runtime Runtime
	Memory  *Memory
	Process *Process
	// Load is the average over 1, 5 and 15 minutes.
	Load *[3]float64
	// Busy is the percentage of time that the machine's processors have lately worked.
	Busy *int64
}

// Runtime describes Go's runtime. Sizes are in bytes.
type Runtime struct {
	// HeapLimit is the runtime's memory limit, or else the machine's memory, or else what the runtime has mapped.
	HeapUsed, HeapLimit, Mapped int64
	Goroutines, Collections     int64
}

// Memory is the machine's, in bytes.
type Memory struct{ Total, Available int64 }

// Process describes this process.
type Process struct {
	CPU                 time.Duration
	Resident, Virtual   int64
	OpenFiles, MaxFiles int64
}

// Meter measures. Its zero value is ready, and it is safe for concurrent use.
type Meter struct {
	mu sync.Mutex
	// Busy is measured from older to now. A sample is kept for a while, so that two quick measurements still span some time.
	older, newer ticks
	taken        time.Time
}

// ticks is the time of all processors since the machine started.
type ticks struct{ busy, all int64 }

const sampleLife = time.Second

// Measure returns the present usage. At first, Busy covers all the time since the machine started.
func (m *Meter) Measure() Usage {
	u := Usage{Memory: readMemory(), Process: readProcess(), Load: readLoad()}
	u.Runtime = readRuntime(u.Memory)
	m.mu.Lock()
	defer m.mu.Unlock()
	now := readTicks()
	if time.Since(m.taken) >= sampleLife {
		m.older, m.newer, m.taken = m.newer, now, time.Now()
	}
	if now.all > m.older.all {
		u.Busy = new(Percent(now.busy-m.older.busy, now.all-m.older.all))
	}
	return u
}

// Percent returns a share in whole percents, which is 0 of nothing.
func Percent(part, whole int64) int64 {
	if whole <= 0 {
		return 0
	}
	return int64(math.Round(100 * float64(part) / float64(whole)))
}

func readRuntime(memory *Memory) Runtime {
	read := func(name string) int64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	r := Runtime{
		HeapUsed: read("/memory/classes/heap/objects:bytes"), HeapLimit: read("/gc/gomemlimit:bytes"), Mapped: read("/memory/classes/total:bytes"),
		Goroutines: read("/sched/goroutines:goroutines"), Collections: read("/gc/cycles/total:gc-cycles"),
	}
	if r.HeapLimit == math.MaxInt64 {
		if r.HeapLimit = r.Mapped; memory != nil {
			r.HeapLimit = memory.Total
		}
	}
	return r
}
