package aggs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/window"
)

// A composite is found one source at a time. Each level groups the rows of the level before, and keeps
// the first keys. All of those but the one that the page starts after lead to at least one bucket.

// level is a [Source] resolved against an index.
type level struct {
	Source
	source *source
	shape  shape
	// buckets returns a reader of the keys, given one of the values.
	buckets func(*reader, *rows) *reader
	after   *key
}

func (a Composite) size() int { return *cmp.Or(a.Size, new(10)) }

func (a Composite) lower(l *lowering) opener {
	switch {
	case !l.plain:
		l.refuse("is a composite, whose only parents can be filter, nested and reverse_nested")
	case len(a.Sources) == 0 || len(a.Sources) > MaxDepth:
		l.refuse("needs 1 to %d [sources]", MaxDepth)
	case a.size() < 0 || a.size() > l.plan.maxBuckets:
		fault.Refuse(fault.TooManyBuckets, "Trying to create too many buckets: the aggregation [%s] needs a [size] from 0 to %d", l.name, l.plan.maxBuckets)
	}
	for _, name := range slices.Sorted(maps.Keys(a.After)) {
		if !slices.ContainsFunc(a.Sources, func(s Source) bool { return s.Name == name }) {
			l.refuse("has [after.%s], but no source of that name", name)
		}
	}
	levels := make([]*level, len(a.Sources))
	for i, s := range a.Sources {
		if slices.ContainsFunc(a.Sources[:i], func(other Source) bool { return other.Name == s.Name }) {
			l.refuse("has two sources named [%s]", s.Name)
		}
		if levels[i] = s.lower(l); a.After != nil {
			levels[i].setAfter(l, a.After)
		}
	}
	return func(c *Collector, in *rows, children []*node) pass {
		return pass{finish: func() Part { return a.page(c, in, levels, children) }}
	}
}

func (s Source) lower(l *lowering) *level {
	v := &level{Source: s, buckets: func(r *reader, _ *rows) *reader { return r }}
	switch {
	case s.Missing != nil:
		l.refuse("has a source with [missing]: use [missing_bucket]")
	case !slices.Contains([]string{"", "default", "first", "last"}, s.MissingOrder):
		l.refuse(`needs "default", "first" or "last" as [missing_order]`)
	case !s.MissingBucket && (s.MissingOrder == "first" || s.MissingOrder == "last"):
		l.refuse("has a [missing_order] without [missing_bucket]")
	case s.Period != Period{}:
		rounding := s.Period.rounding(l, s.TimeZone)
		v.source, v.buckets = s.resolve(l, instants), func(r *reader, in *rows) *reader { return dateReader(r, rounding, in) }
		v.shape = v.source.shape
	case s.Interval != 0:
		steps := newSteps(l, s.Interval, 0)
		v.source, v.buckets = s.resolve(l, numbers), func(r *reader, _ *rows) *reader {
			buckets, _ := steps.reader(r)
			return buckets
		}
		v.shape = shape{floats, v.source.Format, v.source.Unmapped}
		return v
	default:
		v.source = s.resolve(l, keyValues)
		v.shape = v.source.shape
	}
	if s.Format == "" && (v.shape.Format.Kind == fieldformat.Date || s.Period != Period{}) {
		v.shape.Format = fieldformat.Spec{}
	}
	return v
}

func (v *level) setAfter(l *lowering, after map[string]any) {
	given, found := after[v.Name]
	text, isText := given.(string)
	switch {
	case !found || given == nil && !v.MissingBucket:
		l.refuse("needs a value for [after.%s]", v.Name)
	case given == nil:
		v.after = &key{Null: true}
	case v.shape.Unmapped:
		v.after = &key{}
	case v.shape.Kind == texts && !isText:
		l.refuse("needs a string as [after.%s]", v.Name)
	case v.shape.Kind == floats && !isText:
		v.after = new(l.parseKey(floats, plainFormat, l.text("after", given)))
	case strings.HasPrefix(text, "now") && v.shape.Format.Kind == fieldformat.Date:
		l.refuse(`cannot have "now" in [after.%s]`, v.Name)
	default:
		v.after = new(l.parseKey(v.shape.Kind, v.shape.Format.Compile(), l.text("after", given)))
	}
}

