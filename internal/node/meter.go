package node

import "context"

// Meter counts what one request gathers for its response against the budget of all. It is safe for concurrent use.
type Meter interface {
	// Charge counts so many more bytes until the response is sent, or fails with a 429.
	Charge(bytes int) error
}

type meterKey struct{}

// WithMeter returns the context of a request that has a meter.
func WithMeter(ctx context.Context, m Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// MeterOf returns a request's meter, or else [Unmetered].
func MeterOf(ctx context.Context) Meter {
	if m, ok := ctx.Value(meterKey{}).(Meter); ok {
		return m
	}
	return Unmetered{}
}

// Unmetered is the meter of work that is never refused.
type Unmetered struct{}

// Charge does nothing.
func (Unmetered) Charge(int) error { return nil }
