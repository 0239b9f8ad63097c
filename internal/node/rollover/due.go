package rollover

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Due measures an index, and returns the conditions that it meets as [meta.State.Roll] takes them, or nil unless they suffice.
func Due(ctx context.Context, n *node.Node, state *meta.State, x *meta.Index, conditions Conditions, now time.Time) (map[string]string, error) {
	found, err := measure(ctx, n, state, x, now)
	if err != nil || !conditions.areMet(found) {
		return nil, err
	}
	met := map[string]string{}
	for _, c := range conditions {
		if c.isMet(found) {
			met[c.Name] = c.Text
		}
	}
	return met, nil
}
