// Package filter answers: which documents have a value that passes a test?
//
// Most filters can find their matches in two ways. They can gather those of a whole segment from an index,
// at a price that follows their number, or check each candidate's values in a column. A filter starts by
// checking, and gathers once that proves cheaper. Work is estimated in nanoseconds.
//
// The package also joins nested documents to their parents, and has the [Cache] of filters.
package filter

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// filterNode is a node whose matches all have one score.
type filterNode interface {
	plan.Node
	// ways returns how to find the matches in a segment, or nil if there are none.
	ways(seg *plan.Segment) *ways
	// key returns a text that only nodes with the same matches have.
	key() string
}

// weigh opens each segment once, however many hits are explained or named.
func weigh(n filterNode, shard *plan.Shard, boost float32) plan.Weight {
	type opened struct {
		matcher plan.Matcher
		done    bool
	}
	segments := make([]opened, len(shard.Segments))
	return shard.ConstantWeight(n, boost, func(seg *plan.Segment) plan.Matcher {
		o := &segments[seg.Index]
		if !o.done {
			*o = opened{open(n, seg), true}
		}
		return o.matcher
	})
}

// cheap is the work that is not worth putting off, or remembering.
const cheap = 4000

func open(n filterNode, seg *plan.Segment) plan.Matcher {
	w := n.ways(seg)
	if w == nil {
		return nil
	}
	if w.seg = seg; seg.Shard.Cache != nil && w.costly() {
		return seg.Shard.Cache.Matches(seg, n.key(), w.matcher)
	}
	return w.matcher()
}

// ways has at least one of gather and check.
type ways struct {
	matches int // an estimate

	gather func(*gatherer)
	price  int

	check func(in window.Set) window.Set
	work  func(in window.Set) int

	seg      *plan.Segment
	spent    int // on checks
	gathered *docSet
}

// costly reports whether both ways take much more than looking up their result would.
func (w *ways) costly() bool {
	windows := window.Count(w.seg.Docs())
	return (w.gather == nil || w.price > cheap*windows) && (w.check == nil || w.work(w.seg.Span(0).All()) > cheap)
}

func (w *ways) matcher() plan.Matcher {
	if w.gather == nil || w.check != nil && w.price > cheap {
		return w
	}
	return w.gatherAll().matcher(w.seg)
}

func (w *ways) gatherAll() *docSet {
	g := gatherer{seg: w.seg}
	g.list = g.room[:0]
	w.gather(&g)
	return g.finish()
}

func (w *ways) Cost() int { return min(w.matches, w.seg.Docs()) }

func (w *ways) Next(from int) int {
	if w.gathered != nil {
		return w.gathered.Next(from)
	}
	return from
}

// Narrow makes the matcher [plan.Costly], so that other clauses take their candidates out first.
func (w *ways) Narrow(in window.Set) window.Set {
	if w.gathered != nil {
		return w.Match(in)
	}
	return in
}

// Match gathers if checking the rest of the segment would cost more. Since many searches end early,
// it first checks for up to a quarter of the price.
func (w *ways) Match(in window.Set) window.Set {
	if w.gathered == nil && w.gather != nil {
		work, rest := w.work(in), w.seg.Docs()-in.Base()-int(in.From)
		w.spent += work
		if w.spent > 2*w.price || w.spent > w.price/4 && float64(work)*float64(rest) > float64(w.price)*float64(in.Len()) {
			w.gathered = w.gatherAll()
		}
	}
	if w.gathered != nil {
		return w.gathered.match(in, w.seg.Scratch())
	}
	return w.check(in)
}

// keep puts into kept, which may be docs, the documents that have a value that passes.
// docs has the document of each value, in order.
func keep(kept, docs []uint16, values []int64, passes func(int64) bool) []uint16 {
	kept = kept[:0]
	for i, doc := range docs {
		if (len(kept) == 0 || kept[len(kept)-1] != doc) && passes(values[i]) {
			kept = append(kept, doc)
		}
	}
	return kept
}
