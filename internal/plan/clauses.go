package plan

import (
	"cmp"
	"slices"

	"github.com/shardsmith/shardsmith/internal/window"
)

// role is what a clause means to a match.
type role uint8

const (
	required  role = iota // it must match, and scores
	filtering             // it must match
	optional              // it scores
	excluding             // it must not match
)

type clause struct {
	Scorer
	role   role
	costly bool
	cost   int
	bound  float64 // in the window that is being scored
}

func newClause(s Scorer, r role) clause {
	return clause{Scorer: s, role: r, costly: isCostly(s), cost: s.Cost()}
}

// clauses is the [Matcher] of several clauses. If any of them is needed, the optional ones have no say.
type clauses struct {
	needed, optional, excluded []clause // the needed ones by ascending cost
	atLeast                    int      // of the optional ones
	seg                        *Segment
	mem                        *window.Scratch

	// Next was last asked about the window from, and answered next, which holds for those between too.
	from, next int
}

func (c *clauses) init(seg *Segment, all []clause, atLeast int) {
	slices.SortStableFunc(all, func(a, b clause) int {
		return cmp.Or(cmp.Compare(max(a.role, filtering), max(b.role, filtering)), cmp.Compare(a.cost, b.cost))
	})
	var ends [excluding + 1]int
	for i := range all {
		for r := all[i].role; r <= excluding; r++ {
			ends[r]++
		}
	}
	*c = clauses{all[:ends[filtering]], all[ends[filtering]:ends[optional]], all[ends[optional]:], atLeast, seg, seg.Scratch(), 0, -1}
}

// wrap returns a scorer of the clauses, which is [Costly] if any of those that decide a match is.
func (c *clauses) wrap(s Scorer) Scorer {
	costly := func(c clause) bool { return c.costly }
	if slices.ContainsFunc(c.needed, costly) || slices.ContainsFunc(c.excluded, costly) ||
		len(c.needed) == 0 && slices.ContainsFunc(c.optional, costly) {
		return &costlyScorer{s, c.narrow}
	}
	return s
}

func (c *clauses) Cost() (cost int) {
	if len(c.needed) > 0 {
		return c.needed[0].cost
	}
	for _, o := range c.optional[:len(c.optional)+1-max(c.atLeast, 1)] {
		cost += o.cost
	}
	return min(cost, c.seg.Docs())
}

func (c *clauses) Next(w int) int {
	if w < c.from || w > c.next {
		c.from, c.next = w, c.findNext(w)
	}
	return c.next
}

func (c *clauses) findNext(w int) int {
	if len(c.needed) == 0 {
		next := window.None
		for i := 0; i < len(c.optional) && next > w; i++ {
			next = min(next, c.optional[i].Next(w))
		}
		return next
	}
	for i, agreed := 0, 0; agreed < len(c.needed) && w*window.Size < c.seg.Docs(); agreed++ {
		if next := c.needed[i].Next(w); next > w {
			w, agreed = min(next, window.None), 0
		}
		if i++; i == len(c.needed) {
			i = 0
		}
	}
	return w
}

func (c *clauses) Match(in window.Set) window.Set {
	if len(c.needed) == 0 {
		return c.exclude(c.any(in, true))
	}
	in = c.narrow(in)
	for i := range c.needed {
		if c.needed[i].costly {
			in = match(c.needed[i].Scorer, in)
		}
	}
	return c.exclude(in)
}

func (c *clauses) narrow(in window.Set) window.Set {
	if len(c.needed) == 0 {
		return c.any(in, false)
	}
	set := widen(in)
	for i := range c.needed {
		set = narrow(c.needed[i].Scorer, set)
	}
	return restore(set, in, c.mem)
}

// widen returns all of a span in place of most of it, such as its live documents. It is cheaper to take
// the rest out of the result, with restore, than out of every clause.
func widen(in window.Set) window.Set {
	if in.Bits() != nil && in.N > in.Len()/2 {
		return in.All()
	}
	return in
}

func restore(set, in window.Set, mem *window.Scratch) window.Set {
	if widen(in).N == in.N {
		return set
	}
	return mem.And(set, in)
}

func (c *clauses) exclude(in window.Set) window.Set {
	for i := range c.excluded {
		if term, ok := c.excluded[i].Scorer.(*termScorer); ok && in.N > 0 { // whose matches cost nothing
			in = c.mem.AndNot(in, term.Match(in.All()))
		} else {
			in = c.mem.AndNot(in, match(c.excluded[i].Scorer, in))
		}
	}
	return in
}

// any returns the candidates that match enough of the optional clauses or, unless exact, that may.
func (c *clauses) any(in window.Set, exact bool) window.Set {
	c.seg.Shard.CheckContext()
	ask := func(i int, wide window.Set) window.Set {
		if o := &c.optional[i]; exact && o.costly {
			return match(o.Scorer, restore(wide, in, c.mem))
		}
		return narrow(c.optional[i].Scorer, wide)
	}
	if c.atLeast <= 1 {
		return restore(c.mem.Union(in.Span, len(c.optional), func(i int) window.Set { return ask(i, widen(in)) }), in, c.mem)
	}
	// A match has one of the clauses that are left when all but one of its quota are set aside.
	rarest := make([]window.Set, len(c.optional)+1-c.atLeast)
	for i := range rarest {
		rarest[i] = ask(i, widen(in))
	}
	set := restore(c.mem.Union(in.Span, len(rarest), func(i int) window.Set { return rarest[i] }), in, c.mem)
	if set.N == 0 {
		return set
	}
	matches := func(i int, among window.Set) window.Set {
		if i < len(rarest) {
			return c.mem.And(rarest[i], among)
		}
		return ask(i, among)
	}
	if set.N > set.Len()/64 {
		return c.countInBitmaps(set, matches)
	}
	docs := c.mem.List(set)
	counts, mark := window.Zeroes[int32](c.mem, len(docs)), c.mem.Mark()
	for i := range c.optional {
		for _, index := range (Hits{Docs: c.mem.List(matches(i, set.OfList(docs)))}).indexesIn(docs, c.mem) {
			counts[index]++
		}
		c.mem.Release(mark)
	}
	kept, n := window.Make[uint16](c.mem, len(docs)), 0
	for i, doc := range docs {
		if kept[n] = doc; int(counts[i]) >= c.atLeast {
			n++
		}
	}
	return set.OfList(kept[:n])
}

// countInBitmaps returns the candidates that match enough of the optional clauses.
// It has a bitmap for each number of matches.
func (c *clauses) countInBitmaps(in window.Set, matches func(int, window.Set) window.Set) window.Set {
	reached := make([]*window.Bits, c.atLeast) // reached[n] has those with more than n
	for n := range reached {
		reached[n] = c.mem.NewBits(in.Span)
	}
	in = in.OfCounted(c.mem.Bits(in), in.N)
	for i, mark := 0, c.mem.Mark(); i < len(c.optional); i++ {
		set := matches(i, in)
		words := in.Words(c.mem.Bits(set))
		for n := min(i, c.atLeast-1); n > 0 && n+len(c.optional)-i >= c.atLeast; n-- {
			above, below := in.Words(reached[n])[:len(words)], in.Words(reached[n-1])[:len(words)]
			for j, word := range words {
				above[j] |= below[j] & word
			}
		}
		reached[0].AddAll(set)
		c.mem.Release(mark)
	}
	return in.OfBits(reached[c.atLeast-1])
}
