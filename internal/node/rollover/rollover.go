// Package rollover answers: when does an alias or a data stream move its writes to a new index?
package rollover

import (
	"context"
	"errors"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/status"
)

// Request asks for a rollover.
type Request struct {
	// Alias may name a data stream.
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
		if found, err = measure(ctx, n, state, plan.Old, now); err != nil {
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
		return result, state.Reading(n.ReadFile).TryRoll(plan)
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
// A primary that cannot be measured counts as empty, which can only put a rollover off.
func measure(ctx context.Context, n *node.Node, state *meta.State, x *meta.Index, now time.Time) (found measures, err error) {
	found[age] = now.Sub(x.Created).Milliseconds()
	placed, err := status.Place(ctx, n, state, x)
	status.Measure(ctx, n, placed...)
	for _, s := range status.ShardsOf(placed...) {
		primary := s.Copies[0]
		count := int64(primary.Documents + primary.Nested)
		found[docs], found[shardDocs] = found[docs]+count, max(found[shardDocs], count)
		found[size], found[shardSize] = found[size]+primary.SegmentBytes, max(found[shardSize], primary.SegmentBytes)
	}
	return found, err
}
