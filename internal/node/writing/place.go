package writing

import (
	"cmp"
	"net/http"
	"strconv"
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
	shard, err := it.Target.ShardOf(it.ID, it.Routing)
	return shards.ID{Index: it.Target.UUID, Shard: shard}, err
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

// These stand in place of a number in [Options.ActiveCopies].
const (
	// AllCopies asks for the primary and every replica.
	AllCopies = -1
	// UsualCopies leaves the number to each index's setting.
	UsualCopies = -2
)

// CopiesOf returns how many copies of each of an index's shards a value of [Options.ActiveCopies] asks for.
func CopiesOf(x *meta.Index, wanted int) int {
	text, _ := x.Config.Settings["index.write.wait_for_active_shards"].(string)
	switch {
	case wanted == AllCopies || wanted == UsualCopies && text == "all":
		return 1 + x.Replicas()
	case wanted == UsualCopies:
		wanted, _ = strconv.Atoi(cmp.Or(text, "1")) // it was checked when it was set
	}
	return wanted
}

// checkCopies fails at once if more than the primary is wanted, as a single node will never have that.
func checkCopies(x *meta.Index, wanted int) error {
	if wanted = CopiesOf(x, wanted); wanted <= 1 {
		return nil
	}
	return failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception",
		"[%s] Not enough active copies to meet shard count of [%d] (have 1, needed %d)", x.Name, wanted, wanted)
}
