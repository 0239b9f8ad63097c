package promote

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

// drainTime lets the searches finish that began on an index just before it lost its alias.
const drainTime = 2 * time.Second

// surplus returns the indices beyond the keep that served last. Those that have never served come after
// all others. Any with an alias is spared, and so is one that waits for its turn: a build newer than serving.
func (h history) surplus(now aliasTable, serving time.Time, keep int) (indices []string) {
	old := slices.DeleteFunc(slices.Clone(h.Made), func(x made) bool {
		aliases, exists := now[x.Index]
		return keep < 0 || !exists || len(aliases) > 0 || x.Served == 0 && x.Built.After(serving)
	})
	newestFirst := func(a, b made) int { return cmp.Or(cmp.Compare(b.Served, a.Served), b.Built.Compare(a.Built)) }
	slices.SortStableFunc(old, newestFirst)
	for i, x := range old {
		if i == 0 || newestFirst(old[i-1], x) != 0 { // the indices of one promotion count as one
			keep--
		}
		if keep < 0 {
			indices = append(indices, x.Index)
		}
	}
	return indices
}

// ownIndices returns an alias's history without the indices that are gone, or whose names have passed to others.
func (p *promotion) ownIndices(ctx context.Context, alias string) (h history, gone []string, err error) {
	if h, err = p.readHistory(ctx, alias); err != nil {
		return h, nil, err
	}
	for _, x := range slices.Clone(h.Made) {
		index, err := p.feeds.Resolve(ctx, x.Index)
		if err != nil {
			return h, nil, err
		}
		if index.Name == x.Index && (x.UUID == "" || x.UUID == index.UUID) {
			continue
		}
		h.forget(x.Index)
		if _, underWay, _ := p.hiddenRestore(ctx, x.Index); underWay == 0 {
			gone = append(gone, x.Index)
		}
	}
	return h, gone, nil
}

// dropOld deletes the surplus indices of an alias that serves a build, and forgets all that are gone.
func (p *promotion) dropOld(ctx context.Context, alias string, built time.Time) error {
	h, gone, err := p.ownIndices(ctx, alias)
	if err != nil {
		return err
	}
	if p.keep() == 0 && p.result.Changed {
		if err := parallel.Sleep(ctx, drainTime-time.Since(p.swapped)); err != nil {
			return err
		}
	}
	now, err := p.readAliases(ctx)
	if err != nil {
		return err
	}
	for _, index := range h.surplus(now, built, p.keep()) {
		if err := p.deleteIndex(ctx, index); err != nil {
			return err
		}
		p.noteDropped(index)
		gone = append(gone, index)
	}
	// An index is deleted before it stops being fed, so that none is ever left behind out of date.
	for _, name := range now.aliasesBeside(alias) {
		if err := p.dropGoneTargets(ctx, name); err != nil {
			return err
		}
	}
	return p.editHistory(ctx, alias, func(h *history) {
		for _, index := range gone {
			h.forget(index)
		}
	})
}

func (p *promotion) noteDropped(index string) {
	p.result.Dropped = append(p.result.Dropped, index)
	p.result.Previous = slices.DeleteFunc(p.result.Previous, func(kept string) bool { return kept == index })
}

func (p *promotion) keep() int {
	if p.Keep == nil {
		return DefaultKeep
	}
	return *p.Keep
}
