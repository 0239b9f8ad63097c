package aggs

import (
	"maps"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
)

// This file holds the aggregations in which each owner has the same buckets.

// fixedPart returns the part whose buckets are the owners of rows.
func (c *Collector) fixedPart(buckets *rows, children []*node) Part {
	c.addBuckets(buckets.owners)
	counter := &node{open: func(_ *Collector, in *rows, _ []*node) pass {
		counts := make([]int64, in.owners)
		return pass{collect: func(b *batch) { b.countInto(counts) }, finish: func() Part { return Part{Counts: counts} }}
	}}
	parts := c.evaluate(append([]*node{counter}, children...), buckets)
	return Part{Counts: parts[0].Counts, Children: parts[1:]}
}

// fixed returns an opener of the buckets that derive makes of the rows.
func fixed(derive func(*Collector, *rows) *rows) opener {
	return func(c *Collector, in *rows, children []*node) pass {
		return pass{finish: func() Part { return c.fixedPart(derive(c, in), children) }}
	}
}

// unmapped opens an aggregation that nothing can match, and whose children have no owners.
func unmapped(c *Collector, in *rows, children []*node) pass {
	return pass{finish: func() Part { return Part{Children: c.evaluate(children, &rows{origin: in.origin})} }}
}

// fanOut returns rows in which each owner has width buckets. choose passes on the documents of each.
func (r *rows) fanOut(width int, choose func(b *batch, emit func(bucket int, docs window.Set))) *rows {
	return r.then(r.owners*width, r.size, func(b *batch, visit func(*batch)) {
		mem := b.seg.Scratch()
		choose(b, func(bucket int, docs window.Set) {
			if docs.N == 0 {
				return
			}
			mark, part := mem.Mark(), b.subset(docs)
			part.owner = b.owner*int32(width) + int32(bucket)
			if owners := part.owners; owners != nil {
				part.owners = window.Make[int32](mem, len(owners))
				for i, owner := range owners {
					part.owners[i] = owner*int32(width) + int32(bucket)
				}
			}
			visit(part)
			mem.Release(mark)
		})
	})
}

// matcher returns a function that finds a query's matches in a batch.
func (c *Collector) matcher(q plan.Node) func(*batch) window.Set {
	scorer := perSegment(q.Weigh(c.shard, 1, false).Open)
	return func(b *batch) window.Set {
		if s := scorer(b.seg); s != nil {
			return s.Match(b.Set)
		}
		return b.Empty()
	}
}

func (a Filter) lower(l *lowering) opener {
	filter := l.Lower(a.Query)
	return fixed(func(c *Collector, in *rows) *rows { return in.where(in.size, c.matcher(filter)) })
}

func (a Missing) lower(l *lowering) opener {
	s := a.resolve(l, anyValues)
	return fixed(func(c *Collector, in *rows) *rows { return in.where(in.size, s.openAlike(c, in).absent) })
}

func (Global) lower(l *lowering) opener {
	if l.depth > 0 {
		l.refuse("is global, and so cannot have a parent")
	}
	l.global = true
	bound := l.Bound
	return fixed(func(c *Collector, _ *rows) *rows {
		all := c.everything((*plan.Segment).Alive)
		if bound != nil {
			return all.where(all.size, c.matcher(bound))
		}
		return all
	})
}

// queries returns the name and the query of each bucket but the last one for the others.
func (a Filters) queries() (names []string, queries []query.Query) {
	if a.Named == nil {
		return make([]string, len(a.List)), a.List
	}
	names = slices.Sorted(maps.Keys(a.Named))
	for _, name := range names {
		queries = append(queries, a.Named[name])
	}
	return names, queries
}

func (a Filters) lower(l *lowering) opener {
	_, queries := a.queries()
	if len(queries) == 0 || a.Named != nil && a.List != nil {
		l.refuse("is wrong: [filters] cannot be empty, and are either named or listed")
	}
	filters := make([]plan.Node, len(queries))
	for i, q := range queries {
		filters[i] = l.Lower(q)
	}
	return fixed(func(c *Collector, in *rows) *rows {
		matchers := make([]func(*batch) window.Set, len(filters))
		for i, filter := range filters {
			matchers[i] = c.matcher(filter)
		}
		return in.fanOut(len(filters)+bit(a.Other != ""), func(b *batch, emit func(int, window.Set)) {
			matched := c.mem.NewBits(b.Span)
			for i, match := range matchers {
				mark, docs := c.mem.Mark(), match(b)
				if emit(i, docs); a.Other != "" {
					matched.AddAll(docs)
				}
				c.mem.Release(mark)
			}
			if a.Other != "" {
				emit(len(filters), c.mem.AndNot(b.Set, b.OfBits(matched)))
			}
		})
	})
}

func (a Filters) reducer(r *reduction, parts []*Part) reducer {
	names, _ := a.queries()
	if a.Other != "" {
		names = append(names, a.Other)
	}
	blanks := make([]Bucket, len(names))
	for i := 0; a.Named != nil && i < len(names); i++ {
		blanks[i].Key = names[i]
	}
	return fixedReducer(r, parts, a.Aggs, blanks, style{keyed: a.Named != nil, named: true})
}

func fixedReducer(r *reduction, parts []*Part, children Set, blanks []Bucket, style style) reducer {
	reduceChildren := children.reducer(r, parts)
	return func(owners []ref) Result {
		r.addBuckets(len(blanks))
		result := &Buckets{List: slices.Clone(blanks), style: style}
		for i := range blanks {
			b := fixedBucket(parts, owners, i, len(blanks))
			result.List[i].Count, result.List[i].Aggs = b.count, reduceChildren(b.refs)
		}
		return result
	}
}

func singleReducer(r *reduction, parts []*Part, children Set) reducer {
	reduceChildren := children.reducer(r, parts)
	return func(owners []ref) Result {
		b := fixedBucket(parts, owners, 0, 1)
		return &Bucket{Count: b.count, Aggs: reduceChildren(b.refs)}
	}
}

func singleMetric(parts []*Part, name string) func([]ref) float64 {
	if name != "" && name != "doc_count" {
		return nil
	}
	return func(owners []ref) float64 { return float64(fixedBucket(parts, owners, 0, 1).count) }
}

func (a Filter) reducer(r *reduction, p []*Part) reducer        { return singleReducer(r, p, a.Aggs) }
func (a Missing) reducer(r *reduction, p []*Part) reducer       { return singleReducer(r, p, a.Aggs) }
func (a Global) reducer(r *reduction, p []*Part) reducer        { return singleReducer(r, p, a.Aggs) }
func (a Nested) reducer(r *reduction, p []*Part) reducer        { return singleReducer(r, p, a.Aggs) }
func (a ReverseNested) reducer(r *reduction, p []*Part) reducer { return singleReducer(r, p, a.Aggs) }

func (Filter) metric(p []*Part, name string) func([]ref) float64        { return singleMetric(p, name) }
func (Missing) metric(p []*Part, name string) func([]ref) float64       { return singleMetric(p, name) }
func (Nested) metric(p []*Part, name string) func([]ref) float64        { return singleMetric(p, name) }
func (ReverseNested) metric(p []*Part, name string) func([]ref) float64 { return singleMetric(p, name) }
