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
	scoring []clause // by descending bound, unless one has been moved ahead to lead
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
	s.seg.Shard.CheckContext()
	// The slack covers the rounding in differences of bounds.
	need := max(needed(floor)-s.total/(1<<40), 0)
	in, led := s.candidates(in, need)
	if in.N == 0 {
		return Hits{}
	}
	t, rest, others := tally{mem: s.mem}, s.total, s.scoring
	if led {
		rest, others = rest-others[0].bound, others[1:]
		t.start(s.scoring[0].Score(in, floorOf(need-rest)))
	} else {
		t.startWith(in, len(s.needed) > 0)
	}
	for i := range others {
		c := &others[i]
		if need > rest {
			t.keep(need - rest)
		}
		if len(t.docs) == 0 {
			return Hits{}
		}
		t.add(c, in.Span, need-(s.total-c.bound))
		rest -= c.bound
	}
	if t.keep(need); len(t.docs) == 0 {
		return Hits{}
	}
	hits := t.hits()
	set := in.OfList(hits.Docs)
	for i := range s.needed {
		if c := &s.needed[i]; c.role == filtering && (c.costly || s.defers(c)) {
			set = match(c.Scorer, set)
		}
	}
	return hits.Within(s.exclude(set), s.mem)
}

// candidates returns documents among which are all whose sum reaches need, and whether they all must
// match the first scoring clause. Unless they are costly, filters and quotas have been applied.
func (s *sum) candidates(in window.Set, need float64) (set window.Set, led bool) {
	if s.atLeast > 1 {
		in = s.any(in, true)
	}
	isVital := func(c *clause) bool { return c.role == required || s.total-c.bound < need }
	vital := 0
	for i := range s.scoring {
		if !isVital(&s.scoring[i]) {
			continue
		}
		for j := i; j > 0 && vital == 0; j-- {
			s.scoring[j-1], s.scoring[j] = s.scoring[j], s.scoring[j-1]
		}
		vital++
	}
	// A lone vital clause finds its own matches, and skips those that score too little.
	few := in.N <= fewCandidates
	set = widen(in)
	for i := range s.needed {
		if c := &s.needed[i]; c.role == required && vital > 1 && !few || c.role == filtering && !s.defers(c) {
			set = narrow(c.Scorer, set)
		}
	}
	for i := 0; i < len(s.scoring) && vital > 1 && !few; i++ {
		if c := &s.scoring[i]; c.role == optional && isVital(c) {
			set = narrow(c.Scorer, set)
		}
	}
	set = restore(set, in, s.mem)
	switch {
	case set.N == 0 || few || vital > 1 || need == 0 && len(s.needed) > 0:
		return set, vital > 0
	case need == 0:
		return s.any(set, false), false
	case vital == 1:
		return s.promising(set, 1, need), true
	}
	essential := 0
	for rest := s.total; essential < len(s.scoring) && rest >= need; essential++ {
		rest -= s.scoring[essential].bound
	}
	return s.promising(set, essential, need), false
}

// promising returns candidates among which are all that reach need, which none does without one of the
// essential clauses that come first. Scoring all matches of those would be slow. Among the clauses that
// are rare and weighty, a document has either two, which an intersection finds, or just one with a
// high score, which that clause finds by its levels.
func (s *sum) promising(in window.Set, essential int, need float64) window.Set {
	weighty, rest, cost := essential, s.total, 0
	for i := range essential {
		rest, cost = rest-s.scoring[i].bound, cost+s.scoring[i].cost
	}
	few := int64(cost)*int64(in.Len()) < 2*fewCandidates*int64(s.seg.Docs())
	if essential == 1 && (few || need-rest > s.scoring[0].bound*selective) {
		return in
	}
	if few {
		return s.mem.Union(in.Span, essential, func(i int) window.Set { return narrow(s.scoring[i].Scorer, in) })
	}
	for ; weighty < len(s.scoring) && rest > need/8 && s.scoring[weighty].cost < s.seg.Docs()/4; weighty++ {
		rest -= s.scoring[weighty].bound
	}
	if weighty == 1 {
		return in
	}
	var seen window.Set
	sets := make([]window.Set, 0, 8)
	for i := range weighty {
		c := &s.scoring[i]
		if i > 0 {
			sets = append(sets, narrow(c.Scorer, seen))
		}
		if i < essential && c.bound+rest >= need {
			sets = append(sets, in.OfList(c.Score(in, floorOf(need-rest)).Docs))
		}
		if i == 0 {
			seen = narrow(c.Scorer, in)
		} else if i < essential && i+1 < weighty {
			seen = s.mem.Or(seen, narrow(c.Scorer, in))
		}
	}
	return s.mem.Union(in.Span, len(sets), func(i int) window.Set { return sets[i] })
}

// selective is the share of its bound that few of a clause's matches reach.
const selective = 0.75

// defers reports whether a filter had better see only the documents that score enough.
func (s *sum) defers(filter *clause) bool {
	cheapest := &s.needed[0]
	return cheapest.role == required && !cheapest.costly && filter.cost > 2*cheapest.cost
}
