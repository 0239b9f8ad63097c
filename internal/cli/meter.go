package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot"
)

// meter shows how far a command is: on a terminal in one changing line, and otherwise in a line
// now and then, for a log.
type meter struct {
	mu      sync.Mutex
	current stage
	began   time.Time // the current stage
	stop    func()
}

// stage is the state of one part of a command.
type stage struct {
	name   string
	share  float64 // that is done, or 0 if unknown
	amount int64   // that is done, of unit
	unit   string  // "bytes", another plural, or empty
}

const (
	terminalInterval = 200 * time.Millisecond
	logInterval      = 10 * time.Second
)

func (c *console) startMeter() *meter {
	m := &meter{began: time.Now(), stop: func() {}}
	if c.quiet {
		return m
	}
	interval, width := logInterval, terminalWidth(c.stderr)
	if width > 0 {
		interval = terminalInterval
	}
	stop := parallel.Every(interval, func(now time.Time) {
		if line := m.line(now); width > 0 {
			c.print(fmt.Sprintf("%.*s", width-1, line), true)
		} else if line != "" {
			c.notef("%s", line)
		}
	})
	m.stop = sync.OnceFunc(func() {
		stop()
		c.print("", false)
	})
	return m
}

func (m *meter) set(s stage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current.name != s.name && m.current.name != "" {
		m.began = time.Now()
	}
	m.current = s
}

// setPass sets the stage of a build or a restore that has read a share of its input.
func (m *meter) setPass(p snapshot.Progress, read float64) {
	if p.Shards > 0 {
		m.set(stage{"2/2 indexing", p.Shards, int64(p.Shards * float64(p.Records)), "records"})
	} else {
		m.set(stage{"1/2 reading", read, p.Records, "records"})
	}
}

// setBytes sets a stage that goes through total bytes.
func (m *meter) setBytes(name string, done, total int64) {
	m.set(stage{name, share(done, total), done, "bytes"})
}

func share(done, total int64) float64 {
	if total == 0 {
		return 0
	}
	return float64(done) / float64(total)
}

func (m *meter) line(now time.Time) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current.describe(now.Sub(m.began))
}

func (s stage) describe(elapsed time.Duration) string {
	line := printable(s.name)
	if s.share > 0 {
		line += fmt.Sprintf("  %d%%", int(100*s.share))
	}
	switch rate := int64(float64(s.amount) / max(elapsed.Seconds(), 0.001)); s.unit {
	case "":
	case "bytes":
		line += fmt.Sprintf("  %s  %s/s", size(s.amount), size(rate))
	default:
		line += fmt.Sprintf("  %s %s  %s/s", count(s.amount), s.unit, count(rate))
	}
	if s.share > 0 && s.share < 1 {
		line += fmt.Sprintf("  %s left", time.Duration(float64(elapsed)*(1-s.share)/s.share).Round(time.Second))
	}
	return line
}
