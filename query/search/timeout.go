package search

import (
	"context"
	"errors"

	"github.com/shardsmith/shardsmith/internal/fault"
)

var errTimeout = errors.New("the search has timed out")

func (r *Request) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, r.Timeout, errTimeout)
}

// timesOut gives some work all of the request's time, and reports whether that was too little.
func (r *Request) timesOut(ctx context.Context, work func(context.Context)) bool {
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	return r.endsInTimeout(func() { work(ctx) })
}

// endsInTimeout reports whether the request's timeout has ended some work. Other errors pass through.
func (r *Request) endsInTimeout(work func()) bool {
	err := fault.Try(work)
	if r.Timeout > 0 && errors.Is(err, errTimeout) { // a search for inner hits leaves that to the outer one
		return true
	}
	fault.Check(err)
	return false
}
