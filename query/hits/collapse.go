package hits

import (
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/segment/native"
)

// CollapseBy has [Plan.Top] keep only the first hit of each value of a field, and has the hits return that value.
func (p *Plan) CollapseBy(env *query.Env, name string) {
	switch f := env.Config.Mapping.Field(name); {
	case f == nil:
		fault.Refuse(fault.IllegalArgument, "the [collapse] field [%s] is not mapped in the index [%s]", name, env.Index)
	case !f.IsKeyword() && f.Kind != mapping.Number || f.Metadata || f.Type == "scaled_float" || !f.DocValues:
		fault.Refuse(fault.IllegalArgument, "[collapse] needs a keyword or a number with doc values, which [%s] is not", name)
	case p.rescores != nil:
		fault.Refuse(fault.IllegalArgument, "cannot use `collapse` in conjunction with `rescore`")
	case p.after != nil && (len(p.order) > 1 || p.order[0].name != name):
		fault.Refuse(fault.IllegalArgument, "collapse field and sort field must be the same when use `collapse` in conjunction with `search_after`: sort by [%s] alone", name)
	default:
		if p.collapse = f; !slices.ContainsFunc(p.docValues, func(other fieldPlan) bool { return other.Name == f.Name }) {
			p.docValues = append(p.docValues, planField(f, ""))
		}
	}
}

// collapsed returns the first hit of each of the first groups. It takes the best hits, and then ever more
// of the best among those of other groups, so that each round can skip as a plain search does.
func (p *Plan) collapsed(shard *plan.Shard, origin Origin, weight plan.Weight) (heads []Hit) {
	g := groups{field: p.collapse, seen: map[Value]bool{}, texts: map[termPlace]string{}}
	g.checkSingle(shard, weight)
	const mostAtOnce = 1 << 14
	for size, rest := 2*p.window, weight; ; size = min(4*size, max(size, mostAtOnce)) {
		var best []Hit
		if p.byScore {
			ranked, _ := shard.Rank(recordSetters{rest, &g, size}, plan.Ranking{Size: size})
			best = PageOf(ranked, 0, origin, nil).Hits
		} else {
			best = p.sorted(shard, origin, rest, size, 0)
		}
		for _, hit := range best {
			if group := g.of(shard, int(hit.Doc)); !g.seen[group] {
				if g.seen[group] = true; hit.Content == nil {
					hit.Content = new(Content)
				}
				hit.Group = group
				if heads = append(heads, hit); len(heads) == p.window {
					return heads
				}
			}
		}
		if len(best) < size {
			return heads
		}
		rest = plan.Restrict(shard, weight, p.sortsByScores, g.unseen)
	}
}

// groups is the values of a field that a collapse has met.
type groups struct {
	field  *mapping.Field
	seen   map[Value]bool
	buffer []int64
	texts  map[termPlace]string // that have been read
}

type termPlace struct {
	seg     *plan.Segment
	ordinal int64
}

var noGroup = Value{Kind: Missing}

func (g *groups) column(seg *plan.Segment) *native.Column {
	if field := seg.Field(g.field.Path); field != nil && field.Values().Len() > 0 {
		return field.Values()
	}
	return nil
}

func (g *groups) checkSingle(shard *plan.Shard, weight plan.Weight) {
	shard.Each(func(seg *plan.Segment) {
		column := g.column(seg)
		if column == nil || column.Single() {
			return
		}
		scorer := weight.Open(seg)
		if scorer == nil {
			return
		}
		for in := range seg.Candidates(scorer) {
			docs, values := column.Read(scorer.Match(in), seg.Scratch())
			for i := 1; i < len(docs); i++ {
				if docs[i] == docs[i-1] && (values[i] != values[i-1] || g.field.Kind == mapping.Number) {
					fault.Refuse(fault.IllegalArgument, "a match has several values in the [collapse] field [%s]", g.field.Path)
				}
			}
		}
	})
}

// of returns the group of one of a shard's documents.
func (g *groups) of(shard *plan.Shard, doc int) Value {
	seg, group := shard.Find(doc), noGroup
	seg.Guard(func() {
		column := g.column(seg)
		if column == nil {
			return
		}
		switch g.buffer = column.Append(g.buffer[:0], doc-seg.Base); {
		case len(g.buffer) == 0:
		case g.field.Kind == mapping.Number:
			group = g.numberGroup(g.buffer[0])
		default:
			place := termPlace{seg, g.buffer[0]}
			text, known := g.texts[place]
			if !known {
				text = columnTerms(seg, column).term(int(place.ordinal))
				g.texts[place] = text
			}
			group = Value{Kind: Text, Bytes: text}
		}
	})
	return group
}

func (g *groups) numberGroup(value int64) Value {
	switch {
	case g.field.IsFloat():
		return Value{Kind: Double, Number: sortable.Of(g.field.Float(value))}
	case g.field.IsUnsigned():
		return Value{Kind: Unsigned, Number: value ^ allKeys.least}
	}
	return Value{Kind: Integer, Number: value}
}

// unseen returns the test for the documents of a segment whose groups have not been met.
func (g *groups) unseen(seg *plan.Segment) func(window.Set) window.Set {
	column := g.column(seg)
	if column == nil {
		if g.seen[noGroup] {
			return nil
		}
		return func(in window.Set) window.Set { return in }
	}
	seen, keeps := g.seenValues(seg, column), g.seen[noGroup] || column.Dense()
	if keeps && seen.isFull() {
		return nil
	}
	return func(in window.Set) window.Set {
		mem := seg.Scratch()
		docs, values := column.Read(in, mem)
		// These are the ones to drop, unless no document without a value is wanted.
		chosen := seen.choose(window.Make[uint16](mem, len(docs)), docs, values, !keeps)
		if !column.Single() {
			chosen = slices.Compact(chosen)
		}
		if keeps {
			return in.OfList(chosen)
		}
		return mem.AndNot(in, in.OfList(chosen))
	}
}

// seenValues returns what a column holds for the groups that have been met.
func (g *groups) seenValues(seg *plan.Segment, column *native.Column) *valueSet {
	values := make([]int64, 0, len(g.seen))
	var terms *dictionary
	for group := range g.seen {
		if group.Kind == Text {
			if terms == nil {
				terms = columnTerms(seg, column)
			}
			if ordinal, found := terms.find(group.Bytes); found {
				values = append(values, int64(ordinal))
			}
		} else if value, err := g.field.Column(group.Any()); err == nil && group != noGroup {
			values = append(values, value)
		}
	}
	least, most := column.Bounds()
	return newValueSet(interval{least, most}, values)
}
