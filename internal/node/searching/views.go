// Package searching answers: how does a node search the indices that a request names?
//
// [Open] turns expressions into views, within the filters and the routing of their aliases, of one copy of each shard.
// A [Service] searches those, and keeps what outlasts a request: scrolls, points in time, and the results of repeated
// aggregations. The node that has a request leads it, and is a guest of the others whose copies it has chosen.
// A lone node is the case in which all copies are its own. A search of several clusters has each do the same steps.
package searching

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// Where says which indices and shards a search reaches.
type Where struct {
	// Indices has names, aliases and wildcards. None stands for all.
	Indices   []string
	Selection meta.Selection
	Routing   []string
	// Preference is as [ReadPreference] takes it.
	Preference string

	// only, unless nil, are the shards, whatever the rest says.
	only []int
	// skipping may be nil.
	skipping *skipping
	// The indices have ranks from firstRank on. Unless ranks is 0, there may be only so many.
	firstRank, ranks int
}

// Defaults is the selection of a search that states none.
var Defaults = meta.Selection{Open: true, AllowNoIndices: true, ForbidClosed: true}

// Views is some indices at one point in time. Those of [Open] are safe for concurrent use.
type Views struct {
	node      *node.Node
	parts     []part // by rank, from firstRank on
	firstRank int
	// skipped counts the shards of the indices that have been left out.
	skipped int
	// origins has the shards for which a copy has been chosen, and missing the others. awaited says that one of these may soon serve.
	origins []hits.Origin
	missing []search.Failure
	awaited bool

	own    holding
	others []*site
	lease  member.Lease // on what the others keep
	// dismissals are the calls that have the others release it.
	dismissals sync.WaitGroup

	// Until the views are pinned, a copy that fails is noted in lost, and the request starts again without it.
	pinned bool
	lost   map[copyID]error
}

// part is an index as a search reaches it.
type part struct {
	meta.Target
	// sites has, by shard, the other node that searches it. It is nil if there is none for any.
	sites []*site
}

// Open returns the indices that a search reaches, as of their last refreshes. It fails if a shard is missing.
// Close them exactly once.
func Open(ctx context.Context, n *node.Node, where Where) (*Views, error) {
	return open(ctx, n, where, false)
}

func open(ctx context.Context, n *node.Node, where Where, partial bool) (*Views, error) {
	return withViews(ctx, n, where, func(v *Views) error {
		err := v.checkMissing(partial)
		if err == nil {
			err = v.survey(ctx, true)
		}
		v.pinned = err == nil
		return err
	})
}

// patience is how long a request waits for a shard whose copies are opening, or whose node has just gone.
const patience = 5 * time.Second

// withViews calls use with views, and again with other copies in place of those that fail.
// If that succeeds, it returns the views, which are still open.
func withViews(ctx context.Context, n *node.Node, where Where, use func(*Views) error) (*Views, error) {
	preference, err := ReadPreference(where.Preference, n)
	if err != nil {
		return nil, err
	}
	if err := RefuseRemotes(where.Indices); err != nil {
		return nil, err
	}
	const mostChanges = 3 // as an index that a wildcard has found may go before it is viewed
	var failed map[copyID]error
	for start, pause, changes := time.Now(), time.Millisecond, 0; ; {
		state, v := n.Meta.State(), &Views{node: n, firstRank: where.firstRank}
		err := v.place(ctx, state, where, preference, failed)
		if err == nil && v.awaited && time.Since(start) < patience && ctx.Err() == nil {
			maps.DeleteFunc(failed, func(_ copyID, err error) bool { return shards.IsElsewhere(err) })
			parallel.Sleep(ctx, pause)
			pause = min(2*pause, 100*time.Millisecond)
			continue
		}
		if err == nil {
			err = v.openOwn(ctx)
		}
		if err == nil {
			err = where.skipping.confirm(v, use(v))
		}
		if err == nil {
			return v, nil
		}
		switch v.Close(); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(err, errSkippedTooMuch):
		case v.lost != nil:
			maps.Copy(v.lost, failed)
			failed = v.lost
		case isOfIndex(err) && n.Meta.State() != state && changes < mostChanges:
			changes++
		default:
			return nil, err
		}
	}
}

func isOfIndex(err error) bool {
	kind := failure.Of(err).Type
	return kind == "index_not_found_exception" || kind == "index_closed_exception"
}

