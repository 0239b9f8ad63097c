package native

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// Column holds a field's values by document, as in [segment.Column]: integers, or ordinals of [Column.Terms].
// A document's values ascend, and keep repeats.
//
// All values are ordered as signed integers, even those of a field with [segment.Uint64Points]. It is
// for the caller to cut a range of unsigned values in two where they turn negative.
type Column struct {
	// The file has these in this order. starts is the index of each holder's first value, and then
	// the number of values, or is empty if no holder has several.
	holders     holders
	starts      numbers
	values      numbers
	least, most int64
	ordered     Ordered
	terms       *Terms
}

// column adds all of a column but its terms.
func (l *layout) column(f *segment.Field, c *segment.Column, docs int, mem *scratch.Arena) {
	held, starts := groupByDoc(c.Docs, mem)
	count := len(held)
	if c.Docs == nil {
		count = len(c.Values)
	}
	l.holders(held, count, docs, mem)
	addNumbers(l, starts, mem)
	least, most := addNumbers(l, c.Values, mem)
	l.uint64(uint64(least))
	l.uint64(uint64(most))
	if isOrdered(f) {
		l.ordered(c, starts != nil, mem)
	}
}

// groupByDoc returns the distinct documents of a list and, if some repeat, where each starts.
func groupByDoc(docs []uint32, mem *scratch.Arena) (distinct []uint32, starts []int64) {
	count := min(len(docs), 1)
	for i := 1; i < len(docs); i++ {
		count += int(min(docs[i]-docs[i-1], 1))
	}
	if count == len(docs) {
		return docs, nil
	}
	distinct, starts = scratch.Make[uint32](mem, count)[:0], scratch.Make[int64](mem, count+1)[:0]
	for i, doc := range docs {
		if i == 0 || doc != docs[i-1] {
			distinct, starts = append(distinct, doc), append(starts, int64(i))
		}
	}
	return distinct, append(starts, int64(len(docs)))
}

func (c *Column) read(d *directory, f *segment.Field, docs int) {
	c.holders.read(d, docs)
	c.starts.read(d)
	c.values.read(d)
	c.least, c.most = int64(d.uint64()), int64(d.uint64())
	d.check(c.starts.count == c.holders.count+1 || c.Single() && c.Len() == c.holders.count)
	if isOrdered(f) {
		c.ordered.read(d, c)
	}
}

// Len returns the number of values.
func (c *Column) Len() int { return c.values.count }

// Single reports whether no document has several values.
func (c *Column) Single() bool { return c.starts.count == 0 }

// Dense reports whether every document has exactly one value.
func (c *Column) Dense() bool { return c.Single() && c.Len() == c.holders.docs }

// Bounds returns the least and the greatest value. If there are none, least is above most.
func (c *Column) Bounds() (least, most int64) { return c.least, c.most }

// Terms returns the terms that the values of a column of terms or byte strings stand for.
func (c *Column) Terms() *Terms { return c.terms }

// Ordered returns the column's values in ascending order, or nil if the field has no points or
// has [segment.LatLonPoints].
func (c *Column) Ordered() *Ordered {
	if c.ordered.column == nil {
		return nil
	}
	return &c.ordered
}

// Append appends the values of one document.
func (c *Column) Append(dst []int64, doc int) []int64 {
	rank, held := c.holders.rank(doc)
	switch {
	case !held:
		return dst
	case c.Single():
		return append(dst, c.values.at(rank))
	}
	from, to := c.starts.pair(rank)
	c.checkCount(to - from)
	dst = slices.Grow(dst, to-from)
	c.values.copyTo(dst[len(dst):][:to-from], from)
	return dst[:len(dst)+to-from]
}

func (c *Column) checkCount(values int) {
	c.values.data.require(uint(values) <= uint(c.Len()), "a column")
}

// Read returns the values of a set's documents in order, and the document of each.
// The caller may overwrite values, but not docs.
func (c *Column) Read(in window.Set, mem *window.Scratch) (docs []uint16, values []int64) {
	if c.Single() && in.Bits() != nil && !in.IsAll() && in.N > in.Len()/6 {
		if w := c.holders.window(int(in.Window)); w.full || w.words != nil {
			return c.readMany(in, &w, mem)
		}
	}
	docs, first, ranks := c.holders.locate(in, mem)
	switch {
	case len(docs) == 0:
		return nil, nil
	case !c.Single():
		return c.readSeveral(docs, first, ranks, mem)
	}
	values = window.Make[int64](mem, len(docs))
	c.values.gather(values, first, ranks)
	return docs, values
}

