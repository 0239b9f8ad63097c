package promote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// swap moves the aliases from where they are now, at a moment when no reader can see a write undone.
func (p *promotion) swap(ctx context.Context, now aliasTable, plan *plan) error {
	if plan.isEmpty() {
		return p.apply(ctx, now, plan)
	}
	// Also the aliases that were not fed a moment ago, since a stream may have started meanwhile.
	var moves []feed.Move
	for _, alias := range plan.add.aliases() {
		if heirs := plan.add.holders(alias); len(heirs) == 1 {
			moves = append(moves, feed.Move{Alias: alias, Index: heirs[0]})
		}
	}
	for _, m := range plan.moves {
		if err := p.editHistory(ctx, m.alias, func(h *history) { h.record(now, m) }); err != nil {
			return unmoved(err)
		}
	}
	sent := false
	err := p.feeds.Swap(ctx, moves, p.wait(), func(ctx context.Context) error {
		if _, err := p.rereadAliases(ctx, now, plan.moves); err != nil {
			return err
		}
		if err := p.renew(ctx); err != nil {
			return err
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		sent = true
		return p.apply(context.WithoutCancel(ctx), now, plan) // an interrupt from here on would only hide the outcome
	})
	if p.swapped = time.Now(); err != nil && !sent {
		return unmoved(withStreamAdvice(err))
	}
	return err
}

func unmoved(err error) error { return fmt.Errorf("%w\nno alias was moved", err) }

// rereadAliases fails if somebody else has moved an alias, since all checks were made against its earlier indices.
func (p *promotion) rereadAliases(ctx context.Context, before aliasTable, moves []move) (aliasTable, error) {
	now, err := p.readAliases(ctx)
	if err != nil {
		return nil, err
	}
	for _, m := range moves {
		if was, is := m.replaced(before), m.replaced(now); !slices.Equal(was, is) {
			return nil, fmt.Errorf("somebody else has moved %q meanwhile, from [%s] to [%s]",
				m.alias, strings.Join(was, ", "), strings.Join(now.holders(m.alias), ", "))
		}
	}
	return now, nil
}