// place finds the indices, and chooses a copy of each shard among those that have not failed.
func (v *Views) place(ctx context.Context, state *meta.State, where Where, preference Preference, failed map[copyID]error) error {
	found, err := where.skipping.reach(ctx, state, &where, preference)
	targets := found.targets
	if err = cmp.Or(err, search.CheckIndices(len(targets))); err != nil {
		return err
	}
	if where.ranks > 0 && len(targets) > where.ranks {
		return failure.Invalid("a search of so many clusters may have at most %d indices in each, and has %d in one", where.ranks, len(targets))
	}
	if v.skipped = found.skipped; where.only != nil {
		preference.Shards = where.only
		for i := range targets {
			targets[i].Routing = nil
		}
	}
	choice, place := Choose(v.node, state, targets, preference), 0
	v.parts = make([]part, len(targets))
	for rank, target := range targets {
		if err := target.Allows(meta.Read); err != nil {
			return err
		}
		if v.parts[rank].Target = target; found.places != nil {
			place = found.places[rank]
		}
		v.placeIndex(&choice, portion{Name: target.Name, UUID: target.UUID, Rank: v.firstRank + rank, Place: place, Filters: target.Filters}, failed)
		place += target.Shards()
	}
	slices.SortFunc(v.origins, hits.Origin.Compare)
	slices.SortFunc(v.missing, func(a, b search.Failure) int { return a.Compare(b.Origin) })
	return nil
}

// placeIndex gives each node its share of an index, as a copy of blank.
func (v *Views) placeIndex(choice *Choice, blank portion, failed map[copyID]error) {
	p := v.partOf(blank.origin(0))
	numbers := choice.ShardsOf(p.Target)
	if len(numbers) < p.Shards() {
		blank.Searched = numbers
	}
	v.origins = slices.Grow(v.origins, len(numbers))
	for i, shard := range numbers {
		id, soon, err := choice.best(p.Index, shard, failed)
		if err != nil {
			v.missing, v.awaited = append(v.missing, search.Failure{Origin: blank.origin(shard), Err: err}), v.awaited || soon
			continue
		}
		portions := &v.own.portions
		if v.origins = append(v.origins, blank.origin(shard)); id != v.node.Info.ID {
			if p.sites == nil {
				p.sites = make([]*site, p.Shards())
			}
			p.sites[shard] = v.siteOn(id)
			portions = &p.sites[shard].portions
		}
		if len(*portions) == 0 || (*portions)[len(*portions)-1].Rank != blank.Rank {
			blank.Own = make([]int, 0, len(numbers)-i)
			*portions = append(*portions, blank)
		}
		last := &(*portions)[len(*portions)-1]
		last.Own = append(last.Own, shard)
		last.Whole = len(last.Own) == p.Shards()
	}
}

func (v *Views) partOf(origin hits.Origin) *part { return &v.parts[int(origin.IndexRank)-v.firstRank] }

func (v *Views) siteOn(id string) *site {
	at := slices.IndexFunc(v.others, func(s *site) bool { return s.node == id })
	if at < 0 {
		at, v.others = len(v.others), append(v.others, &site{node: id, number: len(v.others)})
	}
	return v.others[at]
}

// siteOf returns the other node that searches a shard, or nil.
func (v *Views) siteOf(origin hits.Origin) *site {
	if sites := v.partOf(origin).sites; sites != nil {
		return sites[origin.Shard]
	}
	return nil
}

// NodeOf returns the node whose copy of a shard has been chosen.
func (v *Views) NodeOf(origin hits.Origin) string {
	if s := v.siteOf(origin); s != nil {
		return s.node
	}
	return v.node.Info.ID
}

// openOwn views the node's own copies. Other nodes view theirs at the first call that they get.
func (v *Views) openOwn(ctx context.Context) error {
	if v.others != nil {
		v.lease = v.node.Cluster.NewLease()
	}
	failures, err := v.own.open(ctx, v.node)
	if err != nil {
		return err
	}
	return v.noteLost(failures)
}

var errLost = errors.New("a copy has failed")

// noteLost returns an error if the request is to start again, because copies have failed and not because it is at fault.
func (v *Views) noteLost(failures []search.Failure) (err error) {
	for _, f := range failures {
		if _, isRequests := errors.AsType[*search.Error](f.Err); isRequests || v.pinned {
			continue
		}
		if err = errLost; v.lost == nil {
			v.lost = map[copyID]error{}
		}
		v.lost[copyID{shards.ID{Index: v.partOf(f.Origin).UUID, Shard: int(f.Shard)}, v.NodeOf(f.Origin)}] = f.Err
	}
	return err
}

// Close releases the views. It does not wait for other nodes to release theirs.
func (v *Views) Close() {
	if v.own.close(); v.lease == (member.Lease{}) {
		return
	}
	v.node.Cluster.EndLease(v.lease)
	for _, s := range v.others {
		if s.kept {
			v.dismissals.Go(func() { s.dismiss(v.node.Cluster, v.lease) })
		}
	}
}

// AwaitRelease follows Close, and waits until the other nodes have released their views, or have failed to answer.
func (v *Views) AwaitRelease() { v.dismissals.Wait() }

// Shards returns how many shards are searched, or missing.
func (v *Views) Shards() int { return len(v.origins) + len(v.missing) }

// outlive reports whether one of the indices has been deleted or closed.
func (v *Views) outlive(state *meta.State) bool {
	return slices.ContainsFunc(v.parts, func(p part) bool { return isGone(state, p.Name, p.UUID) })
}
