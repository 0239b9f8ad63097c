package aggs

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
)

// This file makes readers of other readers.

// mapped returns a reader of what change, which keeps the order, makes of the codes.
func (r *reader) mapped(kind kind, change func([]int64)) *reader {
	m := &reader{kind: kind, least: math.MaxInt64, most: math.MinInt64, floats: standardFloats[kind]}
	m.read = func(b *batch) values {
		v := r.read(b)
		change(v.codes)
		return v
	}
	if r.least != m.least || r.most != m.most {
		bounds := []int64{r.least, r.most}
		change(bounds)
		m.least, m.most = bounds[0], bounds[1]
	}
	return m
}

// converted returns a reader whose codes are the Number of their [key], as another kind.
func (r *reader) converted(to kind) *reader {
	if r.kind == to && to != floats {
		return r
	}
	return r.mapped(to, func(codes []int64) {
		for i, number := range r.numbers(codes) {
			if to == floats {
				codes[i] = sortable.Of(number)
			} else {
				codes[i] = java.ToLong(number)
			}
		}
	})
}

// sorted makes a reader of one whose documents' codes come in any order.
func (r *reader) sorted() *reader {
	read := r.read
	r.read = func(b *batch) values {
		v := read(b)
		if v.single {
			return v
		}
		v.single = true
		for start, end := 0, 0; start < len(v.docs); start = end {
			for end++; end < len(v.docs) && v.docs[end] == v.docs[start]; {
				end++
			}
			if end-start > 1 {
				v.single = false
				slices.Sort(v.codes[start:end])
			}
		}
		return v
	}
	return r
}

func (r *reader) withMissing(missing int64) *reader {
	m := *r
	m.least, m.most, m.column, m.shared = min(r.least, missing), max(r.most, missing), nil, nil
	m.read = func(b *batch) values {
		v, mem := r.read(b), b.seg.Scratch()
		all := mem.List(b.Set)
		if v.single {
			byDoc, codes := window.Make[int64](mem, b.Len()), window.Make[int64](mem, b.N)
			for _, doc := range all {
				byDoc[int32(doc)-b.From] = missing
			}
			for i, doc := range v.docs {
				byDoc[int32(doc)-b.From] = v.codes[i]
			}
			for i, doc := range all {
				codes[i] = byDoc[int32(doc)-b.From]
			}
			return values{all, codes, true}
		}
		most, at := b.N+len(v.docs), 0
		docs, codes := window.Make[uint16](mem, most)[:0], window.Make[int64](mem, most)[:0]
		for _, doc := range all {
			if at == len(v.docs) || v.docs[at] != doc {
				docs, codes = append(docs, doc), append(codes, missing)
			}
			for ; at < len(v.docs) && v.docs[at] == doc; at++ {
				docs, codes = append(docs, doc), append(codes, v.codes[at])
			}
		}
		return values{docs, codes, false}
	}
	return &m
}

// distinct drops the repeats of a document's codes.
func (v values) distinct(mem *window.Scratch) values {
	if v.single || len(v.docs) == 0 {
		return v
	}
	docs := window.Make[uint16](mem, len(v.docs))
	n := dropRepeats(docs, v.docs, v.codes)
	return values{docs[:n], v.codes[:n], false}
}

func dropRepeats(keptDocs, docs []uint16, codes []int64) (n int) {
	keptDocs, codes = keptDocs[:len(docs)], codes[:len(docs)]
	lastDoc, lastCode := int64(-1), int64(0)
	for i, doc := range docs {
		code := codes[i]
		keptDocs[n], codes[n] = doc, code
		n += bit((int64(doc)^lastDoc)|(code^lastCode) != 0)
		lastDoc, lastCode = int64(doc), code
	}
	return n
}

// readDistinct is read without repeats.
func (r *reader) readDistinct(b *batch) values {
	if _, isField := r.dictionary.(*ordinals); isField { // which has none
		return r.read(b)
	}
	return r.read(b).distinct(b.seg.Scratch())
}

// within returns the documents of a span that have a code from least to most.
func (v values) within(least, most int64, span window.Span, mem *window.Scratch) window.Set {
	docs, n := window.Make[uint16](mem, len(v.docs)), 0
	for i, code := range v.codes {
		docs[n] = v.docs[i]
		n += bit(uint64(code-least) <= uint64(most-least))
	}
	if !v.single {
		n = len(slices.Compact(docs[:n]))
	}
	return span.OfList(docs[:n])
}

// present returns the documents of a batch that have a value.
func (r *reader) present(b *batch) window.Set {
	mem := b.seg.Scratch()
	if r.column == nil {
		return r.read(b).within(math.MinInt64, math.MaxInt64, b.Span, mem)
	}
	switch column := r.column(b.seg); {
	case column == nil:
		return b.Empty()
	case column.Dense():
		return b.Set
	default:
		return column.Between(math.MinInt64, math.MaxInt64, b.Set, mem)
	}
}

// absent returns the other documents.
func (r *reader) absent(b *batch) window.Set { return b.seg.Scratch().AndNot(b.Set, r.present(b)) }
