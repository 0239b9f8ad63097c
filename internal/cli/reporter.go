package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

// underHadoop reports whether this process is a task of Hadoop Streaming.
func underHadoop() bool { return os.Getenv("mapreduce_task_attempt_id") != "" }

// reporter keeps Hadoop's counters and status of a task up to date, which also shows that it is alive.
// Anywhere else it does nothing.
type reporter struct {
	mu              sync.Mutex
	current, stated map[string]int64
	stop            func()
}

const reportInterval = 5 * time.Second

func (c *console) startReporter() *reporter {
	r := &reporter{current: map[string]int64{}, stated: map[string]int64{}, stop: func() {}}
	if underHadoop() {
		stop := parallel.Every(reportInterval, func(time.Time) { c.print(r.lines(), false) })
		r.stop = sync.OnceFunc(func() {
			stop()
			c.print(r.lines(), false)
		})
	}
	return r
}

func (r *reporter) set(counter string, value int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current[counter] = value
}

func (r *reporter) lines() (lines string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var status []string
	for _, name := range slices.Sorted(maps.Keys(r.current)) {
		if more := r.current[name] - r.stated[name]; more != 0 {
			lines += fmt.Sprintf("reporter:counter:shardsmith,%s,%d\n", name, more)
		}
		r.stated[name], status = r.current[name], append(status, fmt.Sprintf("%s %d", name, r.current[name]))
	}
	return lines + "reporter:status:" + strings.Join(status, ", ") + "\n"
}
