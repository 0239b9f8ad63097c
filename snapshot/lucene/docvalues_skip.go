package lucene

// A skip index bounds the numbers in stretches of documents, on four levels: an interval of a higher level
// joins eight of the level below. For each interval of the lowest level, .dvd has a byte that counts the
// whole intervals that start with it, and then those, widest first:
//
//	last and first document int32, highest and lowest number int64, documents int32
//
// Its metadata comes before that of the values:
//
//	offset and length int64, highest and lowest number int64, documents int32, last document int32
const (
	skipIntervalDocs = 4096
	skipLevels       = 4
	skipLevelShift   = 3
)

type skipInterval struct {
	span
	first, last, docs int
}

func (p *packer) writeSkipIndex(c column) {
	intervals, start := c.skipIntervals(), p.data.offset()
	for i := range intervals {
		levels := 1
		for n := 1 << skipLevelShift; levels < skipLevels && i%n == 0 && i+n <= len(intervals); n <<= skipLevelShift {
			levels++
		}
		p.data.putByte(byte(levels))
		for level := levels - 1; level >= 0; level-- {
			s := joinIntervals(intervals[i:][:1<<(level*skipLevelShift)])
			p.data.putInt32(s.last)
			p.data.putInt32(s.first)
			p.data.putInt64(s.high)
			p.data.putInt64(s.low)
			p.data.putInt32(s.docs)
		}
		p.data.drain()
	}
	all := joinIntervals(intervals)
	p.meta.putExtent(p.data, start)
	p.meta.putInt64(all.high)
	p.meta.putInt64(all.low)
	p.meta.putInt32(all.docs)
	p.meta.putInt32(all.last)
}

// skipIntervals returns the lowest level. An interval whose documents are consecutive and all have
// the same one number goes on for as long as that holds.
func (c column) skipIntervals() (intervals []skipInterval) {
	for from := 0; from < len(c.Values); {
		to, docs := c.afterDocs(from, skipIntervalDocs)
		s := skipInterval{spanOf(c.Values[from:to]), int(c.Doc(from)), int(c.Doc(to - 1)), docs}
		for s.low == s.high && to < len(c.Values) && c.Values[to] == s.low && int(c.Doc(to)) == s.first+s.docs {
			if next, _ := c.afterDocs(to, 1); next > to+1 {
				break
			}
			to, s.last, s.docs = to+1, s.last+1, s.docs+1
		}
		intervals, from = append(intervals, s), to
	}
	return intervals
}

// afterDocs passes the values of at most n documents, and returns where it stops and how many they were.
func (c column) afterDocs(from, n int) (to, docs int) {
	if !c.multiValued() {
		docs = min(n, len(c.Values)-from)
		return from + docs, docs
	}
	for to = from; to < len(c.Docs) && docs < n; docs++ {
		for doc := c.Docs[to]; to < len(c.Docs) && c.Docs[to] == doc; {
			to++
		}
	}
	return to, docs
}

func joinIntervals(intervals []skipInterval) skipInterval {
	all := skipInterval{span: emptySpan, last: -1}
	for i, s := range intervals {
		if i == 0 {
			all.first = s.first
		}
		all.span, all.last, all.docs = span{min(all.low, s.low), max(all.high, s.high)}, s.last, all.docs+s.docs
	}
	return all
}
