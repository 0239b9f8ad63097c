package aggs

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// isNested reports whether a path is mapped, which it may be only as a nested object.
func (l *lowering) isNested(path string) bool {
	f := l.Config.Mapping.Field(path)
	if f != nil && f.IsObject() && f.Type != "nested" {
		l.refuse("has the [path] %q, which is not nested", path)
	}
	return f != nil && f.IsObject()
}

func isInside(path, outer string) bool { return outer == "" || strings.HasPrefix(path, outer+".") }

func levelOf(path string) func(*plan.Segment) *filter.Level {
	return perSegment(func(seg *plan.Segment) *filter.Level { return filter.LevelOf(seg, path) })
}

func (a Nested) lower(l *lowering) opener {
	outer := l.Scope
	l.inNested = true
	switch {
	case a.Path == "":
		l.refuse("needs a [path]")
	case !l.isNested(a.Path):
		return unmapped
	case !isInside(a.Path, outer):
		l.refuse("has the [path] %q, which is not inside %q: go out first with reverse_nested", a.Path, outer)
	}
	l.Scope = a.Path
	return fixed(func(c *Collector, in *rows) *rows {
		parents, children := levelOf(outer), levelOf(a.Path)
		return in.then(in.owners, 2*in.size, func(b *batch, visit func(*batch)) {
			var byDoc []int32
			if b.owners != nil {
				byDoc = b.ownersByDoc()
			}
			for docs := range parents(b.seg).Children(b.Set, children(b.seg), c.mem) {
				eachBatch(b.seg, docs, func(inner *batch) {
					if inner.owner = b.owner; byDoc != nil {
						inner.owners = parents(b.seg).Parents(inner.Set, c.mem)
						for i, parent := range inner.owners {
							inner.owners[i] = byDoc[int(parent)-b.Base()-int(b.From)]
						}
					}
					visit(inner)
				})
			}
		})
	})
}

func (a ReverseNested) lower(l *lowering) opener {
	switch {
	case !l.inNested:
		l.refuse("is reverse_nested, and so must be inside a nested one")
	case a.Path != "" && !l.isNested(a.Path):
		return unmapped
	case a.Path != l.Scope && !isInside(l.Scope, a.Path):
		l.refuse("has the [path] %q, which does not enclose %q", a.Path, l.Scope)
	}
	l.Scope = a.Path
	return fixed(func(c *Collector, in *rows) *rows {
		// All rows of one document stem from one batch of matches, so repeats are found within that.
		level, r := levelOf(a.Path), &reversal{lastDoc: make([]int, in.owners)}
		return &rows{origin: in.origin, owners: in.owners, size: in.size, derive: func(matched *batch, visit func(*batch)) {
			r.docs, r.owners = r.docs[:0], r.owners[:0]
			in.from(matched, func(b *batch) { r.add(b, level(b.seg).Parents(b.Set, c.mem)) })
			r.visit(matched.seg, visit)
		}}
	})
}

// reversal gathers rows in any order and with repeats, and passes on each once.
type reversal struct {
	docs, owners []int32
	// lastDoc has, by owner, the serial number of the last document that it has had a row for.
	lastDoc []int
	serial  int
}

func (r *reversal) add(b *batch, parents []int32) {
	r.docs, r.owners = append(r.docs, parents...), append(r.owners, b.owners...)
	for len(r.owners) < len(r.docs) {
		r.owners = append(r.owners, b.owner)
	}
}

func (r *reversal) visit(seg *plan.Segment, visit func(*batch)) {
	mem := seg.Scratch()
	defer mem.Release(mem.Mark())
	for docs, owners := r.sorted(mem); len(docs) > 0; {
		span := seg.Span(int(docs[0]) / window.Size)
		end, _ := slices.BinarySearch(docs, int32(span.Base())+span.To)
		offsets, n := window.Make[uint16](mem, end), 0
		for i, doc := range docs[:end] {
			r.serial += bit(i == 0 || doc != docs[i-1])
			owner := owners[i]
			offsets[n], owners[n] = uint16(doc), owner
			n += bit(r.lastDoc[owner] != r.serial)
			r.lastDoc[owner] = r.serial
		}
		span.From, span.To = int32(offsets[0])&^63, min(int32(offsets[n-1])|63+1, span.To)
		if len(r.lastDoc) == 1 {
			visit(&batch{seg: seg, Set: span.OfList(offsets[:n])})
		} else {
			spread(seg, span, offsets[:n], owners[:n], visit)
		}
		docs, owners = docs[end:], owners[end:]
	}
}

// sorted returns the rows in order of document.
func (r *reversal) sorted(mem *window.Scratch) (docs, owners []int32) {
	if slices.IsSorted(r.docs) {
		return r.docs, r.owners
	}
	least := slices.Min(r.docs)
	next := window.Zeroes[int32](mem, int(slices.Max(r.docs)-least)+2)
	for _, doc := range r.docs {
		next[doc-least+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	docs, owners = window.Make[int32](mem, len(r.docs)), window.Make[int32](mem, len(r.docs))
	for i, doc := range r.docs {
		at := &next[doc-least]
		docs[*at], owners[*at] = doc, r.owners[i]
		*at++
	}
	return docs, owners
}
