package hits

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// Plan is [Options] resolved against one index. It is safe for concurrent use.
type Plan struct {
	options *Options
	window  int // From+Size, or 0 if Size is

	order                  []criterion
	byScore, sortsByScores bool
	after                  []Value
	rescores               []rescorePlan
	collapse               *mapping.Field

	fetchPlan
}

// Lower resolves the options of top_hits against an index. The documents are those of env.Scope.
// main is the query that is highlighted and explained. It raises what is wrong.
func (o *Options) Lower(env *query.Env, main plan.Node) *Plan {
	o.CheckInner(env)
	p := o.lower(env, main, DefaultInnerSize)
	if env.Scope == "" {
		p.setNames(env.Names)
	}
	return p
}

// LowerOuter is [Options.Lower] for a search's own hits. These also report the named queries and inner
// hits that env has met, and start after some sort values, if there are any.
func (o *Options) LowerOuter(env *query.Env, main plan.Node, after []any) *Plan {
	o.CheckOuter(env)
	p := o.lower(env, main, DefaultSize)
	p.setNames(env.Names)
	p.lowerInner(env, env.InnerHits)
	switch {
	case len(after) == 0:
		return p
	case p.byScore:
		fault.Refuse(fault.IllegalArgument, "[search_after] needs a [sort] that is more than descending score")
	case o.From > 0:
		fault.Refuse(fault.IllegalArgument, "[from] must be 0 beside [search_after]")
	case len(after) != len(p.order):
		fault.Refuse(fault.IllegalArgument, "[search_after] has %d values, and [sort] has %d", len(after), len(p.order))
	}
	for i, given := range after {
		p.after = append(p.after, p.order[i].parseAfter(given, env.Now))
	}
	return p
}

// CheckOuter raises an error if From and Size are past the index's limit for a search.
func (o *Options) CheckOuter(env *query.Env) {
	o.checkWindow(DefaultSize, env.Config.Mapping.SearchSettings().MaxResultWindow, "index.max_result_window")
}

// CheckInner is [Options.CheckOuter] for top_hits and inner hits.
func (o *Options) CheckInner(env *query.Env) {
	o.checkWindow(DefaultInnerSize, env.Config.Mapping.SearchSettings().MaxInnerResultWindow, "index.max_inner_result_window")
}

func (o *Options) checkWindow(defaultSize, limit int, setting string) {
	switch size := o.SizeOr(defaultSize); {
	case o.From < 0 || size < 0:
		fault.Refuse(fault.IllegalArgument, "[from] and [size] must not be negative, and are %d and %d", o.From, size)
	case size > limit-o.From:
		fault.Refuse(fault.IllegalArgument, "[from] %d and [size] %d add up to more than %d (%s)", o.From, size, limit, setting)
	}
}

// MaxSorts is the most criteria that a sort may have.
const MaxSorts = 256

func (o *Options) lower(env *query.Env, main plan.Node, defaultSize int) *Plan {
	if len(o.Sort) > MaxSorts {
		fault.Refuse(fault.IllegalArgument, "[sort] has %d criteria, and may have at most %d", len(o.Sort), MaxSorts)
	}
	p := &Plan{options: o, byScore: o.ByScore()}
	if size := o.SizeOr(defaultSize); size > 0 {
		p.window = o.From + size
	}
	if r, ok := main.(*rescored); ok {
		if main = r.Node; p.byScore {
			p.rescores = r.rescores
		}
	}
	if p.byScore {
		p.order, p.sortsByScores = scoreOrder, true
	} else {
		p.order = make([]criterion, len(o.Sort))
		for i := range p.order {
			c := &p.order[i]
			c.lower(env, &o.Sort[i])
			p.sortsByScores = p.sortsByScores || c.basis == byScore || c.script != nil && c.script.UsesScore()
		}
	}
	p.fetchPlan.lower(env, main, &o.Fetch)
	return p
}

var scoreOrder = []criterion{{basis: byScore, kind: Float, flip: -1}}

// NeedsScores reports whether a [Collector] must be given scores.
func (p *Plan) NeedsScores() bool { return p.sortsByScores || p.options.TrackScores }

// setNames keeps the last query of each name.
func (p *fetchPlan) setNames(names []query.NamedNode) {
	if len(names) == 0 {
		return
	}
	p.names = slices.Clone(names)
	slices.Reverse(p.names)
	slices.SortStableFunc(p.names, func(a, b query.NamedNode) int { return strings.Compare(a.Name, b.Name) })
	p.names = slices.CompactFunc(p.names, func(a, b query.NamedNode) bool { return a.Name == b.Name })
}
