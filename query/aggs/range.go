package aggs

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
)

func (a Range) lower(l *lowering) opener {
	s := a.resolve(l, numbers)
	return a.lowerWith(l, s, func(given any) float64 { return s.number(l, "ranges", given) })
}

func (a DateRange) lower(l *lowering) opener {
	s := a.resolve(l, dateNumbers)
	return Range(a).lowerWith(l, s, func(given any) float64 {
		if _, isText := given.(string); !isText {
			given = strconv.FormatInt(java.ToLong(s.number(l, "ranges", given)), 10)
		}
		return s.number(l, "ranges", given)
	})
}

// span is a [Span] of numbers.
type span struct {
	name     string
	from, to float64
}

func (a Range) lowerWith(l *lowering, s *source, number func(any) float64) opener {
	if len(a.Ranges) == 0 {
		l.refuse("needs some [ranges]")
	}
	spans := make([]span, len(a.Ranges))
	for i, given := range a.Ranges {
		if spans[i] = (span{given.Key, math.Inf(-1), math.Inf(1)}); given.From != nil {
			spans[i].from = number(given.From)
		}
		if given.To != nil {
			spans[i].to = number(given.To)
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	edges := make([]key, 0, 2*len(spans))
	for _, s := range spans {
		edges = append(edges, key{Number: sortable.Of(s.from), Text: s.name}, key{Number: sortable.Of(s.to)})
	}
	return func(c *Collector, in *rows, children []*node) pass {
		var p pass
		if s.Unmapped {
			p = unmapped(c, in, children)
		} else {
			p = newRanges(s.open(c, in), spans).pass(c, in, children)
		}
		finish := p.finish
		p.finish = func() Part {
			part := finish()
			part.Shapes, part.Edges = []shape{s.shape}, edges
			return part
		}
		return p
	}
}

// ranges is spans as the codes of a reader.
type ranges struct {
	reader *reader
	codes  []interval
}

// interval is the codes from least to most. It is empty if least is above most.
type interval struct{ least, most int64 }

func newRanges(r *reader, spans []span) *ranges {
	number, codes := r.number, make([]interval, len(spans))
	all := interval{r.least, r.most}
	if all.least <= all.most && math.IsNaN(number(all.least)+number(all.most)) { // a script's may be any
		all = interval{sortable.Of(math.Inf(-1)), sortable.Of(math.Inf(1))}
	}
	lastEdge, lastCode := math.NaN(), int64(0) // as a span often starts where the last one has ended
	lastBelow := func(edge float64) int64 {
		if edge != lastEdge {
			lastEdge, lastCode = edge, lastWhere(all.least, all.most, func(code int64) bool { return number(code) < edge })
		}
		return lastCode
	}
	for i, s := range spans {
		if codes[i] = (interval{1, 0}); all.least > all.most || number(all.least) >= s.to || number(all.most) < s.from {
			continue
		}
		if codes[i] = all; number(all.least) < s.from {
			codes[i].least = lastBelow(s.from) + 1
		}
		if number(all.most) >= s.to {
			codes[i].most = lastBelow(s.to)
		}
	}
	return &ranges{r, codes}
}

func (r *ranges) choose(b *batch, emit func(int, window.Set)) {
	mem := b.seg.Scratch()
	var within func(least, most int64) window.Set
	if r.reader.column == nil {
		v := r.reader.read(b)
		within = func(least, most int64) window.Set { return v.within(least, most, b.Span, mem) }
	} else if column := r.reader.column(b.seg); column != nil {
		within = func(least, most int64) window.Set { return column.Between(least, most, b.Set, mem) }
	}
	for i, codes := range r.codes {
		if mark := mem.Mark(); within != nil && codes.least <= codes.most {
			emit(i, within(codes.least, codes.most))
			mem.Release(mark)
		}
	}
}

func (r *ranges) pass(c *Collector, in *rows, children []*node) pass {
	if len(children) > 0 || in.derive != nil {
		buckets := in.fanOut(len(r.codes), r.choose)
		return pass{finish: func() Part { return c.fixedPart(buckets, children) }}
	}
	counts := make([]int64, len(r.codes))
	count := func(b *batch, sign int64) {
		r.choose(b, func(i int, docs window.Set) { counts[i] += sign * int64(docs.N) })
	}
	return pass{
		skim: func(seg *plan.Segment) bool {
			if in.origin.others(seg) > seg.Docs()/3 || !r.skim(seg, counts) {
				return false
			}
			in.origin.eachOther(seg, func(b *batch) { count(b, -1) })
			return true
		},
		collect: func(b *batch) { count(b, 1) },
		finish:  func() Part { return Part{Counts: counts} },
	}
}

// skim counts a whole segment from its ordered values, if it can.
func (r *ranges) skim(seg *plan.Segment, counts []int64) bool {
	if r.reader.column == nil {
		return false
	}
	column := r.reader.column(seg)
	if column == nil || !column.Single() || column.Ordered() == nil {
		return false
	}
	next, end := int64(math.MinInt64), 0 // the last value that has been ranked, where the next range often starts
	for i, codes := range r.codes {
		if codes.least > codes.most {
			continue
		}
		start := end
		if codes.least != next {
			start = column.Ordered().Rank(codes.least)
		}
		if codes.most == math.MaxInt64 {
			counts[i] += int64(column.Len() - start)
			continue
		}
		next = codes.most + 1
		end = column.Ordered().Rank(next)
		counts[i] += int64(end - start)
	}
	return true
}

func (a DateRange) reducer(r *reduction, parts []*Part) reducer { return Range(a).reducer(r, parts) }

func (a Range) reducer(r *reduction, parts []*Part) reducer {
	format, edges := formatOf(parts), mapped(parts, 0).Edges
	edge := func(k key) (e *Edge, text string) {
		value := sortable.Float(k.Number)
		if math.IsInf(value, 0) {
			return nil, "*"
		}
		if e, text = (&Edge{Value: value}), numberText(value, format); format.Kind != fieldformat.Raw {
			e.Text = text
		}
		return e, text
	}
	blanks := make([]Bucket, len(edges)/2)
	for i := range blanks {
		from, fromText := edge(edges[2*i])
		to, toText := edge(edges[2*i+1])
		blanks[i] = Bucket{Key: cmp.Or(edges[2*i].Text, fromText+"-"+toText), From: from, To: to}
	}
	return fixedReducer(r, parts, a.Aggs, blanks, style{keyed: a.Keyed, named: a.Keyed, edges: format})
}
