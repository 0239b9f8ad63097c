package parallel

import (
	"context"
	"time"
)

// Sleep waits for d, unless ctx ends first, and then returns its cause.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
