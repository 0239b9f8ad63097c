package promote

import (
	"context"
	"fmt"

	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func (p *promotion) list(restores []*restore) {
	for _, r := range restores {
		p.result.Indices = append(p.result.Indices, r.Index)
	}
}

// reportUnmoved ends a run that stops before the swap.
func (p *promotion) reportUnmoved(now aliasTable) {
	p.result.NoSwap = true
	p.report(&plan{}, now)
}

// foretell reports what a run would do with a plan.
func (p *promotion) foretell(ctx context.Context, m *repository.Manifest, now aliasTable, plan *plan) error {
	if p.NoSwap {
		p.reportUnmoved(now)
		return nil
	}
	after := plan.outcome(now)
	p.report(plan, after)
	for _, move := range plan.moves {
		h, _, err := p.ownIndices(ctx, move.alias)
		if err != nil {
			return err
		}
		h.record(now, move)
		for _, index := range h.surplus(after, m.Began, p.keep()) {
			p.noteDropped(index)
		}
	}
	return nil
}

func (p *promotion) note(format string, args ...any) {
	p.result.Notes = append(p.result.Notes, fmt.Sprintf(format, args...))
}
