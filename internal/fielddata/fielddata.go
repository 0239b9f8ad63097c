// Package fielddata answers: which terms does a document have, in a field without a column?
package fielddata

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Column has been made of a field's postings.
type Column struct {
	// Terms has the text of each ordinal, in order.
	Terms []string
	// The terms of a document are ordinals[starts[doc]:starts[doc+1]].
	starts   []int
	ordinals []int32
}

var columns filter.Memo[*Column]

// Of returns a field's terms by document, which stay in memory as long as the segment.
func Of(seg *plan.Segment, field *mapping.Field) *Column {
	return columns.Get(seg, field.Path, func() *Column { return newColumn(seg, field) })
}

// holding says that a document has a term.
type holding struct {
	term string
	doc  int
}

func newColumn(seg *plan.Segment, field *mapping.Field) *Column {
	var all []holding
	if source := seg.Field(field.Path); source != nil {
		all = termHoldings(seg, source.Terms(), field)
	}
	slices.SortFunc(all, func(a, b holding) int { return strings.Compare(a.term, b.term) })
	c := &Column{starts: make([]int, seg.Docs()+2), ordinals: make([]int32, len(all))}
	for _, h := range all {
		c.starts[h.doc+2]++
	}
	for i := 2; i < len(c.starts); i++ {
		c.starts[i] += c.starts[i-1]
	}
	for i, h := range all {
		if i == 0 || h.term != all[i-1].term {
			c.Terms = append(c.Terms, h.term)
		}
		c.ordinals[c.starts[h.doc+1]] = int32(len(c.Terms) - 1)
		c.starts[h.doc+1]++
	}
	return c
}

func termHoldings(seg *plan.Segment, terms *native.Terms, field *mapping.Field) (all []holding) {
	var docs []uint32
	for cursor := terms.Cursor(); cursor.Next(); {
		seg.Shard.CheckContext()
		term, list := field.Text(cursor.Term()), cursor.Postings()
		docs = list.AppendDocs(docs[:0])
		for _, doc := range docs {
			all = append(all, holding{term, int(doc)})
		}
	}
	return all
}

// Ordinals returns those of a document's terms, in order.
func (c *Column) Ordinals(doc int) []int32 { return c.ordinals[c.starts[doc]:c.starts[doc+1]] }

// Read is like [native.Column.Read].
func (c *Column) Read(in window.Set, mem *window.Scratch) (docs []uint16, ordinals []int64) {
	list, n := mem.List(in), 0
	for _, doc := range list {
		n += len(c.Ordinals(in.Base() + int(doc)))
	}
	docs, ordinals = window.Make[uint16](mem, n)[:0], window.Make[int64](mem, n)[:0]
	for _, doc := range list {
		for _, ordinal := range c.Ordinals(in.Base() + int(doc)) {
			docs, ordinals = append(docs, doc), append(ordinals, int64(ordinal))
		}
	}
	return docs, ordinals
}
