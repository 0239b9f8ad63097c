package rewriting

import (
	"context"
	"sync"
	"time"
)

// throttle spaces batches out, so that each has the time that its documents take at the rate.
type throttle struct {
	mu   sync.Mutex
	rate float64 // documents in a second, or not above 0 for no limit
	// The latest batch began at last, and had docs.
	last    time.Time
	docs    int
	waited  time.Duration
	changed chan struct{} // which is closed when the rate changes
}

// maxWait is the longest pause between two batches.
const maxWait = time.Hour

func (t *throttle) set(rate float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed != nil {
		close(t.changed)
	}
	t.rate, t.changed = rate, make(chan struct{})
}

func (t *throttle) spend(docs int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last, t.docs = time.Now(), docs
}

func (t *throttle) remaining() time.Duration {
	if t.rate <= 0 || t.docs == 0 {
		return 0
	}
	share := time.Duration(min(float64(t.docs)/t.rate, maxWait.Seconds()) * float64(time.Second))
	return max(share-time.Since(t.last), 0)
}

// wait returns when the next batch may begin.
func (t *throttle) wait(ctx context.Context) error {
	for ctx.Err() == nil {
		t.mu.Lock()
		left, changed := t.remaining(), t.changed
		t.mu.Unlock()
		if left == 0 {
			return nil
		}
		start := time.Now()
		select {
		case <-time.After(left):
		case <-changed:
		case <-ctx.Done():
		}
		t.mu.Lock()
		t.waited += time.Since(start)
		t.mu.Unlock()
	}
	return context.Cause(ctx)
}

func (t *throttle) state() (rate float64, waited, left time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rate <= 0 {
		return -1, t.waited, 0
	}
	return t.rate, t.waited, t.remaining()
}
