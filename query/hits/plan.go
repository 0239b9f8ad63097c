package hits

import (
	"math"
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
	window  int  // From+Size, or 0 if Size is
	alone   bool // see [Plan.Alone]

	order                  []criterion
	byScore, sortsByScores bool
	after                  []Value
	rescores               []rescorePlan
	collapse               *mapping.Field

	fetchPlan
}

// Outer is a search's query, and what else holds for all of its hits, those of top_hits included.
type Outer struct {
	plan.Node
	// PostFilter may be nil.
	PostFilter plan.Node

	rescores []rescorePlan
	inner    []query.InnerHits
	// Inner hits report the names that lie beside the query, but not its own.
	ownNames, otherNames []query.NamedNode
}

// NewOuter resolves the parts of a search around its query, which is all that env has lowered so far.
func NewOuter(env *query.Env, node plan.Node, postFilter query.Query, rescores []Rescore) *Outer {
	if len(rescores) > MaxRescores {
		fault.Refuse(fault.IllegalArgument, "[rescore] has %d members, and may have at most %d", len(rescores), MaxRescores)
	}
	o := &Outer{Node: node, ownNames: env.Names}
	if postFilter != nil {
		o.PostFilter = env.Lower(postFilter)
	}
	o.inner = env.InnerHits
	for i := range rescores {
		o.rescores = append(o.rescores, rescores[i].lower(env))
	}
	o.otherNames = env.Names[len(o.ownNames):]
	return o
}

// Lower resolves the options of top_hits against an index. The documents are those of env.Scope.
// main is the search's [*Outer], or just the query to highlight and explain. It raises what is wrong.
func (o *Options) Lower(env *query.Env, main plan.Node) *Plan {
	o.checkWindow(DefaultInnerSize, env.Config.Mapping.SearchSettings().MaxInnerResultWindow, "index.max_inner_result_window")
	outer, isOuter := main.(*Outer)
	if !isOuter {
		outer = &Outer{Node: main}
	}
	p := o.lower(env, outer, DefaultInnerSize)
	p.lowerInner(env, outer.inner, outer.otherNames)
	return p
}

// LowerOuter is [Options.Lower] for a search's own hits. These also have inner hits, and start after some
// sort values, if there are any.
func (o *Options) LowerOuter(env *query.Env, outer *Outer, after []any) *Plan {
	o.CheckOuter(env)
	p := o.lower(env, outer, DefaultSize)
	if p.lowerInner(env, outer.inner, outer.otherNames); len(outer.rescores) > 0 && !p.byScore {
		fault.Refuse(fault.IllegalArgument, "[sort] cannot be used beside [rescore]")
	}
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
		p.after = append(p.after, p.order[i].parseAfter(given, env.Now()))
	}
	return p
}

// CheckOuter raises an error if From and Size are past the index's limit for a search.
func (o *Options) CheckOuter(env *query.Env) {
	limit := env.Config.Mapping.SearchSettings().MaxResultWindow
	if o.AnyWindow {
		limit = math.MaxInt32
	}
	o.checkWindow(DefaultSize, limit, "index.max_result_window")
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

func (o *Options) lower(env *query.Env, outer *Outer, defaultSize int) *Plan {
	if len(o.Sort) > MaxSorts {
		fault.Refuse(fault.IllegalArgument, "[sort] has %d criteria, and may have at most %d", len(o.Sort), MaxSorts)
	}
	p := &Plan{options: o, byScore: o.ByScore()}
	if size := o.SizeOr(defaultSize); size > 0 {
		p.window = o.From + size
	}
	if p.byScore {
		p.order, p.sortsByScores, p.rescores = scoreOrder, true, outer.rescores
	} else {
		p.order = make([]criterion, len(o.Sort))
		for i := range p.order {
			c := &p.order[i]
			c.lower(env, &o.Sort[i])
			p.sortsByScores = p.sortsByScores || c.basis == byScore || c.script != nil && c.script.UsesScore()
		}
	}
	p.lowerFetch(env, outer.Node, &o.Fetch)
	p.names = lastOfEach(slices.Concat(outer.ownNames, outer.otherNames))
	return p
}

var scoreOrder = []criterion{{basis: byScore, kind: Float, flip: -1}}

// NeedsScores reports whether a [Collector] must be given scores.
func (p *Plan) NeedsScores() bool { return p.sortsByScores || p.options.TrackScores }

// lastOfEach returns the last query of each name, in order of name. It reuses the memory of names.
func lastOfEach(names []query.NamedNode) []query.NamedNode {
	slices.Reverse(names)
	slices.SortStableFunc(names, func(a, b query.NamedNode) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(names, func(a, b query.NamedNode) bool { return a.Name == b.Name })
}
