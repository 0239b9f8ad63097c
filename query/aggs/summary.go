package aggs

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// summary is what the simple metrics know of one owner's values. Each fills in what it needs, and
// Count at least so far as to tell whether there are any.
type summary struct {
	Count                  int64
	Min, Max, Sum, Squares float64
}

// wants is the members of a summary that a metric needs.
type wants uint8

const (
	wantsCount wants = 1 << iota
	wantsMin
	wantsMax
	wantsSum
	wantsSquares
)

// summer makes the summaries of a shard. Its slices are by owner, and nil unless they are wanted.
type summer struct {
	source *source
	reader *reader
	in     *rows
	wants  wants

	counts       []int64
	extremes     []interval // of codes
	excess       []uint64   // the sums of integers, each less reader.least
	sums, powers []total
}

func (v Values) lowerSummary(l *lowering, need need, wants wants) opener {
	source := v.resolve(l, need)
	return func(c *Collector, in *rows, _ []*node) pass {
		s := newSummer(c, source, in, wants)
		return pass{skim: s.skim, collect: s.collect, finish: func() Part {
			return Part{Shapes: []shape{source.shape}, Summaries: s.summaries()}
		}}
	}
}

func newSummer(c *Collector, source *source, in *rows, wants wants) *summer {
	const bytesPerOwner = 96
	c.reserve(bytesPerOwner * in.owners)
	s := &summer{source: source, reader: source.openAlike(c, in), in: in, wants: wants}
	if wants&wantsCount != 0 {
		s.counts = window.Zeroes[int64](c.mem, in.owners)
	}
	if wants&(wantsMin|wantsMax) != 0 {
		s.extremes = slices.Repeat([]interval{{math.MaxInt64, math.MinInt64}}, in.owners)
	}
	switch {
	case wants&wantsSum == 0:
	case sumsFit(c, s.reader):
		s.excess = window.Zeroes[uint64](c.mem, in.owners)
	default:
		s.sums = window.Zeroes[total](c.mem, in.owners)
	}
	if wants&wantsSquares != 0 {
		s.powers = window.Zeroes[total](c.mem, in.owners)
	}
	return s
}

// sumsFit reports whether the values are integers that a float64 holds, and whose sums fit 64 bits.
func sumsFit(c *Collector, r *reader) bool {
	const exact = 1 << 53
	if r.kind != integers || r.column == nil || r.least < -exact || r.most > exact {
		return false
	}
	count := 0
	c.shard.Each(func(seg *plan.Segment) {
		if column := r.column(seg); column != nil {
			count += column.Len()
		}
	})
	return count == 0 || uint64(r.most-r.least) <= math.MaxUint64/uint64(count)
}

// skim finds a segment's extremes or its number of values in the column's index.
func (s *summer) skim(seg *plan.Segment) bool {
	if s.reader.column == nil {
		return false
	}
	switch column := s.reader.column(seg); {
	case column == nil:
		return true
	case s.wants == wantsMin || s.wants == wantsMax:
		extreme, found := s.extremeOf(seg, column)
		if found {
			s.extremes[0] = s.extremes[0].with(extreme)
		}
		return found
	case s.wants == wantsCount && column.Dense():
		s.counts[0] += int64(seg.Docs() - s.in.origin.others(seg))
		return true
	case s.wants == wantsCount && s.in.origin.others(seg) <= seg.Docs()/3:
		count, known := s.source.countIn(seg, column)
		if known {
			s.counts[0] += count
			s.in.origin.eachOther(seg, func(b *batch) { s.counts[0] -= int64(len(s.reader.read(b).codes)) })
		}
		return known
	}
	return false
}

// countIn returns the number of a segment's values, in which a document's texts count once each.
func (s *source) countIn(seg *plan.Segment, column *native.Column) (count int64, known bool) {
	if s.Kind != texts || column.Single() {
		return int64(column.Len()), true
	}
	count = seg.Field(s.field.Path).Stats.Postings
	return count, count > 0
}

// extremeOf looks for a match among the documents with the most extreme values.
func (s *summer) extremeOf(seg *plan.Segment, column *native.Column) (extreme int64, found bool) {
	const tries = 64
	matches, greatest := s.in.origin, s.wants == wantsMax
	if matches.others(seg) == 0 {
		least, most := column.Bounds()
		return [...]int64{least, most}[bit(greatest)], true
	}
	if seg.Docs()-matches.others(seg) < 16*tries || column.Ordered() == nil {
		return 0, false
	}
	n := min(tries, column.Len())
	from := (column.Len() - n) * bit(greatest)
	docs := column.Ordered().AppendDocs(make([]uint32, 0, n), from, from+n)
	for i := range docs {
		if greatest {
			i = n - 1 - i
		}
		if matches.has(seg, int(docs[i])) {
			return column.Ordered().Value(from + i), true
		}
	}
	return 0, false
}

