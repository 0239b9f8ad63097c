package machine

import (
	"os"
	"runtime"
	"runtime/debug"
	"testing"
)

func TestUsageFollowsTheProcess(t *testing.T) {
	const limit = 1 << 40
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	var m Meter
	before := m.Measure()
	file, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	now := m.Measure()
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	if r := now.Runtime; r.HeapLimit != limit || r.HeapUsed <= 0 || r.HeapUsed > r.Mapped || r.Collections <= before.Runtime.Collections {
		t.Errorf("the runtime went from %+v to %+v", before.Runtime, r)
	}
	if runtime.GOOS != "linux" {
		return
	}
	if p := now.Process; p.OpenFiles != before.Process.OpenFiles+1 || p.MaxFiles < p.OpenFiles || p.Resident <= 0 || p.Resident > now.Memory.Total {
		t.Errorf("the process went from %+v to %+v, in a memory of %+v", before.Process, p, now.Memory)
	}
	if now.Load == nil || now.Busy != nil && (*now.Busy < 0 || *now.Busy > 100) {
		t.Errorf("the processors have %+v", now)
	}
}
