package load

import (
	"context"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

// burstsPerSecond is how many requests a limited rate is spread over, at least.
const burstsPerSecond = 10

// pacer gives each request its turn under a rate limit. Time in which nothing was sent is not made up for.
type pacer struct {
	rate float64 // records a second, or 0 for no limit
	mu   sync.Mutex
	free time.Time
}

func (p *pacer) wait(ctx context.Context, records int) error {
	if p.rate <= 0 {
		return nil
	}
	p.mu.Lock()
	wait := max(time.Until(p.free), 0)
	p.free = time.Now().Add(wait + time.Duration(float64(records)/p.rate*float64(time.Second)))
	p.mu.Unlock()
	return parallel.Sleep(ctx, wait)
}
