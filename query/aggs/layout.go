package aggs

import (
	"math"
	"slices"
)

// This file holds what both kinds of histogram share.

func (y Layout) check(l *lowering, children Set) {
	if y.MinDocCount < 0 {
		l.refuse("has a negative [min_doc_count]")
	}
	newOrdering(y.Order, byKey, children)
}

// edges is the keys of [Bounds]. Either may be null.
type edges [2]key

// resolve returns the edges of the extended and the hard bounds. read gives the key of a bound, and
// round that of its bucket.
func (y Layout) resolve(l *lowering, read func(parameter string, given any) int64, round func(int64) int64) (extended, hard edges) {
	resolve := func(parameter string, b Bounds) (e edges) {
		for i, given := range []any{b.Min, b.Max} {
			if e[i].Null = given == nil; given != nil {
				e[i].Number = read(parameter, given)
			}
		}
		if isBelow(e[1], e[0]) {
			l.refuse("has [%s] whose [min] is above their [max]", parameter)
		}
		e[0].Number, e[1].Number = round(e[0].Number), round(e[1].Number)
		return e
	}
	extended, hard = resolve("extended_bounds", y.Extended), resolve("hard_bounds", y.Hard)
	if isBelow(extended[0], hard[0]) || isBelow(hard[1], extended[1]) {
		l.refuse("has [extended_bounds] that reach beyond its [hard_bounds]")
	}
	return extended, hard
}

func isBelow(a, b key) bool { return !a.Null && !b.Null && a.Number < b.Number }

// pass returns the pass of a histogram, whose buckets are the codes of r that admit accepts.
func (y Layout) pass(g *grouping, s shape, extended edges, admit func(code int64) bool, children []*node) pass {
	g.allOffered = y.Hard.Min == nil && y.Hard.Max == nil && (y.MinDocCount <= 1 || !g.c.plan.alone)
	return g.pass(func() Part {
		cells := g.cells()
		if g.c.plan.alone {
			dropBelow(cells, int64(y.MinDocCount))
		}
		for owner, owned := range cells {
			cells[owner] = slices.DeleteFunc(owned, func(c cell) bool { return !admit(c.code) })
		}
		final := g.c.plan.alone || y.MinDocCount <= 1
		if final {
			g.c.promise(countUpTo(cells, math.MaxInt), children)
		}
		p := g.part(s, cells, final, children)
		p.Edges = extended[:]
		return p
	})
}

// reducer joins the parts of a histogram. start returns the key of the first bucket for the least
// extended bound, and next the key that follows another.
func (y Layout) reducer(r *reduction, parts []*Part, children Set, kind kind, start, next func(int64) int64) reducer {
	format, extended, shards := formatOf(parts), mapped(parts, 0).Edges, newJoiner(parts, false)
	reduceChildren, sort := children.reducer(r, parts), newOrdering(y.Order, byKey, children).sorter(parts)
	return func(owners []ref) Result {
		buckets := slices.DeleteFunc(shards.join(owners, math.MaxInt), func(b joined) bool { return b.count < int64(y.MinDocCount) })
		if r.addBuckets(len(buckets)); y.MinDocCount == 0 {
			buckets = fillGaps(r, buckets, extended, start, next)
		}
		if len(y.Order) > 0 {
			sort(buckets)
		}
		result := &Buckets{List: make([]Bucket, len(buckets)), style: style{keyed: y.Keyed}}
		for i, b := range buckets {
			result.List[i] = Bucket{Count: b.count, Aggs: reduceChildren(b.refs)}
			result.List[i].setKey(b.keys[0], kind, format)
		}
		return result
	}
}

func fillGaps(r *reduction, buckets []joined, extended []key, start, next func(int64) int64) []joined {
	filled := make([]joined, 0, len(buckets))
	fill := func(from, last int64) {
		for at := from; at <= last; at = next(at) {
			r.addBuckets(1)
			filled = append(filled, joined{keys: []key{{Number: at}}})
		}
	}
	from := int64(math.MaxInt64)
	if !extended[0].Null {
		from = start(extended[0].Number)
	}
	for _, b := range buckets {
		fill(from, b.keys[0].Number-1)
		filled, from = append(filled, b), next(b.keys[0].Number)
	}
	if !extended[1].Null {
		fill(from, extended[1].Number)
	}
	return filled
}