func (s *Source) nullsFirst() bool {
	return s.MissingOrder == "first" || s.MissingOrder != "last" && !s.Descending
}

// compare orders two of the source's keys.
func (s *Source) compare(a, b key) int {
	if a.Null || b.Null {
		return directed(bit(a.Null)-bit(b.Null), s.nullsFirst())
	}
	return directed(a.compare(b), s.Descending)
}

// prefix is the keys of the sources so far, and an owner of the next level's rows.
type prefix struct {
	keys  []key
	count int64
}

// page returns the part of a composite, whose rows have at most one owner.
func (a Composite) page(c *Collector, in *rows, levels []*level, children []*node) Part {
	p, readers := Part{Starts: make([]int32, in.owners+1)}, make([]*reader, len(levels))
	for i, v := range levels {
		p.Shapes, readers[i] = append(p.Shapes, v.shape), v.source.open(c, in)
		if r := readers[i]; i > 0 && !v.MissingBucket && !r.isDense(c) {
			in = in.where(in.size, func(b *batch) window.Set { return r.present(b) })
		}
	}
	prefixes, onEdge := make([]prefix, in.owners), a.After != nil && in.owners > 0
	for i, v := range levels {
		w := &walk{level: v, c: c, reader: v.buckets(readers[i], in), onEdge: onEdge, last: i == len(levels)-1}
		prefixes, in = w.step(prefixes, in, a.size()+bit(!w.last))
		onEdge = onEdge && len(prefixes) > 0 && slices.EqualFunc(prefixes[0].keys, levels[:i+1], func(k key, v *level) bool { return k == *v.after })
	}
	for _, bucket := range prefixes {
		p.Keys, p.Counts = append(p.Keys, bucket.keys...), append(p.Counts, bucket.count)
	}
	c.promise(len(prefixes), children)
	c.addBuckets(len(prefixes))
	p.Starts[len(p.Starts)-1] = int32(len(prefixes))
	if len(children) > 0 {
		p.Children = c.evaluateBelow(c.plan.alone, children, in)
	}
	return p
}

func (a Composite) reducer(r *reduction, parts []*Part) reducer {
	kinds, formats := make([]kind, len(a.Sources)), make([]*fieldformat.Format, len(a.Sources))
	for i := range a.Sources {
		kinds[i], formats[i] = keyShape(parts, i)
	}
	reduceChildren := a.Aggs.reducer(r, parts)
	shards := joinerBy(parts, func(x, y []key) (order int) {
		for i := 0; order == 0 && i < len(x); i++ {
			order = a.Sources[i].compare(x[i], y[i])
		}
		return order
	})
	shards.requeues = true
	return func(owners []ref) Result {
		buckets := shards.join(owners, a.size())
		result := &Buckets{List: make([]Bucket, len(buckets)), style: style{sources: a.Sources}}
		r.addBuckets(len(result.List))
		for i := range result.List {
			result.AfterKey = make(map[string]any, len(a.Sources))
			for j, k := range buckets[i].keys {
				result.AfterKey[a.Sources[j].Name] = compositeValue(k, kinds[j], formats[j])
			}
			result.List[i] = Bucket{Key: result.AfterKey, Count: buckets[i].count, Aggs: reduceChildren(buckets[i].refs)}
		}
		return result
	}
}

func compositeValue(k key, kind kind, format *fieldformat.Format) any {
	if k.Null {
		return nil
	}
	value := k.value(kind, format)
	switch {
	case format.Kind == fieldformat.Boolean:
		return k.Number != 0
	case format.Quoted() && kind != texts:
		return numberText(value, format)
	}
	return value
}
