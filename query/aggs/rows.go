package aggs

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// rows is the input of an aggregation: documents, each in one of its parent's buckets, which is the
// row's owner. A document may have several rows, but only one for each owner. Rows are not stored,
// but derived from the matches for each pass.
type rows struct {
	origin *matches
	// derive visits the rows that stem from a batch of matches. It is nil if they are the matches.
	derive func(matched *batch, visit func(*batch))
	owners int
	size   int // roughly, the number of rows
}

// batch is some rows, of distinct documents. It is not empty, and is valid while it is being visited.
type batch struct {
	seg *plan.Segment
	window.Set
	// owners has that of each document in order, or is nil if all have owner.
	owners []int32
	owner  int32
}

func (r *rows) from(matched *batch, visit func(*batch)) {
	if r.derive == nil {
		visit(matched)
	} else {
		r.derive(matched, visit)
	}
}

// then returns the rows that step makes of each batch of r.
func (r *rows) then(owners, size int, step func(b *batch, visit func(*batch))) *rows {
	return &rows{origin: r.origin, owners: owners, size: size, derive: func(matched *batch, visit func(*batch)) {
		r.from(matched, func(b *batch) {
			mem := b.seg.Scratch()
			mark := mem.Mark()
			step(b, visit)
			mem.Release(mark)
		})
	}}
}

// where returns the rows whose documents choose picks from each batch.
func (r *rows) where(size int, choose func(*batch) window.Set) *rows {
	return r.then(r.owners, size, func(b *batch, visit func(*batch)) {
		if set := choose(b); set.N > 0 {
			visit(b.subset(set))
		}
	})
}

// subset returns the rows of some of the batch's documents.
func (b *batch) subset(set window.Set) *batch {
	part := &batch{seg: b.seg, Set: set, owner: b.owner}
	if b.owners != nil {
		part.Set = set.OfList(b.seg.Scratch().List(set))
		part.owners = b.ownersOf(part.List(), true)
	}
	return part
}

// ownersOf returns the owner of each of docs, which are the batch's and do not descend, or nil if all
// have b.owner. The result is read-only.
func (b *batch) ownersOf(docs []uint16, distinct bool) []int32 {
	if b.owners == nil || distinct && len(docs) == b.N {
		return b.owners
	}
	byDoc, owners := b.ownersByDoc(), window.Make[int32](b.seg.Scratch(), len(docs))
	for i, doc := range docs {
		owners[i] = byDoc[int32(doc)-b.From]
	}
	return owners
}

// ownersByDoc returns b.owners by a document's distance from the start of the span.
func (b *batch) ownersByDoc() []int32 {
	if b.IsAll() {
		return b.owners
	}
	mem := b.seg.Scratch()
	byDoc := window.Make[int32](mem, b.Len())
	for i, doc := range mem.List(b.Set) {
		byDoc[int32(doc)-b.From] = b.owners[i]
	}
	return byDoc
}

// countInto adds the number of each owner's rows to counts.
func (b *batch) countInto(counts []int64) {
	if b.owners == nil {
		counts[b.owner] += int64(b.N)
	}
	for _, owner := range b.owners {
		counts[owner]++
	}
}

// spread visits rows whose documents lie in a span, and ascend but may repeat. The first batch has
// the first row of each document, the second batch its second, and so on.
func spread(seg *plan.Segment, span window.Span, docs []uint16, owners []int32, visit func(*batch)) {
	mem := seg.Scratch()
	next, n, last := window.Make[int32](mem, len(docs)+1), 0, -1
	for i, doc := range docs {
		next[n] = int32(i)
		n += bit(int(doc) != last)
		last = int(doc)
	}
	b, layerDocs, layerOwners := &batch{seg: seg}, window.Make[uint16](mem, n), window.Make[int32](mem, n)
	for n > 0 {
		b.Set, b.owners = span.OfList(layerDocs[:n]), layerOwners[:n]
		n = 0
		for i, at := range next[:b.N] {
			layerDocs[i], layerOwners[i], next[n] = docs[at], owners[at], at+1
			n += bit(int(at)+1 < len(docs) && docs[at+1] == docs[at])
		}
		visit(b)
	}
}

// bit lets a loop count without a branch.
func bit(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
