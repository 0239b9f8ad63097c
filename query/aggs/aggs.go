// Package aggs answers: into which buckets do the matches fall, and what do their values add up to?
//
// A [Set] of aggregations is written in Go or read from Elasticsearch's JSON by [Parse], and [Results]
// is the answer. In each type, a field's zero value is the server's default. docs/aggregations.md is
// the reference.
//
// The rest is for the engine's own packages, and raises its errors. [Set.Lower] gives a [Plan] for an
// index, whose [Collector] makes a [Partial] of one shard's matches. [Set.Reduce] joins those.
//
// A collector only records the matches. It then works down the tree, in one pass over them for each
// level. So a parent has settled its buckets before its children start, and they spend nothing on
// buckets that lose.
package aggs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// Aggregation is one of this package's types, such as [Terms] or [Avg]. It is immutable while it is in use.
type Aggregation interface {
	// lower resolves the aggregation, but not its children, against an index. It may change the
	// lowering for them.
	lower(*lowering) opener
	// reducer prepares to join the aggregation's part of each shard.
	reducer(*reduction, []*Part) reducer
	children() Set
}

// Set is aggregations by name.
type Set map[string]Aggregation

// names returns the names in order. It uses the room of an empty slice.
func (s Set) names(room []string) []string {
	if len(s) == 0 {
		return nil
	}
	for name := range s {
		room = append(room, name)
	}
	slices.Sort(room)
	return room
}

// fewNames fit on the stack.
const fewNames = 8

// Plan is a [Set] resolved against one index. It is safe for concurrent use.
type Plan struct {
	nodes  []*node
	scored bool
	// alone says that a shard's partial will not be joined with any other.
	alone      bool
	maxBuckets int
	size       int // in aggregations
}

// node is an aggregation in a [Plan].
type node struct {
	name     string
	open     opener
	children []*node
	// leastBuckets is how many buckets it puts into each owner, whatever the documents.
	leastBuckets int
}

// lowering is the surroundings of one aggregation while it is resolved.
type lowering struct {
	query.Env
	plan *Plan
	main plan.Node
	name string
	// depth counts the ancestors. plain says that they are all filter, nested or reverse_nested.
	depth int
	plain bool
	// inNested and global say that one of them is of that type.
	inNested, global bool
}

// Lower resolves the aggregations against an index. main is the query that top_hits highlights and explains.
// shards is the most partials that will be reduced together, those of other indices included.
func (s Set) Lower(env *query.Env, main plan.Node, shards int) *Plan {
	l := lowering{Env: *env, plan: &Plan{alone: shards == 1, maxBuckets: MaxBuckets}, main: main, plain: true}
	if env.Host != nil {
		l.plan.maxBuckets = min(env.Host.MaxBuckets(), maxShardBuckets)
	}
	l.Names, l.InnerHits = nil, nil // those of filters are not reported
	l.plan.nodes = s.lower(l)
	checkBuckets(leastBuckets(l.plan.nodes), l.plan.maxBuckets)
	return l.plan
}

func (s Set) lower(parent lowering) (nodes []*node) {
	for _, name := range s.names(make([]string, 0, fewNames)) {
		l, agg := parent, s[name]
		l.CheckContext()
		l.plan.size++
		switch l.name = name; {
		case l.plan.size > maxAggregations:
			l.refuse("is one too many: a search may have %d", maxAggregations)
		case name == "" || strings.ContainsAny(name, "[]>"):
			l.refuse(`needs a name, and one without "[", "]" or ">"`)
		case unwrap(agg) == nil:
			l.refuse("is nil")
		case l.depth == MaxDepth:
			l.refuse("is nested more than %d deep", MaxDepth)
		}
		open := agg.lower(&l)
		switch unwrap(agg).(type) {
		case Filter, *Filter, Nested, *Nested, ReverseNested, *ReverseNested:
		default:
			l.plain = false
		}
		l.depth++
		children := agg.children().lower(l)
		nodes = append(nodes, &node{name, open, children, leastBucketsOf(agg, children)})
	}
	return nodes
}

// refuse raises an error. The message continues a sentence that starts with the aggregation's name.
// refuseNegative refuses a parameter that is below 0, as the server does.
func refuseNegative[T int | float64](l *lowering, parameter string, value T) {
	if value >= 0 {
		return
	}
	text := fmt.Sprint(value)
	if f, isFloat := any(value).(float64); isFloat {
		text = java.Double(f)
	}
	fault.Refuse(fault.IllegalArgument, "[%s] must be greater than or equal to 0. Found [%s] in [%s]", parameter, text, l.name)
}

func (l *lowering) refuse(format string, args ...any) {
	fault.Refuse(fault.IllegalArgument, "the aggregation [%s] "+format, append([]any{l.name}, args...)...)
}

// NeedsScores reports whether a [Collector] must be given scores.
func (p *Plan) NeedsScores() bool { return p.scored }

// SeesOnlyMatches reports whether a shard without matches adds nothing to the results but the types of its fields.
func (s Set) SeesOnlyMatches() bool {
	for _, agg := range s {
		switch a := unwrap(agg).(type) {
		case nil, Global, *Global, *Terms:
			return false
		case Terms:
			if a.MinDocCount != nil && *a.MinDocCount == 0 {
				return false
			}
		}
		if !agg.children().SeesOnlyMatches() {
			return false
		}
	}
	return true
}

func unwrap(agg Aggregation) Aggregation {
	switch m := agg.(type) {
	case Meta:
		return unwrap(m.Aggregation)
	case *Meta:
		return unwrap(m.Aggregation)
	}
	return agg
}

func (Values) children() Set          { return nil }
func (TopHits) children() Set         { return nil }
func (a Terms) children() Set         { return a.Aggs }
func (a Histogram) children() Set     { return a.Aggs }
func (a DateHistogram) children() Set { return a.Aggs }
func (a Range) children() Set         { return a.Aggs }
func (a DateRange) children() Set     { return a.Aggs }
func (a Filter) children() Set        { return a.Aggs }
func (a Filters) children() Set       { return a.Aggs }
func (a Missing) children() Set       { return a.Aggs }
func (a Global) children() Set        { return a.Aggs }
func (a Nested) children() Set        { return a.Aggs }
func (a ReverseNested) children() Set { return a.Aggs }
func (a Composite) children() Set     { return a.Aggs }
