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
	return p.withLease(ctx, aliases, func(ctx context.Context) error { return p.moveBack(ctx, aliases) })
}

func (p *promotion) moveBack(ctx context.Context, aliases []string) error {
	now, err := p.readAliases(ctx)
	if err != nil {
		return err
	}
	var moves []move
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
			err = p.checkUsable(ctx, now, last.From)
		}
		if err != nil {
			return fmt.Errorf("cannot roll %q back: %w", alias, err)
		}
		for _, index := range keys(last.From) {
			p.result.Indices = append(p.result.Indices, Index{Name: index})
		}
		if undone {
			p.note("%q was already rolled back; to go further back, promote an earlier snapshot", alias)
			continue
		}
		moves = append(moves, move{alias: alias, to: last.undoing(now), exact: true})
	}
	if len(p.result.Indices) == 0 {
		return fmt.Errorf("cannot roll back any of %s: %w", strings.Join(aliases, ", "), errNoPredecessor)
	}
	plan, err := planMoves(now, moves, false)
	if err != nil {
		return err
	}
	if err := p.checkStayedFed(ctx, plan); err != nil {
		return err
	}
	if p.DryRun {
		p.report(plan, plan.outcome(now))
		return nil
	}
	return p.swap(ctx, now, plan)
}

// checkStayedFed refuses to go back to an index that lacks a stream's writes.
func (p *promotion) checkStayedFed(ctx context.Context, plan *plan) error {
	moves, err := p.fedMoves(ctx, plan)
	if err != nil {
		return err
	}
	for _, m := range moves {
		index, err := p.feeds.Resolve(ctx, m.index)
		if err != nil {
			return err
		}
		if !keepsFresh(m.Feed, index) {
			return fmt.Errorf("cannot roll %q back: its stream has not kept %s fresh; promote a build that has a stream position instead", m.Alias, m.index)
		}
	}
	return nil
}

func (p *promotion) aliasesToRollBack(ctx context.Context) (aliases []string, err error) {
	if alias := cmp.Or(p.Alias, p.Index); alias != "" {
		return []string{alias}, names.CheckAlias(alias)
	}
	m, err := p.findSnapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("name the alias to roll back, since the repository does not tell: %w", err)
	}
	return indexNames(m), nil
}

// lastStep returns the newest promotion of an alias that has happened, and whether it is undone.
func (h history) lastStep(now aliasTable, alias string) (last *step, undone bool, err error) {
	holders := now.holders(alias)
	if len(holders) == 0 {
		return nil, false, errors.New("the cluster has no such alias")
	}
	for i, s := range slices.Backward(h.Steps) {
		switch {
		case slices.Equal(s.To, holders) && len(s.From) == 0:
			return nil, false, errNoPredecessor
		case slices.Equal(s.To, holders):
			return &h.Steps[i], false, nil
		case s.RolledBack && slices.Equal(keys(s.From), holders):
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
