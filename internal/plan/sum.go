package plan

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/window"
)

// sum adds up the scores of its clauses, a clause at a time, from the greatest bound down. Documents
// drop out as soon as the remaining clauses cannot lift them to the floor, so the clauses with low
// bounds, which have the longest lists, are only asked about a few.
type sum struct {
	clauses
	scoring []clause // by descending bound
	bounded int      // the window of those bounds
	total   float64  // their sum
}

func newSum(seg *Segment, all []clause, atLeast int) Scorer {
	if len(all) == 1 && all[0].role != filtering {
		return all[0].Scorer
	}
	if atLeast == len(all) {
		for i := range all {
			all[i].role = required
		}
		atLeast = 0
	}
	s := seg.Shard.sums.one()
	s.init(seg, all, atLeast)
	s.bounded = -1
	return s.wrap(s)
}

func (s *sum) Bound(w int) float32 {
	if w == s.bounded {
		return float32(s.total)
	}
	if s.bounded < 0 {
		s.scoring = s.seg.Shard.clauses.take(len(s.needed) + len(s.optional))[:0]
		for _, c := range s.needed {
			if c.role == required {
				s.scoring = append(s.scoring, c)
			}
		}
		s.scoring = append(s.scoring, s.optional...)
	}
	s.bounded, s.total = w, 0
	for i := range s.scoring { // an insertion sort, as the order seldom changes
		bound := float64(min(s.scoring[i].Bound(w), math.MaxFloat32))
		s.scoring[i].bound = bound
		s.total += bound
		for j := i; j > 0 && s.scoring[j-1].bound < bound; j-- {
			s.scoring[j-1], s.scoring[j] = s.scoring[j], s.scoring[j-1]
		}
	}
	if s.total > hugeScore { // differences of bounds would be inexact
		s.total = math.Inf(1)
	}
	return float32(s.total)
}

const hugeScore = 1e30

func (s *sum) Score(in window.Set, floor float32) Hits {
	if s.Bound(int(in.Window)) < floor {
		return Hits{}
	}
	// The slack covers the rounding in differences of bounds.
	need := max(needed(floor)-s.total/(1<<40), 0)
	in, lead := s.candidates(in, need)
	if in.N == 0 {
		return Hits{}
	}
	t, rest := tally{mem: s.mem}, s.total
	if lead >= 0 {
		rest -= s.scoring[lead].bound
		t.start(s.scoring[lead].Score(in, floorOf(need-rest)))
	} else {
		t.startWith(in, len(s.needed) > 0)
	}
	for i := range s.scoring {
		c := &s.scoring[i]
		if i == lead {
			continue
		}
		if need > rest {
			t.keep(need - rest)
		}
		if len(t.docs) == 0 {
			return Hits{}
		}
		t.add(c, in.Span, floorOf(need-(s.total-c.bound)))
		rest -= c.bound
	}
	t.keep(need)
	hits := t.hits()
	set := in.OfList(hits.Docs)
	for i := range s.needed {
		if c := &s.needed[i]; c.role == filtering && (c.costly || s.defers(c)) {
			set = match(c.Scorer, set)
		}
	}
	return hits.Within(s.exclude(set), s.mem)
}

// candidates returns documents among which are all whose sum reaches need, and a scoring clause that
// they all must match, or -1. Unless they are costly, filters and quotas have been applied.
func (s *sum) candidates(in window.Set, need float64) (set window.Set, lead int) {
	if s.atLeast > 1 {
		in = s.any(in, true)
	}
	isVital := func(c *clause) bool { return c.role == required || s.total-c.bound < need }
	lead, vital := -1, 0
	for i := len(s.scoring) - 1; i >= 0; i-- {
		if isVital(&s.scoring[i]) {
			lead, vital = i, vital+1
		}
	}
	// A lone vital clause finds its own matches, and skips those that score too little.
	set = widen(in)
	for i := range s.needed {
		if c := &s.needed[i]; c.role == required && vital > 1 || c.role == filtering && !s.defers(c) {
			set = narrow(c.Scorer, set)
		}
	}
	for i := range s.scoring {
		if c := &s.scoring[i]; vital > 1 && c.role == optional && isVital(c) {
			set = narrow(c.Scorer, set)
		}
	}
	if set = restore(set, in, s.mem); lead >= 0 || set.N == 0 || len(s.needed) > 0 && need == 0 {
		return set, lead
	}
	// Any document that matches none of the first clauses gets too little from the others.
	first, rest := 0, s.total
	for ; first < len(s.scoring) && rest >= need; first++ {
		rest -= s.scoring[first].bound
	}
	return s.mem.Union(in.Span, first, func(i int) window.Set {
		if c := &s.scoring[i]; i == first-1 && need > rest {
			return in.OfList(c.Score(set, floorOf(need-rest)).Docs)
		}
		return narrow(s.scoring[i].Scorer, set)
	}), -1
}

// defers reports whether a filter had better see only the documents that score enough.
func (s *sum) defers(filter *clause) bool {
	cheapest := &s.needed[0]
	return cheapest.role == required && !cheapest.costly && filter.cost > 2*cheapest.cost
}

// tally is documents and their sums so far. The sum of one that has yet to match is -0.
type tally struct {
	docs []uint16
	sums []float64
	mem  *window.Scratch
}

func (t *tally) start(hits Hits) {
	t.docs, t.sums = hits.Docs, window.Make[float64](t.mem, len(hits.Docs))
	startSums(t.sums, hits.Scores)
}

func (t *tally) startWith(set window.Set, matches bool) {
	t.docs, t.sums = t.mem.List(set), window.Zeroes[float64](t.mem, set.N)
	for i := 0; i < len(t.sums) && !matches; i++ {
		t.sums[i] = math.Copysign(0, -1)
	}
}

// keep drops the documents whose sum is below least, and those that have not matched.
func (t *tally) keep(least float64) {
	docs := window.Make[uint16](t.mem, len(t.docs))
	n := keepSums(docs, t.docs, t.sums, least)
	t.docs, t.sums = docs[:n], t.sums[:n]
}

func (t *tally) add(c *clause, span window.Span, floor float32) {
	mark := t.mem.Mark()
	hits := c.Score(span.OfList(t.docs), floor)
	indexes := hits.indexesIn(t.docs, t.mem)
	if c.role == required && len(hits.Docs) < len(t.docs) {
		for i, index := range indexes {
			t.sums[i] = t.sums[index] + float64(hits.Scores[i])
		}
		t.docs, t.sums = hits.Docs, t.sums[:len(hits.Docs)]
		return
	}
	for i, index := range indexes {
		t.sums[index] += float64(hits.Scores[i]) + 0
	}
	t.mem.Release(mark)
}

func (t *tally) hits() Hits {
	scores := window.Make[float32](t.mem, len(t.docs))
	for i, sum := range t.sums {
		scores[i] = float32(sum)
	}
	return Hits{t.docs, scores}
}
