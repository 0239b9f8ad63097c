package hits

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// fielddata is a column that has been made of the postings of a field that has none.
type fielddata struct {
	terms []string
	// The terms of a document are ordinals[starts[doc]:starts[doc+1]].
	starts   []int
	ordinals []int32
}

var fielddatas filter.Memo[*fielddata]

// fielddataOf returns a field's terms by document, which stay in memory as long as the segment.
func fielddataOf(seg *plan.Segment, field *mapping.Field) *fielddata {
	return fielddatas.Get(seg, field.Path, func() *fielddata { return newFielddata(seg, field) })
}

// holding says that a document has a term.
type holding struct {
	term string
	doc  int
}

func newFielddata(seg *plan.Segment, field *mapping.Field) *fielddata {
	var all []holding
	if source := seg.Field(field.Path); source != nil {
		all = termHoldings(seg, source.Terms(), field)
	}
	slices.SortFunc(all, func(a, b holding) int { return strings.Compare(a.term, b.term) })
	f := &fielddata{starts: make([]int, seg.Docs()+2), ordinals: make([]int32, len(all))}
	for _, h := range all {
		f.starts[h.doc+2]++
	}
	for i := 2; i < len(f.starts); i++ {
		f.starts[i] += f.starts[i-1]
	}
	for i, h := range all {
		if i == 0 || h.term != all[i-1].term {
			f.terms = append(f.terms, h.term)
		}
		f.ordinals[f.starts[h.doc+1]] = int32(len(f.terms) - 1)
		f.starts[h.doc+1]++
	}
	return f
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

func (f *fielddata) of(doc int) []int32 { return f.ordinals[f.starts[doc]:f.starts[doc+1]] }

// read is like [native.Column.Read].
func (f *fielddata) read(in window.Set, mem *window.Scratch) (docs []uint16, ordinals []int64) {
	list, n := mem.List(in), 0
	for _, doc := range list {
		n += len(f.of(in.Base() + int(doc)))
	}
	docs, ordinals = window.Make[uint16](mem, n)[:0], window.Make[int64](mem, n)[:0]
	for _, doc := range list {
		for _, ordinal := range f.of(in.Base() + int(doc)) {
			docs, ordinals = append(docs, doc), append(ordinals, int64(ordinal))
		}
	}
	return docs, ordinals
}
