package writing

import (
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// destination is what a name and a routing have resolved to. Neighbouring items mostly share it.
type destination struct {
	name, given string
	index       *meta.Index
	routing     string
	// direct says that the name is the index's own.
	direct bool
}

// place completes an item, and returns its shard.
func (w *writer) place(it *Item, d *destination) (id shards.ID, err error) {
	if it.RequireAlias && !w.state.IsAlias(it.Name) {
		return id, unmet(it, "require_alias", "an alias")
	}
	if d.index == nil || d.name != it.Name || d.given != it.Routing {
		if *d, err = w.resolve(it); err != nil {
			return id, err
		}
	}
	if it.RequireStream && (d.index.Backs == nil || d.direct) {
		return id, unmet(it, "require_data_stream", "a data stream")
	}
	if d.index.Backs != nil {
		if err := d.checkBacking(it); err != nil {
			return id, err
		}
	}
	if it.Target, it.Routing = d.index, d.routing; it.ID == "" {
		var room [32]byte
		it.ID = w.newIDs.Keep(index.AppendNewID(room[:0]))
	}
	shard, err := it.Target.ShardOf(it.ID, it.Routing)
	return shards.ID{Index: it.Target.UUID, Shard: shard}, err
}

func (w *writer) resolve(it *Item) (destination, error) {
	x, routing, err := w.state.ResolveDocument(it.Name, it.Routing, true)
	if creates := it.Verb != index.Delete || it.Versioning != index.Internal; x == nil && err == nil && creates {
		if err = w.create(it); err == nil {
			x, routing, err = w.state.ResolveDocument(it.Name, it.Routing, true)
		}
	}
	if x == nil && err == nil {
		err = failure.IndexNotFound(it.Name)
	}
	if err != nil {
		return destination{}, err
	}
	d := destination{it.Name, it.Routing, x, routing, x.Name == it.Name}
	if x.Backs != nil && !d.direct {
		resolved, _ := meta.ResolveName(it.Name, time.Now()) // as it has been
		d.direct = x.Name == resolved
	}
	return d, nil
}

// create creates an index or a data stream for its first write, and tries that once for each name.
func (w *writer) create(it *Item) error {
	name, appends, now := it.Name, it.Verb == index.Create && !w.node.Info.OpenSearch, time.Now()
	if err := w.uncreated[name]; err != nil {
		return err
	}
	if it.RequireStream && !w.state.MakesStream(name, appends, now) {
		return unmet(it, "require_data_stream", "a data stream")
	}
	state, err := w.node.Meta.Update(w.ctx, func(s *meta.State) error { return s.AutoCreate(name, appends, now) })
	if err == nil {
		w.state = state
		return nil
	}
	if w.uncreated == nil {
		w.uncreated = map[string]error{}
	}
	w.uncreated[name] = err
	return err
}
