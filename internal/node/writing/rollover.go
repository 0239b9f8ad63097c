package writing

import (
	"net/http"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// followRollovers writes again the items that a block has refused, if their alias or stream has another write index by now.
// A policy may block an index right after its rollover, and shippers drop what is forbidden.
func (w *writer) followRollovers(opts Options) {
	var again []Item
	var places []int
	var state *meta.State
	for i := range w.items {
		it := &w.items[i]
		if !it.isBlockedIndirectly() {
			continue
		}
		if state == nil {
			var err error
			// An update reads the latest state, which the shard's node may have had before this one.
			if state, err = w.node.Meta.Update(w.ctx, func(*meta.State) error { return nil }); err != nil {
				return
			}
		}
		if x, _, _ := state.ResolveDocument(it.Name, it.Routing, true); x != nil && x.Name != it.Target.Name {
			it.Target, it.Result = nil, index.Result{}
			again, places = append(again, *it), append(places, i)
		}
	}
	if again == nil {
		return
	}
	Write(w.ctx, w.node, again, opts)
	for i, place := range places {
		w.items[place] = again[i]
	}
}

func (it *Item) isBlockedIndirectly() bool {
	if it.Result.Err == nil || it.Target == nil || it.Name == it.Target.Name {
		return false
	}
	e := failure.Of(it.Result.Err)
	return e.Status == http.StatusForbidden && e.Type == "cluster_block_exception"
}
