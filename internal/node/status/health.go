package status

import (
	"context"
	"net/http"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Color is a health. A higher one is worse.
type Color int

// The healths.
const (
	Green Color = iota
	Yellow
	Red
)

// Colors has their names, in order.
var Colors = []string{"green", "yellow", "red"}

func (c Color) String() string { return Colors[c] }

// Health counts the copies of some shards.
type Health struct {
	Color Color
	// Active counts primaries alone, since no replica is ever assigned.
	Active, Unassigned, UnassignedPrimaries int
}

// HealthOf returns the health of some shards.
func HealthOf(shards ...*Shard) (h Health) {
	for _, s := range shards {
		if h.Unassigned += max(s.Index.Replicas()-s.Replicas, 0); s.Serves() {
			h.Active += 1 + s.Replicas
		} else {
			h.Unassigned++
			h.UnassignedPrimaries++
		}
	}
	if h.UnassignedPrimaries > 0 {
		h.Color = Red
	} else if h.Unassigned > 0 {
		h.Color = Yellow
	}
	return h
}

// ActivePercent is the share of all copies that are active.
func (h Health) ActivePercent() float64 {
	if h.Unassigned == 0 {
		return 100
	}
	return 100 * float64(h.Active) / float64(h.Active+h.Unassigned)
}

// Report is the health of some indices, after waiting for it.
type Report struct {
	Health
	Indices  []Index
	TimedOut bool
}

// AwaitHealth waits until the expressions name no missing index, and the health of their indices is good enough.
// The health of a missing index is red.
func AwaitHealth(ctx context.Context, n *node.Node, expressions []string, sel meta.Selection, patience time.Duration, enough func(Health) bool) (report Report, err error) {
	reached, err := Poll(ctx, patience, func() (bool, error) {
		indices, err := Survey(ctx, n, n.Meta.State(), expressions, sel)
		if err != nil && failure.Of(err).Status == http.StatusNotFound {
			report = Report{Health: Health{Color: Red}}
			return false, nil
		}
		report = Report{Health: HealthOf(ShardsOf(indices)...), Indices: indices}
		return enough(report.Health), err
	})
	report.TimedOut = !reached
	return report, err
}

// Poll looks until a condition holds, or patience has run out. It looks ever less often, so that waiting costs little.
func Poll(ctx context.Context, patience time.Duration, holds func() (bool, error)) (reached bool, err error) {
	const firstPause, longestPause = 2 * time.Millisecond, 200 * time.Millisecond
	start := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		reached, err := holds()
		left := patience - time.Since(start)
		if reached || err != nil || left <= 0 {
			return reached, err
		}
		select {
		case <-time.After(min(pause, left)):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
