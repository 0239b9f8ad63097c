package index

import (
	"sync"
	"sync/atomic"
	"time"
)

// alarm runs a task some time after the first of any number of calls for it.
type alarm struct {
	ring func()

	armed atomic.Bool
	// ringing is held by the task, so that at most one more waits while it is slow.
	ringing sync.Mutex

	mu    sync.Mutex
	timer *time.Timer
}

// set has the task start after a delay, unless it is due already or the delay is negative.
func (a *alarm) set(delay time.Duration) {
	if delay >= 0 && !a.armed.Load() && a.armed.CompareAndSwap(false, true) {
		a.start(delay)
	}
}

// hurry has a task that is due start at once.
func (a *alarm) hurry() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer != nil && a.timer.Stop() {
		a.timer.Reset(0)
	}
}

// reset calls off a task that is due, and then is set.
func (a *alarm) reset(delay time.Duration) {
	a.mu.Lock()
	if a.timer != nil && a.timer.Stop() {
		a.armed.Store(false)
	}
	a.mu.Unlock()
	a.set(delay)
}

func (a *alarm) start(delay time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.timer = time.AfterFunc(delay, func() {
		a.ringing.Lock()
		defer a.ringing.Unlock()
		a.armed.Store(false)
		a.ring()
	})
}

func (a *alarm) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer != nil {
		a.timer.Stop()
	}
}
