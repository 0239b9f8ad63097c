package native

import (
	"slices"
	"sort"

	"github.com/shardsmith/shardsmith/internal/radix"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// Ordered is a column's values in ascending order, and among equal ones in order of document.
type Ordered struct {
	// docs is empty if the column is dense and already in order. values is empty if no document has
	// several, as the column then knows a document's value.
	docs, values numbers
	column       *Column
}

func isOrdered(f *segment.Field) bool {
	return f.Points != segment.NoPoints && f.Points != segment.LatLonPoints
}

func (l *layout) ordered(c *segment.Column, several bool, mem *scratch.Arena) {
	docs, values := c.Docs, c.Values
	if !slices.IsSorted(values) {
		const sign = 1 << 63
		pairs := radix.Make(mem, len(values))
		for i, value := range values {
			pairs.Keys[i], pairs.Docs[i] = uint64(value)^sign, c.Doc(i)
		}
		pairs.Sort(radix.Make(mem, len(values)))
		for i := 0; several && i < len(values); i++ {
			pairs.Keys[i] ^= sign
		}
		docs, values = pairs.Docs, cast[int64](pairs.Keys)
	}
	if !several {
		values = nil
	}
	addNumbers(l, docs, mem)
	addNumbers(l, values, mem)
}

func (o *Ordered) read(d *directory, c *Column) {
	o.column = c
	o.docs.read(d)
	o.values.read(d)
	d.check(o.docs.count == c.Len() || o.docs.count == 0 && c.Dense())
	d.check(o.values.count == c.Len() || c.Single())
}

// Rank returns how many values are below value.
func (o *Ordered) Rank(value int64) int {
	switch c := o.column; {
	case value <= c.least:
		return 0
	case value > c.most:
		return c.Len()
	default:
		return sort.Search(c.Len(), func(rank int) bool { return o.Value(rank) >= value })
	}
}

// Value returns the value of a rank.
func (o *Ordered) Value(rank int) int64 {
	if !o.column.Single() {
		return o.values.at(rank)
	}
	if o.docs.count > 0 {
		rank, _ = o.column.holders.rank(int(o.docs.at(rank)))
	}
	return o.column.values.at(rank)
}

// AppendDocs appends the documents of the ranks [from, to).
func (o *Ordered) AppendDocs(dst []uint32, from, to int) []uint32 {
	if from >= to {
		return dst
	}
	dst = slices.Grow(dst, to-from)
	out := dst[len(dst):][:to-from]
	if o.docs.count == 0 {
		for i := range out {
			out[i] = uint32(from + i)
		}
		return dst[:len(dst)+len(out)]
	}
	var buffer [256]int64
	for at := 0; at < len(out); at += len(buffer) {
		docs := buffer[:min(len(buffer), len(out)-at)]
		o.docs.copyTo(docs, from+at)
		for i, doc := range docs {
			out[at+i] = uint32(doc)
		}
	}
	return dst[:len(dst)+len(out)]
}
