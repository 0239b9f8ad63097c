package searching

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// defaultSkipAbove is the most shards that are simply all searched, unless the request says otherwise.
const defaultSkipAbove = 16

// skipping leaves the indices out of one search whose dates all lie outside a range of its query.
//
// An index without matches still has its say: it may refuse the request, or give an aggregation its type. So the request is
// resolved against one index of each kind, and one of each is searched. Other nodes' dates are taken as they were last heard.
// Those nodes are asked again while the search runs, which starts anew if it has skipped too much.
type skipping struct {
	calendar *calendar
	request  *Request
	ranges   []query.Range
	// off has the next attempts skip nothing.
	off bool

	// What follows is of the latest attempt. name is the field as the query has it, and path as segments do.
	roster     *roster
	name, path string
	kinds      []kindOfIndex
	kindOf     []int32 // by index
	used, told []*shards.Extents
	kept       []int
	asking     sync.WaitGroup
}

// kindOfIndex is what a request makes of some indices.
type kindOfIndex struct {
	first int
	// wanted has the values of which a match has one each. It is nil if none of the indices is skipped.
	wanted []shards.Extent
}

// skipping returns nil if a request cannot skip anything. Otherwise it fixes the request's present.
func (c *calendar) skipping(r *Request) *skipping {
	ranges := query.RequiredRanges(nil, r.Query)
	if ranges == nil || r.SharedStatistics || r.Suggest != nil || !r.Aggs.SeesOnlyMatches() {
		return nil
	}
	if r.Now.IsZero() {
		r.Now = time.Now()
	}
	return &skipping{calendar: c, request: r, ranges: ranges}
}

func hasDateMath(expressions []string) bool {
	return slices.ContainsFunc(expressions, func(expression string) bool { return strings.Contains(expression, "<") })
}

// reached is the indices that a search has not skipped.
type reached struct {
	targets []meta.Target
	// places, unless nil, counts the shards before each, the skipped ones too.
	places  []int
	skipped int
}

// reach resolves the expressions of a search. k may be nil.
func (k *skipping) reach(ctx context.Context, state *meta.State, where *Where, preference Preference) (found reached, err error) {
	if k == nil || k.off {
		found.targets, err = state.ResolveSearch(where.Indices, where.Routing, where.Selection)
		return found, err
	}
	k.asking.Wait()
	targets, r, err := k.calendar.roster(state, where, preference, cmp.Or(k.request.SkipAbove, defaultSkipAbove))
	if r == nil {
		return reached{targets: targets}, err
	}
	if r != k.roster {
		k.roster, k.kinds, k.told = r, nil, nil
		if k.chooseField() {
			k.sortIntoKinds(ctx)
		}
	}
	if k.kinds == nil {
		return reached{targets: targets}, nil
	}
	if err := k.gather(ctx); err != nil {
		return found, err
	}
	k.kept, found.skipped = k.keep(k.used), r.shards
	found.targets, found.places = make([]meta.Target, len(k.kept)), make([]int, len(k.kept))
	for at, i := range k.kept {
		found.targets[at], found.places[at] = r.targets[i], r.entries[i].place
		found.skipped -= r.entries[i].shards
	}
	return found, nil
}

// chooseField takes a field of the ranges that the last index or the first has as a date: @timestamp, or else the first.
func (k *skipping) chooseField() bool {
	k.name = ""
	for _, target := range []meta.Target{k.roster.targets[len(k.roster.targets)-1], k.roster.targets[0]} {
		for _, q := range k.ranges {
			if f := target.Config.Mapping.Field(q.Field); isDate(f) && (k.name == "" || q.Field == "@timestamp") {
				k.name, k.path = q.Field, f.Path
			}
		}
		if k.name != "" {
			return true
		}
	}
	return false
}

func isDate(f *mapping.Field) bool { return f != nil && f.Kind == mapping.Date }

