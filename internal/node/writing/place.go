package writing

import (
	"net/http"
	"time"
	"unsafe"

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
}

// place completes an item, and returns its shard.
func (w *writer) place(it *Item, d *destination) (id shards.ID, err error) {
	if it.RequireAlias && !w.state.IsAlias(it.Name) {
		missing := *failure.IndexNotFound(it.Name)
		missing.Reason = "no such index [" + it.Name + "] and [require_alias] request flag is [true] and [" + it.Name + "] is not an alias"
		return id, &missing
	}
	if d.index == nil || d.name != it.Name || d.given != it.Routing {
		if *d, err = w.resolve(it); err != nil {
			return id, err
		}
	}
	if it.Target, it.Routing = d.index, d.routing; it.ID == "" {
		var room [32]byte
		it.ID = w.newIDs.Keep(index.AppendNewID(room[:0]))
	}
	return ShardOf(it.Target, it.ID, it.Routing)
}

func (w *writer) resolve(it *Item) (destination, error) {
	x, routing, err := w.state.ResolveDocument(it.Name, it.Routing, true)
	if creates := it.Verb != index.Delete || it.Versioning != index.Internal; x == nil && err == nil && creates {
		if err = w.create(it.Name); err == nil {
			x, routing, err = w.state.ResolveDocument(it.Name, it.Routing, true)
		}
	}
	switch {
	case err != nil:
	case x == nil:
		err = failure.IndexNotFound(it.Name)
	default:
		err = checkCopies(x, w.opts.ActiveCopies)
	}
	if err != nil {
		return destination{}, err
	}
	return destination{it.Name, it.Routing, x, routing}, nil
}

// create creates an index for its first write, and tries that once for each name.
func (w *writer) create(name string) error {
	if err := w.uncreated[name]; err != nil {
		return err
	}
	now := time.Now()
	state, err := w.node.Meta.Update(w.ctx, func(s *meta.State) error { return s.AutoCreate(name, now) })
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

// ShardOf returns the shard of a document, unless that lacks a routing which the index requires.
func ShardOf(x *meta.Index, id, routing string) (shards.ID, error) {
	if routing == "" && x.Config.Mapping.RequiresRouting() {
		return shards.ID{}, failure.New(http.StatusBadRequest, "routing_missing_exception", "routing is required for [%s]/[%s]", x.Name, id).
			With("index", x.Name).With("index_uuid", "_na_")
	}
	return shards.ID{Index: x.UUID, Shard: x.Config.Routing.Shard(bytesOf(id), bytesOf(routing))}, nil
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// AllCopies, in [Options.ActiveCopies], asks for the primary and every replica.
const AllCopies = -1

// checkCopies fails at once if more than the primary is wanted, as a single node will never have that.
func checkCopies(x *meta.Index, wanted int) error {
	if wanted == AllCopies {
		wanted = 1 + x.Replicas()
	}
	if wanted <= 1 {
		return nil
	}
	return failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception",
		"[%s] Not enough active copies to meet shard count of [%d] (have 1, needed %d)", x.Name, wanted, wanted)
}
