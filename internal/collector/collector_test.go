package collector

import (
	"runtime"
	"testing"
	"time"
)

func TestTheHeadroomDoesNotGrowWithTheHeap(t *testing.T) {
	if !Paced {
		t.Skip("GOGC is set")
	}
	percent := func() uint64 { return read("/gc/gogc:percent") }
	if percent() <= 100 {
		t.Errorf("a small heap may grow by only %d%%", percent())
	}
	live := make([]byte, 80<<20)
	for deadline := time.Now().Add(time.Minute); percent() != 100; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("a large heap may grow by %d%%", percent())
		}
	}
	runtime.KeepAlive(live)
}
