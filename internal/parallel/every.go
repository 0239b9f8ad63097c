package parallel

import (
	"sync"
	"time"
)

// Every calls f at each interval, until stop returns.
func Every(interval time.Duration, f func(time.Time)) (stop func()) {
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-stopping:
				return
			case now := <-ticks:
				f(now)
			}
		}
	})
	return func() {
		close(stopping)
		running.Wait()
	}
}
