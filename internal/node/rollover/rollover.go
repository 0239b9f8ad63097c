// Package rollover answers: when does an alias move its writes to a new index?
package rollover

import (
	"context"
	"errors"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Request asks for a rollover.
type Request struct {
	Alias string
	// NewIndex may have date math. If it is empty, the name counts on from the old index's.
	NewIndex string
	// Body is a create-index body, which may be empty.
	Body       []byte
	Conditions Conditions
	// DryRun changes nothing.
	DryRun bool
}

// Result says what a rollover has found and done.
type Result struct {
	OldIndex   string `json:"old_index"`
	NewIndex   string `json:"new_index"`
	RolledOver bool   `json:"rolled_over"`
	DryRun     bool   `json:"dry_run"`
	// Conditions tells whether each is met.
	Conditions map[string]bool `json:"conditions"`
}

var errOvertaken = errors.New("the alias has moved since its index was measured")

// Run rolls an alias over, in one change of the state, if its write index meets the conditions at a time.
// If another rollover comes first, it judges the index that this has made.
func Run(ctx context.Context, n *node.Node, r Request, now time.Time) (*Result, error) {
	for ctx.Err() == nil {
		if result, err := attempt(ctx, n, r, now); !errors.Is(err, errOvertaken) {
			return result, err
		}
	}
	return nil, context.Cause(ctx)
}

func attempt(ctx context.Context, n *node.Node, r Request, now time.Time) (*Result, error) {
	state := n.Meta.State()
	plan, err := state.PlanRollover(r.Alias, r.NewIndex, r.Body, now)
	if err != nil {
		return nil, err
	}
	var found measures
	if len(r.Conditions) > 0 {
		if found, err = measure(ctx, n, plan.Old, now); err != nil {
			return nil, err
		}
	}
	result, met := &Result{OldIndex: plan.Old.Name, NewIndex: plan.New, DryRun: r.DryRun, Conditions: map[string]bool{}}, map[string]string{}
	for _, c := range r.Conditions {
		if result.Conditions[c.String()] = c.isMet(found); c.isMet(found) {
			met[c.Name] = c.Text
		}
	}
	if r.DryRun {
		return result, state.TryRoll(plan)
	}
	if !r.Conditions.areMet(found) {
		return result, nil
	}
	_, err = n.Meta.Update(ctx, func(s *meta.State) error {
		current, err := s.PlanRollover(r.Alias, r.NewIndex, r.Body, now)
		if err != nil {
			return err
		}
		if current.Old.UUID != plan.Old.UUID {
			return errOvertaken
		}
		return s.Roll(current, met)
	})
	result.RolledOver = err == nil
	return result, err
}

// measure sees an index's primary shards as of their last refresh. A closed index has only its age.
func measure(ctx context.Context, n *node.Node, x *meta.Index, now time.Time) (found measures, err error) {
	found[age] = now.Sub(x.Created).Milliseconds()
	for shard := 0; shard < x.Shards() && !x.Closed; shard++ {
		stats, err := n.Shards.Stats(ctx, shards.ID{Index: x.UUID, Shard: shard})
		if err != nil {
			return found, err
		}
		count := int64(stats.Documents + stats.Nested)
		found[docs], found[shardDocs] = found[docs]+count, max(found[shardDocs], count)
		found[size], found[shardSize] = found[size]+stats.SegmentBytes, max(found[shardSize], stats.SegmentBytes)
	}
	return found, nil
}
