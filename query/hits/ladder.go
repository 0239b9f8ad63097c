package hits

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// ladder finds a segment's documents by the values of a column.
type ladder interface {
	// reach returns the value up to which, from one end of values, there are about want documents, and
	// either not many more or only those of one value. It reports whether there are any.
	reach(values interval, fromTop bool, want int) (end int64, found bool)
	// count returns how many documents have the values, with repeats.
	count(values interval) int
	// visit yields the documents with the values until it is told to stop. It may leave out those that cannot be
	// hits. They ascend, within each batch and from one to the next. The first batch should have about want.
	visit(values interval, want int, yield func([]uint32) bool)
}

// ladder returns nil if the field is not indexed.
func (g *columnGuide) ladder() ladder {
	column := g.source.Values()
	if ordered := column.Ordered(); ordered != nil {
		l := &pointLadder{ordered: ordered, seg: g.seg, len: column.Len(), bounds: g.values, last: g.values, to: column.Len(), reached: -1}
		if _, isUnsigned := g.column.(unsignedColumn); isUnsigned {
			l.ordered = unsignedOrder{ordered, l.len, ordered.Rank(0)}
		}
		return l
	}
	// The column's terms are among those of the postings. If they are as many, the ordinals agree.
	if terms := g.source.Terms(); g.kind == Text && terms.Len() == column.Terms().Len() {
		return &termLadder{terms.Cursor(), g.seg, max(1, column.Len()/terms.Len())}
	}
	return nil
}

// liveKeys returns the keys without those at the start that only deleted documents have.
func (g *columnGuide) liveKeys(l ladder) interval {
	if points, ok := l.(*pointLadder); ok && g.seg.Deleted > 0 && g.kind != Unsigned {
		if first, skipped := points.skipDead(plan.End{Column: g.source.Values(), Top: g.flip != 0}); skipped {
			if least := g.keysOf(interval{first, first}).least; !g.lacksIn(interval{math.MinInt64, least}) {
				return interval{least, math.MaxInt64}
			}
		}
	}
	return allKeys
}

type pointLadder struct {
	ordered interface { // as [native.Ordered]
		Rank(value int64) int
		Value(rank int) int64
		AppendDocs(dst []uint32, from, to int) []uint32
	}
	seg    *plan.Segment
	len    int
	bounds interval
	// The values that were asked for last have the ranks [from, to).
	last     interval
	from, to int
	// reached is the rank at which the last reach ended, or -1.
	reached int
}

// skipDead leaves out the values of deleted documents at one end, and returns the first that remains.
func (l *pointLadder) skipDead(end plan.End) (first int64, skipped bool) {
	rankOf := func(nth int) int {
		if end.Top {
			return l.len - 1 - nth
		}
		return nth
	}
	dead := l.seg.DeadAt(end, func(dead int) int {
		var room [1]uint32
		for ; dead < l.len-1; dead++ {
			if rank := rankOf(dead); isLive(l.ordered.AppendDocs(room[:0], rank, rank+1)[0], l.seg) {
				break
			}
		}
		return dead
	})
	if dead == 0 {
		return 0, false
	}
	l.reached = rankOf(dead)
	return l.ordered.Value(l.reached), true
}

// rank returns how many values are below one. Most often that is where the last reach ended.
func (l *pointLadder) rank(value int64) int {
	if near := l.reached; near > 0 && near < l.len-1 {
		if l.ordered.Value(near) < value {
			if l.ordered.Value(near+1) >= value {
				return near + 1
			}
		} else if l.ordered.Value(near-1) < value {
			return near
		}
	}
	return l.ordered.Rank(value)
}

func (l *pointLadder) ranks(values interval) (from, to int) {
	if values.least != l.last.least {
		l.from = l.rank(values.least)
	}
	if values.most == l.bounds.most {
		l.to = l.len
	} else if values.most != l.last.most {
		l.to = l.rank(values.most + 1)
	}
	l.last = values
	return l.from, l.to
}

