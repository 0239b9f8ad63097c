package promote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/names"
)

// errNoPredecessor is the error about an alias whose last promotion replaced nothing that was kept.
var errNoPredecessor = errors.New("no index was kept from before its last promotion")

func (p *promotion) rollBack(ctx context.Context) error {
	p.result.Rollback = true
	aliases, err := p.aliasesToRollBack(ctx)
	if err != nil {
		return err
	}
	if p.result.Server, err = p.client.Info(ctx); err != nil {
		return err
	}
	now, err := p.readAliases(ctx)
	if err != nil {
		return err
	}
	var moves []move
	histories := map[string]history{}
	for _, alias := range aliases {
		h, err := p.readHistory(ctx, alias)
		if err != nil {
			return err
		}
		last, undone, err := h.lastStep(now, alias)
		if errors.Is(err, errNoPredecessor) && len(aliases) > 1 {
			p.note("%q stays where it is: %v", alias, err)
			continue
		}
		if err == nil && !undone {
			err = p.checkUsable(ctx, now, last.From.value)
		}
		if err != nil {
			return fmt.Errorf("cannot roll %q back: %w", alias, err)
		}
		for _, index := range keys(last.From.value) {
			p.result.Indices = append(p.result.Indices, Index{Name: index})
		}
		if undone {
			p.note("%q was already rolled back; to go further back, promote an earlier snapshot", alias)
			continue
		}
		last.RolledBack, histories[alias] = true, h
		moves = append(moves, move{alias: alias, to: last.From.value, exact: true})
	}
	if len(p.result.Indices) == 0 {
		return fmt.Errorf("cannot roll back any of %s: %w", strings.Join(aliases, ", "), errNoPredecessor)
	}
	plan, err := planMoves(now, moves, false)
	if err != nil {
		return err
	}
	for alias, h := range histories {
		if err := p.writeHistory(ctx, alias, h); err != nil {
			p.note("the rollback of %q could not be recorded, so another would go a step further back: %v", alias, err)
		}
	}
	return p.apply(ctx, plan)
}

func (p *promotion) aliasesToRollBack(ctx context.Context) (aliases []string, err error) {
	if alias := cmp.Or(p.Alias, p.Index); alias != "" {
		return []string{alias}, names.CheckAlias(alias)
	}
	m, err := p.findSnapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("name the alias to roll back, since the repository does not tell: %w", err)
	}
	for _, index := range m.Indices {
		aliases = append(aliases, index.Name)
	}
	return aliases, nil
}

// lastStep returns the newest promotion of an alias that has happened, and whether it is undone.
func (h history) lastStep(now aliasTable, alias string) (last *step, undone bool, err error) {
	holders := now.holders(alias)
	if len(holders) == 0 {
		return nil, false, errors.New("the cluster has no such alias")
	}
	for i, s := range slices.Backward(h.Steps) {
		switch {
		case s.Alias != alias:
		case slices.Equal(s.To, holders) && len(s.From.value) == 0:
			return nil, false, errNoPredecessor
		case slices.Equal(s.To, holders):
			return &h.Steps[i], false, nil
		case s.RolledBack && slices.Equal(keys(s.From.value), holders):
			return &h.Steps[i], true, nil
		}
	}
	return nil, false, fmt.Errorf("it points at %s, and no recorded promotion put it there", strings.Join(holders, ", "))
}

// checkUsable checks that the indices of an earlier day can still serve.
func (p *promotion) checkUsable(ctx context.Context, now, earlier aliasTable) error {
	for _, index := range keys(earlier) {
		if _, exists := now[index]; !exists {
			return fmt.Errorf("the previous index %s has been deleted; promote an earlier snapshot instead", index)
		}
		if _, err := p.countDocuments(ctx, index); err != nil {
			return fmt.Errorf("the previous index %s cannot serve: %w", index, err)
		}
	}
	return nil
}
