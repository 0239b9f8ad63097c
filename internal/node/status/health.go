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

// Health counts the copies of some shards. One that moves counts as active and as relocating, and its target not at all.
type Health struct {
	Color                                             Color
	Active, ActivePrimaries, Relocating, Initializing int
	Unassigned, UnassignedPrimaries, Delayed          int
}

// HealthOf returns the health of some shards. As on the server, a new one is only yellow while its primary is being made.
func HealthOf(shards ...*Shard) (h Health) {
	for _, s := range shards {
		for _, c := range s.Copies {
			h.count(c)
		}
		switch primary := s.Copies[0]; {
		case primary.Active():
			h.ActivePrimaries++
		case primary.State == Unassigned:
			h.UnassignedPrimaries++
			h.Color = Red
		case primary.Loss.Failures > 0:
			h.Color = Red
		}
	}
	if h.Active < h.All() {
		h.Color = max(h.Color, Yellow)
	}
	return h
}

func (h *Health) count(c *Copy) {
	switch c.State {
	case Started:
		h.Active++
	case Relocating:
		h.Active++
		h.Relocating++
	case Initializing:
		h.Initializing++
	case Unassigned:
		if h.Unassigned++; c.Loss.Delayed {
			h.Delayed++
		}
	}
}

// All counts the copies that there should be.
func (h Health) All() int { return h.Active + h.Initializing + h.Unassigned }

// ActivePercent is the share of all copies that are active.
func (h Health) ActivePercent() float64 {
	if h.Active == h.All() {
		return 100
	}
	return 100 * float64(h.Active) / float64(h.All())
}

// Checkup is the health of some indices, after waiting for it.
type Checkup struct {
	Health
	Nodes    int
	Indices  []Index
	TimedOut bool
}

// AwaitHealth waits until the expressions name no missing index, and the health of their indices is good enough.
// The health of a missing index is red. It calls no other node.
func AwaitHealth(ctx context.Context, n *node.Node, expressions []string, sel meta.Selection, patience time.Duration, enough func(*Checkup) bool) (found Checkup, err error) {
	reached, err := Poll(ctx, n, patience, func(state *meta.State) (bool, error) {
		indices, err := Locate(ctx, n, state, expressions, sel)
		found = Checkup{Health: HealthOf(ShardsOf(indices...)...), Nodes: len(n.Members(state)), Indices: indices}
		if err != nil && failure.Of(err).Status == http.StatusNotFound {
			found.Color = Red
			return false, nil
		}
		return enough(&found), err
	})
	found.TimedOut = !reached
	return found, err
}

// Poll looks until a condition holds, or patience has run out. It looks at each new state of a cluster,
// and otherwise ever less often, so that waiting costs little.
func Poll(ctx context.Context, n *node.Node, patience time.Duration, holds func(*meta.State) (bool, error)) (reached bool, err error) {
	const firstPause, longestPause = 2 * time.Millisecond, 200 * time.Millisecond
	start := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		state, outdated := n.Meta.State(), (<-chan struct{})(nil)
		if n.Cluster != nil {
			state, outdated = n.Cluster.Watch()
		}
		reached, err := holds(state)
		left := patience - time.Since(start)
		if reached || err != nil || left <= 0 {
			return reached, err
		}
		select {
		case <-outdated:
		case <-time.After(min(pause, left)):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}
