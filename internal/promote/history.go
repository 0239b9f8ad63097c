package promote

import (
	"context"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// history is what the cluster keeps of an alias's promotions, beside its feed.
//
// An entry is written before its request is sent, so it may never have happened. The cluster's indices
// and aliases tell.
type history struct {
	Steps []step `json:"promotions,omitempty"` // oldest first
	Made  []made `json:"made,omitempty"`
}

// step is what a rollback needs to know of a promotion.
type step struct {
	To         []string   `json:"to"`
	From       aliasTable `json:"from"`              // the replaced indices
	Defined    aliasTable `json:"defined,omitempty"` // the aliases that the build has brought
	RolledBack bool       `json:"rolled_back,omitempty"`
}

// undoing returns the aliases that a rollback gives to the replaced indices. What has been changed or removed by hand since stays so.
func (s *step) undoing(now aliasTable) aliasTable {
	back := aliasTable{}
	for old, aliases := range s.From {
		for alias, was := range aliases {
			holders := slices.DeleteFunc(slices.Clone(s.To), func(index string) bool { return !now.has(index, alias) })
			if len(holders) == 0 {
				continue
			}
			heir := holders[max(0, slices.IndexFunc(holders, func(index string) bool { return sourceOf(index) == sourceOf(old) }))]
			is, given := now[heir][alias], overlay(s.Defined[heir][alias], was)
			if !sameFilter(is, given) {
				was.Filter = is.Filter
			}
			if !sameRouting(is, given) {
				was.IndexRouting, was.SearchRouting = is.IndexRouting, is.SearchRouting
			}
			back.set(old, alias, was)
		}
	}
	return back
}

// made is an index that a promotion has restored, and so may drop.
type made struct {
	Index string    `json:"index"`
	UUID  string    `json:"uuid,omitempty"` // empty until the restore is complete
	Built time.Time `json:"built"`          // when that began
	// Served is higher for an index that had the alias later, and 0 if it has never been replaced.
	Served int64 `json:"served,omitempty"`
}

// maxSteps is how many promotions of one alias are remembered.
const maxSteps = 16

func historyID(alias string) string { return "promotions:" + alias }

func (p *promotion) readHistory(ctx context.Context, alias string) (history, error) {
	return feed.Load[history](ctx, p.feeds, historyID(alias))
}

func (p *promotion) editHistory(ctx context.Context, alias string, edit func(*history)) error {
	return feed.Edit(ctx, p.feeds, historyID(alias), func(h *history) error { edit(h); return nil })
}

// record notes a move that is about to be made.
func (h *history) record(now aliasTable, m move) {
	holders, to := now.holders(m.alias), keys(m.to)
	if slices.Equal(holders, to) {
		return
	}
	var latest int64
	for _, x := range h.Made {
		latest = max(latest, x.Served)
	}
	for i, x := range h.Made {
		if slices.Contains(holders, x.Index) {
			h.Made[i].Served = latest + 1
		}
	}
	if m.exact {
		if last, _, err := h.lastStep(now, m.alias); err == nil {
			last.RolledBack = true
		}
		return
	}
	from := aliasTable{}
	for _, index := range holders {
		from[index] = now[index]
	}
	h.Steps = append(slices.DeleteFunc(h.Steps, func(s step) bool { return slices.Equal(s.To, to) }), step{To: to, From: from, Defined: m.to})
	h.Steps = h.Steps[max(0, len(h.Steps)-maxSteps):]
}

func (h *history) forget(index string) {
	h.Made = slices.DeleteFunc(h.Made, func(x made) bool { return x.Index == index })
}

// claim notes that an index is about to be restored under a name that is free.
func (p *promotion) claim(ctx context.Context, r *restore) error {
	return p.editHistory(ctx, r.alias, func(h *history) {
		h.forget(r.Name)
		h.Made = append(h.Made, made{Index: r.Name, Built: r.began})
	})
}

// identify adds the UUID to a claim, which tells the index from any later one of its name.
func (p *promotion) identify(ctx context.Context, r *restore) error {
	index, err := p.feeds.Resolve(ctx, r.Name)
	if err != nil {
		return err
	}
	return p.editHistory(ctx, r.alias, func(h *history) {
		for i, x := range h.Made {
			if x.Index == r.Name && x.UUID == "" {
				h.Made[i].UUID = index.UUID
			}
		}
	})
}
