package aggs

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// grouping counts the rows of each owner by code, and then gives the children those of chosen cells.
type grouping struct {
	tally
	reader *reader
	in     *rows
}

func newGrouping(c *Collector, r *reader, in *rows) *grouping {
	return &grouping{newTally(c, r, in), r, in}
}

// pass returns the pass that counts.
func (g *grouping) pass(finish func() Part) pass {
	return pass{skim: g.skim, collect: func(b *batch) { g.count(b, 1) }, finish: finish}
}

func (g *grouping) count(b *batch, step uint32) {
	g.split(b, func(b *batch, code int64) {
		*g.counter(b.owner, code) += step * uint32(b.N)
	}, func(b *batch) {
		g.add(b, g.reader.readDistinct(b), step)
	})
}

// skim counts a whole segment from its index, and takes back the documents that do not match.
func (g *grouping) skim(seg *plan.Segment) bool {
	r, matches := g.reader, g.in.origin
	if r.column == nil || matches.others(seg) > seg.Docs()/3 {
		return false
	}
	column := r.column(seg)
	if column == nil {
		return true
	}
	if o, isText := r.dictionary.(*ordinals); isText && !g.skimTerms(seg, column, o) || !isText && !g.skimNumbers(seg, column) {
		return false
	}
	matches.eachOther(seg, func(b *batch) { g.count(b, math.MaxUint32) })
	return true
}

func (g *grouping) skimTerms(seg *plan.Segment, column *native.Column, o *ordinals) bool {
	const valuesPerTerm = 16 // that can be counted in the time of one step of the cursor
	indexed := seg.Field(o.field).Terms()
	if indexed.Len() != column.Terms().Len() || indexed.Len() > column.Len()/valuesPerTerm {
		return false
	}
	cursor := o.cursor(seg.Index)
	defer cursor.Start(o.segments[seg.Index].terms)
	for cursor.Start(indexed); cursor.Next(); {
		*g.counter(0, o.of(seg, int64(cursor.Ordinal()))) += uint32(cursor.Docs())
	}
	return true
}

func (g *grouping) skimNumbers(seg *plan.Segment, column *native.Column) bool {
	const valuesPerCode = 512 // that can be counted in the time of one search
	if !column.Single() || g.width > column.Len()/valuesPerCode || column.Ordered() == nil {
		return false
	}
	ordered := column.Ordered()
	for rank := 0; rank < column.Len(); {
		value := ordered.Value(rank)
		code, _ := g.reader.codeOf(seg, value, value)
		end := 1 + int(lastWhere(int64(rank), int64(column.Len()-1), func(rank int64) bool {
			_, ok := g.reader.codeOf(seg, value, ordered.Value(int(rank)))
			return ok
		}))
		*g.counter(0, code) += uint32(end - rank)
		rank = end
	}
	return true
}

// lastWhere returns the last number from least to most for which holds does, as it does for least
// and all between.
func lastWhere(least, most int64, holds func(int64) bool) int64 {
	for step, growing := uint64(1), true; step > 0; {
		fits := step <= uint64(most-least) && holds(least+int64(step))
		if fits {
			least += int64(step)
		}
		if growing = growing && fits && step < 1<<63; growing {
			step *= 2
		} else {
			step /= 2
		}
	}
	return least
}

// codeOf reports whether all values of the reader's column from one to another have one code.
func (r *reader) codeOf(seg *plan.Segment, least, most int64) (code int64, ok bool) {
	if r.shared == nil {
		return least, least == most
	}
	return r.shared(seg, least, most)
}

// split visits the stretches of a batch in which the column's zones show one code, and the others.
func (g *grouping) split(b *batch, uniform func(*batch, int64), mixed func(*batch)) {
	if g.reader.stride > 0 {
		b.inStrides(g.reader.stride, mixed)
		return
	}
	var column *native.Column
	if g.reader.column != nil && b.owners == nil && b.N*16 >= b.Len() {
		column = g.reader.column(b.seg)
	}
	if column == nil || !column.Dense() {
		mixed(b)
		return
	}
	stretch, code, isUniform := window.Span{Window: b.Window, From: b.From, To: b.From}, int64(0), false
	flush := func() {
		if stretch.Len() == 0 {
			return
		}
		switch part := b.subset(b.Part(stretch)); {
		case part.N == 0:
		case isUniform:
			uniform(part, code)
		default:
			mixed(part)
		}
	}
	for stretch.To < b.To {
		least, most := column.Zone((b.Base() + int(stretch.To)) / native.ZoneSize)
		if zoneCode, ok := g.reader.codeOf(b.seg, least, most); ok != isUniform || ok && zoneCode != code {
			flush()
			stretch.From, code, isUniform = stretch.To, zoneCode, ok
		}
		stretch.To = min(stretch.To|(native.ZoneSize-1)+1, b.To)
	}
	flush()
}

// rows returns the rows of cells, which are owners in their order. The counts are then lost, and so
// are any rows that an earlier call has returned.
func (g *grouping) rows(cells [][]cell) *rows {
	buckets, size := g.number(cells)
	return g.in.then(buckets, size, func(b *batch, visit func(*batch)) {
		g.split(b, func(b *batch, code int64) {
			if bucket := *g.counter(b.owner, code); bucket > 0 {
				visit(&batch{seg: b.seg, Set: b.Set, owner: int32(bucket) - 1})
			}
		}, func(b *batch) {
			v := g.reader.readDistinct(b)
			b.visitOwned(v, g.get(b, v), visit)
		})
	})
}

// visitOwned visits the rows of the documents of v, each of which has an owner or -1. It overwrites owners.
func (b *batch) visitOwned(v values, owners []int32, visit func(*batch)) {
	var signs int32
	for _, owner := range owners {
		signs |= owner
	}
	if signs >= 0 && v.single && len(owners) == b.N {
		visit(&batch{seg: b.seg, Set: b.Set, owners: owners})
		return
	}
	docs, n := window.Make[uint16](b.seg.Scratch(), len(v.docs)), 0
	for i, owner := range owners {
		docs[n], owners[n] = v.docs[i], owner
		n += bit(owner >= 0)
	}
	switch {
	case n == 0:
	case !v.single:
		spread(b.seg, b.Span, docs[:n], owners[:n], visit)
	default:
		visit(&batch{seg: b.seg, Set: b.OfList(docs[:n]), owners: owners[:n]})
	}
}

// part returns the part whose buckets are cells. Unless they are final, the join may leave some out.
func (g *grouping) part(s shape, cells [][]cell, final bool, children []*node) Part {
	p := Part{Shapes: []shape{s}, Starts: make([]int32, len(cells)+1)}
	for owner, owned := range cells {
		g.c.addBuckets(len(owned))
		p.Starts[owner+1] = p.Starts[owner] + int32(len(owned))
	}
	p.Keys, p.Counts = make([]key, 0, p.Starts[len(cells)]), make([]int64, 0, p.Starts[len(cells)])
	for _, owned := range cells {
		for _, c := range owned {
			p.Keys, p.Counts = append(p.Keys, g.reader.key(c.code)), append(p.Counts, int64(c.count))
		}
	}
	if len(children) > 0 {
		p.Children = g.c.evaluateBelow(final, children, g.rows(cells))
	}
	return p
}