// sortIntoKinds resolves the request against the first index that has no kind yet, and gives its kind to those
// that have the same fields where it has looked.
func (k *skipping) sortIntoKinds(ctx context.Context) {
	probe := k.request.Request
	probe.Host = newHost(k.calendar.node, node.Unmetered{})
	probe.Fields = slices.DeleteFunc(slices.Clone(probe.Fields), func(f hits.Field) bool { return f.Format == "" }) // which suit any index
	k.kindOf = slices.Repeat([]int32{-1}, len(k.roster.targets))
	for first, target := range k.roster.targets {
		if k.kindOf[first] >= 0 {
			continue
		}
		var paths []string
		watched := *target.Index
		watched.Config = target.Config.Watched(func(path string) { paths = append(paths, path) })
		target.Index = &watched
		kind := kindOfIndex{first: first}
		_ = fault.Try(func() { // the search will raise it
			ix, err := withoutShards(ctx, target)
			fault.Check(err)
			fault.Check(ix.Check(ctx, &probe))
			kind.wanted = k.wantedIn(&query.Env{Config: watched.Config, Instant: probe.Now})
		})
		slices.Sort(paths)
		alike := k.roster.kindsAt(slices.Compact(paths))
		for i := first; i < len(alike); i++ {
			if alike[i] == alike[first] && k.kindOf[i] < 0 {
				k.kindOf[i] = int32(len(k.kinds))
			}
		}
		k.kinds = append(k.kinds, kind)
	}
}

func (k *skipping) wantedIn(env *query.Env) (wanted []shards.Extent) {
	f := env.Config.Mapping.Field(k.name)
	if f == nil && k.name == k.path { // and a shard may know it before this node does
		return []shards.Extent{shards.FullExtent}
	}
	for i := range k.ranges {
		if k.ranges[i].Field == k.name && isDate(f) && f.Path == k.path {
			least, most := env.Dates(f, &k.ranges[i])
			wanted = append(wanted, shards.Extent{Least: least, Most: most})
		}
	}
	return wanted
}

// gather sets the extents to go by. It waits only for the nodes of which nothing has been heard.
func (k *skipping) gather(ctx context.Context) (err error) {
	if k.told != nil {
		k.used = k.told
		return nil
	}
	c, nodes := k.calendar, k.roster.nodes
	k.used, k.told = make([]*shards.Extents, len(nodes)), make([]*shards.Extents, len(nodes))
	for i := 1; i < len(nodes); i++ {
		of := nodeField{nodes[i], k.path}
		last, told := c.heard.get(of), &k.told[i]
		k.used[i] = last
		k.asking.Go(func() { *told = c.ask(ctx, of, last) })
	}
	k.used[0], err = c.gauge(ctx, k.path)
	if k.told[0] = k.used[0]; slices.Contains(k.used, nil) {
		k.asking.Wait()
		k.used = k.told
	}
	return err
}

// keep returns, in order, the indices that are searched if the nodes have some extents.
func (k *skipping) keep(extents []*shards.Extents) (kept []int) {
	for i, span := range k.roster.spansOf(k.path, extents) {
		kind := &k.kinds[k.kindOf[i]]
		isOutside := false
		for _, wanted := range kind.wanted {
			isOutside = isOutside || !span.Meets(wanted)
		}
		if !span.known || !isOutside || i == kind.first && len(k.kinds) > 1 {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return []int{0}
	}
	return kept
}

var errSkippedTooMuch = errors.New("the search must start again with more shards")

// confirm takes the error of an attempt, and returns errSkippedTooMuch if another is needed. k may be nil.
func (k *skipping) confirm(v *Views, err error) error {
	if k == nil {
		return err
	}
	switch k.asking.Wait(); {
	case v.skipped == 0 || v.lost != nil:
		return err
	case err != nil: // which may be another one, or none, with all shards
		k.off = true
		return errSkippedTooMuch
	case slices.Equal(k.used, k.told):
		return nil
	}
	for _, i := range k.keep(k.told) {
		if _, searched := slices.BinarySearch(k.kept, i); !searched {
			return errSkippedTooMuch
		}
	}
	return nil
}
