package aggs

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// This file aggregates the fields that hold ranges. A document is in each bucket of a histogram that any of its ranges touches.

// rangeStride is how many documents have their buckets listed at once, as each may have very many.
const rangeStride = 64

func (s *source) holdsRanges() bool { return s.field != nil && s.field.Ends != nil }

func admitAll(int64) bool { return true }

// resolveSteps is resolve for a histogram, which also takes ranges.
func (v Values) resolveSteps(l *lowering, need need) *source {
	f := l.Config.Mapping.Field(v.Field)
	if f == nil || f.Ends == nil {
		return v.resolve(l, need)
	}
	if !f.DocValues {
		refuseField(l, f)
	}
	if f.Type == "ip_range" || (f.Type == "date_range") != (need == instants) || v.Script != nil || v.Missing != nil {
		l.refuse("does not support the field [%s] of the type [%s], or not with [script] or [missing]", f.Path, f.Type)
	}
	s := &source{field: f, shape: v.fieldShape(l, f.Ends, need)}
	s.format = s.Format.Compile()
	return s
}

// eachRange calls visit with the documents of a batch that have ranges, and with each distinct range in order.
func (s *source) eachRange() func(b *batch, visit func(doc uint16, term []byte)) {
	column, cursor := perSegment(s.columnOf), perSegment(func(seg *plan.Segment) *native.Cursor { return s.columnOf(seg).Terms().Cursor() })
	return func(b *batch, visit func(uint16, []byte)) {
		v := readColumn(column(b.seg), b)
		for i, ordinal := range v.codes {
			if c := cursor(b.seg); (i == 0 || v.docs[i] != v.docs[i-1] || ordinal != v.codes[i-1]) && c.SeekOrdinal(int(ordinal)) {
				visit(v.docs[i], c.Term())
			}
		}
	}
}

// touched returns a reader of keys. keys yields those that a range touches, in order.
func (s *source) touched(c *Collector, kind kind, keys func(first, last int64, yield func(key int64))) *reader {
	each := s.eachRange()
	var v values
	start, doc := 0, uint16(0) // of the present document
	add := func(key int64) {
		if n := len(v.codes); n == start || key > v.codes[n-1] {
			v.docs, v.codes = append(v.docs, doc), append(v.codes, key)
			checkBuckets(n+1-start, c.plan.maxBuckets)
		}
	}
	visit := func(owner uint16, term []byte) {
		if c.shard.CheckContext(); owner != doc {
			start, doc = len(v.codes), owner
		}
		keys(segment.EndNumber(term[:len(term)/2]), segment.EndNumber(term[len(term)/2:]), add)
	}
	return &reader{kind: kind, least: math.MinInt64, most: math.MaxInt64, floats: standardFloats[kind], stride: rangeStride, read: func(b *batch) values {
		v, start = values{docs: v.docs[:0], codes: v.codes[:0]}, 0
		each(b, visit)
		return values{docs: append(window.Make[uint16](c.mem, len(v.docs))[:0], v.docs...), codes: v.codes}
	}}
}

func (s steps) rangeReader(c *Collector, source *source, hard edges) *reader {
	least, most := math.Inf(-1), math.Inf(1)
	if !hard[0].Null {
		least = sortable.Float(hard[0].Number)
	}
	if !hard[1].Null {
		most = sortable.Float(hard[1].Number)
	}
	number := source.field.Ends.Float
	return source.touched(c, floats, func(first, last int64, yield func(int64)) {
		from := s.index(max(number(first), least))
		more := s.index(min(number(last), most)) - from
		checkBuckets(int(max(0, min(more, math.MaxInt32))), c.plan.maxBuckets)
		for i := 0.0; i <= more; i++ {
			yield(sortable.Of(s.start(from+i) + 0))
		}
	})
}

func dateRangeReader(c *Collector, source *source, rounding datetime.Rounding, hard edges) *reader {
	return source.touched(c, integers, func(first, last int64, yield func(int64)) {
		if !hard[0].Null {
			first = max(first, hard[0].Number)
		}
		if !hard[1].Null {
			last = min(last, hard[1].Number)
		}
		key, _ := rounding.Round(roundable(first))
		for end, _ := rounding.Round(roundable(last)); key <= end; key = rounding.Next(key) {
			yield(key)
		}
	})
}

// openRangeSets returns a reader for which all ranges of a document are one value, as they are for the server.
func (s *source) openRangeSets(c *Collector) *reader {
	each, d := s.eachRange(), newInterned(c)
	var set []byte
	return d.reader(func(b *batch) values {
		v := values{docs: window.Make[uint16](c.mem, b.N)[:0], codes: window.Make[int64](c.mem, b.N)[:0], single: true}
		flush := func() {
			if len(v.codes) < len(v.docs) {
				v.codes, set = append(v.codes, d.code(set)), set[:0]
			}
		}
		each(b, func(doc uint16, term []byte) {
			if len(v.docs) == 0 || v.docs[len(v.docs)-1] != doc {
				flush()
				v.docs = append(v.docs, doc)
			}
			set = append(set, term...)
		})
		flush()
		return v
	})
}

// onceEach keeps one value of each document.
func (r *reader) onceEach() *reader {
	return &reader{kind: r.kind, floats: r.floats, read: func(b *batch) values {
		docs := r.read(b).docs
		docs = slices.Compact(append(window.Make[uint16](b.seg.Scratch(), len(docs))[:0], docs...))
		return values{docs, window.Zeroes[int64](b.seg.Scratch(), len(docs)), true}
	}}
}

// inStrides visits a batch in parts of at most so many documents.
func (b *batch) inStrides(stride int, visit func(*batch)) {
	mem := b.seg.Scratch()
	docs := mem.List(b.Set)
	for from := 0; from < len(docs); from += stride {
		to, mark := min(from+stride, len(docs)), mem.Mark()
		part := &batch{seg: b.seg, Set: b.OfList(docs[from:to]), owner: b.owner}
		if b.owners != nil {
			part.owners = b.owners[from:to]
		}
		visit(part)
		mem.Release(mark)
	}
}
