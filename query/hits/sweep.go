package hits

import (
	"cmp"
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// sorted returns the first matches of a weight, at most size of them, without visiting those that cannot
// be among them. skip is that of [Collector.settle].
func (p *Plan) sorted(shard *plan.Shard, origin Origin, weight plan.Weight, size, skip int) []Hit {
	c := p.collector(shard, origin.Number(), size)
	b, s := c.bucket(0), new(sweep)
	for _, seg := range p.bestFirst(shard) {
		seg.Guard(func() {
			c.open(seg)
			*s = sweep{Collector: c, second: blind{}}
			if s.wanted(allKeys, 0).and(s.firstGuide().bounds()).isEmpty() {
				return
			}
			if s.scorer = weight.Open(seg); s.scorer != nil {
				s.run()
			}
		})
	}
	c.settle(b, skip)
	return b.settled
}

// bestFirst returns a shard's segments, starting with those whose numbers promise the most.
func (p *Plan) bestFirst(shard *plan.Shard) []*plan.Segment {
	segments := make([]*plan.Segment, len(shard.Segments))
	for i := range segments {
		segments[i] = &shard.Segments[i]
	}
	if first := &p.order[0]; len(segments) > 1 && !first.kind.isTerm() {
		var r reader
		r.start(first, shard)
		least := make([]int64, len(segments))
		shard.Each(func(seg *plan.Segment) {
			r.open(seg)
			least[seg.Index] = r.guide().bounds().least
		})
		slices.SortStableFunc(segments, func(a, b *plan.Segment) int { return cmp.Compare(least[a.Index], least[b.Index]) })
	}
	return segments
}

// sweep finds the best matches of one segment.
type sweep struct {
	*Collector
	scorer plan.Scorer
	second guide // of the second criterion
	// Estimates: of the matches, and of the documents that it takes to find enough of them.
	matches, needed int
}

var noKeys = interval{math.MaxInt64, math.MinInt64}

// wanted returns those of some first keys with which the segment's documents from one on may still get in.
func (s *sweep) wanted(keys interval, from int) interval {
	if s.readers[0].hasPassingKeys() {
		return keys
	}
	// With only one criterion, a tie goes to the earlier document.
	alone := len(s.keys) == 1
	if s.after != nil {
		if keys.least = max(keys.least, s.after[0]); alone && keys.least == s.after[0] {
			if keys.least == math.MaxInt64 {
				return noKeys
			}
			keys.least++
		}
	}
	if worst := s.worst(s.current(0)); worst != nil {
		if keys.most = min(keys.most, worst[0]); alone && keys.most == worst[0] && int(worst[1]>>32) < s.seg.Base+from {
			if keys.most == math.MinInt64 {
				return noKeys
			}
			keys.most--
		}
	}
	return keys
}

// wantedSecond is like [sweep.wanted] for second keys. It tells something only where the first ones all tie.
func (s *sweep) wantedSecond(first interval) interval {
	second := allKeys
	if first.least != first.most || len(s.keys) == 1 || s.readers[1].hasPassingKeys() {
		return second
	}
	if s.after != nil && s.after[0] == first.least {
		second.least = s.after[1]
	}
	if worst := s.worst(s.current(0)); worst != nil && worst[0] == first.least {
		second.most = worst[1]
	}
	return second
}

func (s *sweep) run() {
	if len(s.readers) > 1 {
		s.second = s.readers[1].guide()
	}
	s.matches = max(1, min(s.scorer.Cost(), s.seg.Docs()))
	s.needed = min(s.size, s.matches) * s.seg.Docs() / s.matches
	rest := allKeys
	if column, ok := s.guide.(*columnGuide); ok {
		rest = s.climb(column)
	}
	s.scan(rest, s.needed)
}

// climb takes the documents in the order of their values for as long as that is cheaper than a scan, which
// is where many of them match. Each round covers the next keys, and four times as many documents.
// It returns the keys that are left.
func (s *sweep) climb(g *columnGuide) (rest interval) {
	docs, mem := s.seg.Docs(), &s.shard.Scratch
	scannedPerStep := 128
	if g.kind == Text { // whose ladder opens the postings of each term
		scannedPerStep = 512
	}
	want, budget := s.needed+s.needed/2+2, min(s.matches/8, max(docs/scannedPerStep, 16*s.size))
	if want > budget {
		return allKeys
	}
	ladder, mostProbes := g.ladder(), min(s.matches, docs/16)
	if s.second != (blind{}) { // which spares a scan most of the ties
		mostProbes = min(s.matches, docs/256)
	}
	defer mem.Release(mem.Mark())
	for rest = g.liveKeys(ladder); ladder != nil && want <= budget; want *= 4 {
		rest = s.wanted(rest, 0)
		values := g.valuesOf(rest)
		if values.isEmpty() {
			break
		}
		end, found := ladder.reach(values, g.flip != 0, want)
		if !found {
			break
		}
		keys := interval{rest.least, g.keysOf(interval{end, end}).most}
		if values = g.valuesOf(keys); values.isEmpty() || g.lacksIn(keys) {
			break
		}
		if n, held := ladder.count(values), g.keysOf(values); n > max(mostProbes, want) {
			s.scan(held, min(s.needed, docs)*docs/n)
		} else if n > 0 {
			ladder.visit(values, want, func(docs []uint32) bool { return s.probe(docs, held) })
		}
		if keys.most == math.MaxInt64 {
			return noKeys
		}
		rest.least = keys.most + 1
	}
	return rest
}

// probe offers those of some ascending documents that match, and reports whether later ones may get in.
func (s *sweep) probe(docs []uint32, keys interval) bool {
	s.shard.CheckContext()
	mem := &s.shard.Scratch
	defer mem.Release(mem.Mark())
	for len(docs) > 0 {
		if s.wanted(keys, int(docs[0])).isEmpty() {
			return false
		}
		w := int(docs[0] / window.Size)
		n, _ := slices.BinarySearch(docs, uint32(w+1)*window.Size)
		if s.scorer.Next(w) == w {
			list := window.Make[uint16](mem, n)
			for i := range list {
				list[i] = uint16(docs[i])
			}
			s.match(s.seg.Span(w).OfList(list), keys)
		}
		docs = docs[n:]
	}
	return true
}

// scan offers the matches whose first keys are among keys. It starts at the end of the segment that
// promises more, with about first documents, so that the bar is set before there are many to compare.
func (s *sweep) scan(keys interval, first int) {
	const windowZones = window.Size / native.ZoneSize
	docs := s.seg.Docs()
	zones := (docs + native.ZoneSize - 1) / native.ZoneSize
	leader := s.guide
	if keys = keys.and(s.guide.bounds()); keys.least == keys.most {
		leader = s.second
	} else if s.wanted(keys, 0).isEmpty() {
		return
	}
	start, middle, end := leader.zone(0).least, leader.zone(zones/2).least, leader.zone(zones-1).least
	backward := end < start && end <= middle && middle <= start
	step := min(first/native.ZoneSize+1, windowZones)
	if leader == (blind{}) && !s.plan.sortsByScores { // so an early bar would spare no reading
		step = windowZones
	}
	for from, to := 0, zones; from < to; {
		wanted := s.wanted(keys, from*native.ZoneSize)
		if g, byDoc := s.guide.(*docGuide); byDoc {
			wanted = wanted.and(g.zones(from, to))
		}
		if wanted.isEmpty() {
			return
		}
		a, b := from, min(from+step, from/windowZones*windowZones+windowZones, to)
		if backward {
			a, b = max(to-step, (to-1)/windowZones*windowZones), to
			to = a
		} else {
			from = b
		}
		w := a / windowZones
		switch {
		case s.scorer.Next(w) != w || step < windowZones && s.seg.Alive(s.seg.Span(w)).N == 0:
			if backward {
				to = max(from, w*windowZones)
			} else {
				from = min(to, (w+1)*windowZones)
			}
		case s.seg.Alive(s.span(a, b)).N > 0:
			s.scanZones(a, b, keys)
			step = min(4*step, windowZones)
		}
	}
}

// span returns the zones [from, to) of one window.
func (s *sweep) span(from, to int) window.Span {
	span := s.seg.Span(from * native.ZoneSize / window.Size)
	span.From, span.To = int32(from*native.ZoneSize-span.Base()), min(span.To, int32(to*native.ZoneSize-span.Base()))
	return span
}

// scanZones scans the zones [from, to) of one window. If matches are dense, the guide goes before the scorer.
func (s *sweep) scanZones(from, to int, keys interval) {
	s.shard.CheckContext()
	wanted := s.wanted(keys, from*native.ZoneSize)
	second := s.wantedSecond(wanted)
	hopeless := func(zone int) bool {
		return second != allKeys && s.second.zone(zone).and(second).isEmpty() || s.guide.zone(zone).and(wanted).isEmpty()
	}
	for from < to && hopeless(from) {
		from++
	}
	for from < to && hopeless(to-1) {
		to--
	}
	if from == to {
		return
	}
	mem := &s.shard.Scratch
	defer mem.Release(mem.Mark())
	in := s.seg.Alive(s.span(from, to))
	dense := s.matches > s.seg.Docs()/64
	if _, near := s.guide.(*nearGuide); near { // which is slower than most scorers
		dense = s.matches > s.seg.Docs()/4
	}
	if dense && in.N > 0 && second != allKeys {
		in = s.second.narrow(in, second)
	}
	if dense && in.N > 0 && wanted != s.guide.bounds() {
		in = s.guide.narrow(in, wanted)
	}
	if in.N > 0 {
		s.match(in, keys)
	}
}

// match offers the candidates that match.
func (s *sweep) match(in window.Set, keys interval) {
	found := batch{span: in.Span}
	if s.plan.sortsByScores {
		floor := float32(0)
		if first := &s.plan.order[0]; first.basis == byScore && first.flip != 0 {
			if worst := s.worst(s.current(0)); worst != nil {
				floor = float32(sortable.Float(^worst[0]))
			}
			if s.scorer.Bound(int(in.Window)) < floor {
				return
			}
		}
		scored := s.scorer.Score(in, floor)
		found.docs, found.scores = scored.Docs, scored.Scores
	} else {
		if in = s.scorer.Match(in); in.N > worthShortlisting*s.size {
			in = s.shortlist(in, s.wanted(keys, in.Base()+int(in.From)))
		}
		found.docs = s.shard.Scratch.List(in)
	}
	s.consider(found, keys)
}