func (i interval) with(code int64) interval { return interval{min(i.least, code), max(i.most, code)} }

// canSkip deals with a batch without reading it, if the column allows.
func (s *summer) canSkip(b *batch) bool {
	if s.reader.column == nil {
		return false
	}
	switch column := s.reader.column(b.seg); {
	case column == nil:
		return true
	case s.wants == wantsCount && column.Dense():
		b.countInto(s.counts)
		return true
	case b.owners == nil && (s.wants == wantsMin || s.wants == wantsMax):
		known := s.extremes[b.owner]
		for doc := b.Base() + int(b.From); doc < b.Base()+int(b.To); doc = doc | (native.ZoneSize - 1) + 1 {
			if least, most := column.Zone(doc / native.ZoneSize); s.wants == wantsMin && least <= known.least || s.wants == wantsMax && most >= known.most {
				return false
			}
		}
		return true
	}
	return false
}

func (s *summer) collect(b *batch) {
	if s.canSkip(b) {
		return
	}
	v := s.reader.read(b)
	if owners := b.ownersOf(v.docs, v.single); owners != nil {
		s.addEach(owners, v.codes)
	} else {
		s.addAll(b.owner, v.codes)
	}
}

func (s *summer) addAll(owner int32, codes []int64) {
	if s.counts != nil {
		s.counts[owner] += int64(len(codes))
	}
	if s.extremes != nil {
		least, most := s.extremes[owner].least, s.extremes[owner].most
		for _, code := range codes {
			least, most = min(least, code), max(most, code)
		}
		s.extremes[owner] = interval{least, most}
	}
	if s.excess != nil {
		s.excess[owner] += uint64(sumOf(codes) - int64(len(codes))*s.reader.least)
	}
	if s.sums == nil && s.powers == nil {
		return
	}
	numbers := s.reader.numbers(codes)
	if s.sums != nil {
		s.sums[owner] = s.sums[owner].plusAll(numbers)
	}
	if s.powers != nil {
		for i, x := range numbers {
			numbers[i] = x * x
		}
		s.powers[owner] = s.powers[owner].plusAll(numbers)
	}
}

func sumOf(codes []int64) (sum int64) {
	for ; len(codes) >= 4; codes = codes[4:] {
		sum += (codes[0] + codes[1]) + (codes[2] + codes[3])
	}
	for _, code := range codes {
		sum += code
	}
	return sum
}

func (s *summer) addEach(owners []int32, codes []int64) {
	owners = owners[:len(codes)]
	if counts := s.counts; counts != nil {
		for _, owner := range owners {
			counts[owner]++
		}
	}
	if extremes := s.extremes; extremes != nil {
		for i, code := range codes {
			if e := &extremes[owners[i]]; code < e.least || code > e.most {
				*e = e.with(code)
			}
		}
	}
	if excess, least := s.excess, s.reader.least; excess != nil {
		for i, code := range codes {
			excess[owners[i]] += uint64(code - least)
		}
	}
	if s.sums == nil && s.powers == nil {
		return
	}
	numbers := s.reader.numbers(codes)
	if sums := s.sums; sums != nil {
		for i, x := range numbers {
			sums[owners[i]] = sums[owners[i]].plus(x)
		}
	}
	if powers := s.powers; powers != nil {
		for i, x := range numbers {
			powers[owners[i]] = powers[owners[i]].plus(float64(x * x))
		}
	}
}

func (s *summer) summaries() []summary {
	summaries, number := make([]summary, s.in.owners), s.reader.number
	for owner := range summaries {
		m := &summaries[owner]
		if s.extremes != nil && s.extremes[owner].least <= s.extremes[owner].most {
			m.Count, m.Min, m.Max = 1, number(s.extremes[owner].least), number(s.extremes[owner].most)
		}
		if s.counts != nil {
			m.Count = s.counts[owner]
		}
		if s.excess != nil {
			const low = 1<<32 - 1
			least, count := float64(s.reader.least), float64(m.Count)
			base := float64(least * count)
			m.Sum = total{base, math.FMA(least, count, -base)}.plus(float64(s.excess[owner] &^ low)).plus(float64(s.excess[owner] & low)).value()
		}
		if s.sums != nil {
			m.Sum = s.sums[owner].value()
		}
		if s.powers != nil {
			m.Squares = s.powers[owner].value()
		}
	}
	return summaries
}
