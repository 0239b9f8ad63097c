//go:build !linux

package machine

func readMemory() *Memory   { return nil }
func readProcess() *Process { return nil }
func readLoad() *[3]float64 { return nil }
func readTicks() ticks      { return ticks{} }
