package machine

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// words returns nothing for a file that cannot be read.
func words(name string) []string {
	text, _ := os.ReadFile(name)
	return strings.Fields(string(text))
}

// after returns the number that follows a label, or 0.
func after(words []string, label string) (n int64) {
	if at := slices.Index(words, label); at >= 0 && at+1 < len(words) {
		n, _ = strconv.ParseInt(words[at+1], 10, 64)
	}
	return n
}

func readMemory() *Memory {
	info := words("/proc/meminfo")
	if len(info) == 0 {
		return nil
	}
	return &Memory{Total: after(info, "MemTotal:") << 10, Available: after(info, "MemAvailable:") << 10}
}

func readProcess() *Process {
	var usage syscall.Rusage
	var limit syscall.Rlimit
	files, err := os.ReadDir("/proc/self/fd")
	if err != nil || syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil || syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return nil
	}
	status := words("/proc/self/status")
	return &Process{
		CPU:      time.Duration(usage.Utime.Nano() + usage.Stime.Nano()),
		Resident: after(status, "VmRSS:") << 10, Virtual: after(status, "VmSize:") << 10,
		OpenFiles: int64(len(files)), MaxFiles: int64(min(limit.Cur, math.MaxInt64)),
	}
}

func readLoad() *[3]float64 {
	var load [3]float64
	averages := words("/proc/loadavg")
	if len(averages) < len(load) {
		return nil
	}
	for i := range load {
		load[i], _ = strconv.ParseFloat(averages[i], 64)
	}
	return &load
}

// readTicks reads the first line: "cpu", and the times user, nice, system, idle, iowait, irq, softirq and steal.
func readTicks() (t ticks) {
	const idle, iowait, last = 4, 5, 8
	line := words("/proc/stat")
	for i := 1; i <= last && i < len(line); i++ {
		n, _ := strconv.ParseInt(line[i], 10, 64)
		if t.all += n; i != idle && i != iowait {
			t.busy += n
		}
	}
	return t
}
