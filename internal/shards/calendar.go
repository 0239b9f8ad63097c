package shards

import (
	"sync"
	"time"
)

// commitCalendar spreads the timed commits of a host's shards, so that hundreds of busy ones do not take all of the disk's syncs.
type commitCalendar struct {
	mu   sync.Mutex
	last time.Time
}

const betweenCommits, longestPostponement = 100 * time.Millisecond, time.Minute

// book implements [index.Options.Postpone].
func (c *commitCalendar) book(delay time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.last.After(now.Add(delay - betweenCommits)) {
		delay = min(c.last.Add(betweenCommits).Sub(now), delay+longestPostponement)
	}
	c.last = now.Add(delay)
	return delay
}