func (l *pointLadder) reach(values interval, fromTop bool, want int) (end int64, found bool) {
	from, to := l.ranks(values)
	switch {
	case from >= to:
		return 0, false
	case fromTop && to-from <= want:
		return values.least, true
	case to-from <= want:
		return values.most, true
	case fromTop:
		l.reached = to - 1 - want
		if end = l.ordered.Value(l.reached); end < l.ordered.Value(to-1) {
			end++
		}
	default:
		l.reached = from + want
		if end = l.ordered.Value(l.reached); end > l.ordered.Value(from) {
			end--
		}
	}
	return end, true
}

func (l *pointLadder) count(values interval) int {
	from, to := l.ranks(values)
	return to - from
}

func (l *pointLadder) visit(values interval, want int, yield func([]uint32) bool) {
	from, to := l.ranks(values)
	buffer := window.Make[uint32](l.seg.Scratch(), to-from)[:0]
	if l.ordered.Value(from) != l.ordered.Value(to-1) {
		yield(tidy(l.ordered.AppendDocs(buffer, from, to), l.seg))
		return
	}
	for last := -1; from < to; from, want = from+want, 4*want {
		docs := l.ordered.AppendDocs(buffer, from, min(from+want, to))
		for len(docs) > 0 && int(docs[0]) == last { // which holds the value several times
			docs = docs[1:]
		}
		if len(docs) > 0 {
			if last = int(docs[len(docs)-1]); !yield(tidy(docs, l.seg)) {
				return
			}
		}
	}
}

// isLive needs a segment with [plan.View.Live].
func isLive(doc uint32, seg *plan.Segment) bool { return seg.Live[doc/window.Size].Has(uint16(doc)) }

// tidy returns in order, and once each, those of docs that can be hits.
func tidy(docs []uint32, seg *plan.Segment) []uint32 {
	if seg.Live != nil {
		docs = slices.DeleteFunc(docs, func(doc uint32) bool { return !isLive(doc, seg) })
	}
	if words := seg.Docs()/64 + 1; len(docs) > words/16+16 {
		mem := seg.Scratch()
		defer mem.Release(mem.Mark())
		marks := window.Zeroes[uint64](mem, words)
		for _, doc := range docs {
			marks[doc/64] |= 1 << (doc % 64)
		}
		docs = docs[:0]
		for i, word := range marks {
			for ; word != 0; word &= word - 1 {
				docs = append(docs, uint32(64*i+bits.TrailingZeros64(word)))
			}
		}
		return docs
	}
	slices.Sort(docs)
	return slices.Compact(docs)
}

type termLadder struct {
	cursor      *native.Cursor
	seg         *plan.Segment
	docsPerTerm int
}

func (l *termLadder) reach(ordinals interval, fromTop bool, want int) (end int64, found bool) {
	more := min(int64(want/l.docsPerTerm), ordinals.most-ordinals.least)
	if fromTop {
		return ordinals.most - more, true
	}
	return ordinals.least + more, true
}

func (l *termLadder) each(ordinals interval, visit func()) {
	for more := l.cursor.SeekOrdinal(int(ordinals.least)); more && l.cursor.Ordinal() <= int(ordinals.most); more = l.cursor.Next() {
		visit()
	}
}

func (l *termLadder) count(ordinals interval) (n int) {
	l.each(ordinals, func() { n += l.cursor.Docs() })
	return n
}

func (l *termLadder) visit(ordinals interval, want int, yield func([]uint32) bool) {
	if ordinals.least < ordinals.most {
		docs := window.Make[uint32](l.seg.Scratch(), 2*want)[:0]
		l.each(ordinals, func() {
			list := l.cursor.Postings()
			docs = list.AppendDocs(docs)
		})
		yield(tidy(docs, l.seg))
		return
	}
	l.cursor.SeekOrdinal(int(ordinals.least))
	list := l.cursor.Postings()
	part := segment.Postings{Docs: window.Make[uint32](l.seg.Scratch(), list.Docs)}
	for more := true; more; {
		part.Reset()
		more = list.Read(&part)
		for docs := part.Docs; len(docs) > 0; docs, want = docs[min(want, len(docs)):], min(4*want, window.Size) {
			if !yield(tidy(docs[:min(want, len(docs))], l.seg)) {
				return
			}
		}
	}
}