func (c *Column) readSeveral(held []uint16, first int, ranks []uint16, mem *window.Scratch) (docs []uint16, values []int64) {
	starts, ends := c.ranges(first, ranks, mem)
	total := 0
	for i, start := range starts {
		total += int(ends[i] - start)
	}
	c.checkCount(total)
	// Each document marks its first value with how far it lies from the one before, and a running sum
	// does the rest. So there is no branch on a document's number of values, which nothing predicts.
	docs, values = window.Zeroes[uint16](mem, total), window.Make[int64](mem, total)
	var at int64
	var doc uint16
	for i, next := range held {
		docs[at], doc, at = next-doc, next, at+ends[i]-starts[i]
	}
	doc = 0
	for i, step := range docs {
		doc += step
		docs[i] = doc
	}
	if int(ends[len(ends)-1]-starts[0]) == total {
		c.values.copyTo(values, int(starts[0]))
	} else {
		c.values.copyRanges(values, starts, ends)
	}
	return docs, values
}

// ranges returns where the values of some holders start and end.
func (c *Column) ranges(first int, ranks []uint16, mem *window.Scratch) (starts, ends []int64) {
	n, lowest := len(ranks), ranks[0]
	spread := int(ranks[n-1]-lowest) + 1
	if spread > 4*n {
		starts, ends = window.Make[int64](mem, n), window.Make[int64](mem, n)
		c.starts.gather(starts, first, ranks)
		c.starts.gather(ends, first+1, ranks)
		return starts, ends
	}
	all := window.Make[int64](mem, spread+1)
	if c.starts.copyTo(all, first+int(lowest)); spread == n {
		return all[:n], all[1:]
	}
	ends = window.Make[int64](mem, n)
	for i, rank := range ranks {
		all[i], ends[i] = all[rank-lowest], all[int(rank-lowest)+1]
	}
	return all[:n], ends
}

// Between returns the documents of in that have a value from least to most, both included.
func (c *Column) Between(least, most int64, in window.Set, mem *window.Scratch) window.Set {
	switch {
	case in.N == 0 || max(least, c.least) > min(most, c.most):
		return in.Empty()
	case least <= c.least && most >= c.most:
		return c.holders.among(in, mem)
	}
	if w := c.holders.window(int(in.Window)); c.Single() && w.list == nil && in.N >= in.Len()/16 {
		return mem.And(in, c.scan(least, most, &w, in.Span, mem))
	}
	kept := window.Make[uint16](mem, in.N+1)
	defer mem.Release(mem.Mark())
	docs, values := c.Read(in, mem)
	n, last := 0, -1
	for i, value := range values {
		doc := int(docs[i])
		kept[n] = uint16(doc)
		if uint64(value-least) > uint64(most-least) {
			doc = last
		}
		n, last = n+min(doc-last, 1), doc
	}
	return in.OfList(kept[:n])
}

// scan is Between for a whole span of a column of single values, whose holders are all or a bitmap.
func (c *Column) scan(least, most int64, w *windowHolders, span window.Span, mem *window.Scratch) window.Set {
	if w.count == 0 {
		return span.Empty()
	}
	matches := newBits(mem)
	from, _ := c.holders.rank(span.Base() + int(span.From))
	to, _ := c.holders.rank(span.Base() + int(span.To))
	if w.full && w.before%frameSize == 0 {
		c.values.match(matches[span.From&^(frameSize-1)/64:], from, to, least, most)
		return span.OfBits(matches)
	}
	defer mem.Release(mem.Mark())
	byRank := window.Make[uint64](mem, (span.Len()+2*frameSize)/64+2)
	c.values.match(byRank, from, to, least, most)
	deposit(span.Words(matches), span.Words(mem.Bits(w.set(span, mem))), byRank, uint(from)%frameSize)
	return span.OfBits(matches)
}

// ZoneSize is the number of documents in a zone.
const ZoneSize = 1024

// Zone returns bounds on the values of the documents from zone*ZoneSize on. If those have no values,
// least is above most. In a dense column the bounds are values of the zone.
func (c *Column) Zone(zone int) (least, most int64) {
	return c.values.bounds(c.valuesBelow(zone*ZoneSize), c.valuesBelow((zone+1)*ZoneSize))
}

// valuesBelow returns how many values the documents below doc have.
func (c *Column) valuesBelow(doc int) int {
	rank, _ := c.holders.rank(doc)
	if c.Single() {
		return rank
	}
	return int(c.starts.at(rank))
}
