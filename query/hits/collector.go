package hits

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Collector keeps the best hits of each of any number of buckets, in one shard.
//
// It compares only integers. A hit is a row: a key for each criterion, of which the least comes first,
// and then the document's number above the bits of its score. The key of a term is made of its ordinal,
// so it holds only while the dictionaries stay the same, which is an epoch. When that has ended, a
// bucket settles its rows as hits with real values, and only the worst of them is translated back.
type Collector struct {
	plan     *Plan
	shard    *plan.Shard
	origin   Origin
	size     int
	rescorer *rescorer

	seg     *plan.Segment
	readers []reader
	guide   guide // of the first criterion in seg, or nil until it is needed
	epoch   *epoch
	after   []int64 // the row of search_after, if any
	buckets []bucket
	row     []int64
	keys    [][]int64
}

// epoch has a dictionary for each criterion, which is nil unless that has terms.
type epoch struct{ dictionaries []*dictionary }

type bucket struct {
	bar      int64 // the greatest first key that may still get in
	total    int
	maxScore float32
	epoch    *epoch
	rows     rowHeap
	settled  []Hit
	limit    []int64 // the row of the last of settled, if those are enough
}

// interval is the keys from least to most, both included.
type interval struct{ least, most int64 }

var allKeys = interval{math.MinInt64, math.MaxInt64}

func (i interval) has(key int64) bool { return i.least <= key && key <= i.most }
func (i interval) isEmpty() bool      { return i.least > i.most }
func (i interval) and(j interval) interval {
	return interval{max(i.least, j.least), min(i.most, j.most)}
}

// Collector returns a collector of From+Size hits for each bucket. number is the shard's [Origin.Number].
func (p *Plan) Collector(shard *plan.Shard, number int) *Collector {
	c := p.collector(shard, number, p.depth())
	c.rescorer = p.rescorer(shard)
	return c
}

func (p *Plan) collector(shard *plan.Shard, number, size int) *Collector {
	n := len(p.order)
	c := &Collector{
		plan: p, shard: shard, origin: originOf(number), size: size,
		readers: make([]reader, n), row: make([]int64, n+1), keys: make([][]int64, n),
	}
	for i := range c.readers {
		if c.readers[i].start(&p.order[i], shard); p.order[i].basis == byDoc && !p.order[i].narrow {
			c.readers[i].firstDoc = int64(shard.Place) << 32
		}
	}
	c.beginEpoch()
	return c
}

// Collect offers each of docs, which lie in span and ascend, to the bucket at its index in buckets, or to
// bucket 0 if that is nil. Buckets are small numbers, and with them docs may repeat. scores is nil, or has
// one for each of docs. It runs under the segment's guard.
func (c *Collector) Collect(seg *plan.Segment, span window.Span, docs []uint16, scores []float32, buckets []int32) {
	if buckets == nil {
		c.CollectInto(0, seg, span.OfList(docs), scores)
		return
	}
	c.open(seg)
	for i, number := range buckets[:len(docs)] {
		b := c.bucket(int(number))
		b.total++
		if scores != nil && scores[i] > b.maxScore {
			b.maxScore = scores[i]
		}
	}
	if c.size > 0 {
		c.consider(batch{span: span, docs: docs, scores: scores, buckets: buckets}, allKeys)
	}
}

// CollectInto is [Collector.Collect] for documents of one bucket. It need not read the keys of most.
func (c *Collector) CollectInto(bucket int, seg *plan.Segment, docs window.Set, scores []float32) {
	c.open(seg)
	b := c.bucket(bucket)
	b.total += docs.N
	for _, score := range scores {
		if score > b.maxScore {
			b.maxScore = score
		}
	}
	if c.size == 0 {
		return
	}
	mem := &c.shard.Scratch
	defer mem.Release(mem.Mark())
	if bar := c.current(int32(bucket)).bar; scores == nil && bar < math.MaxInt64 && docs.N > worthNarrowing {
		docs = c.firstGuide().narrow(docs, interval{math.MinInt64, bar})
	}
	c.consider(batch{span: docs.Span, docs: mem.List(docs), scores: scores, only: int32(bucket)}, allKeys)
}

// worthNarrowing is the number of documents whose keys take as long to read as a guide takes to start.
const worthNarrowing = 128

func (c *Collector) firstGuide() guide {
	if c.guide == nil {
		c.guide = c.readers[0].guide()
	}
	return c.guide
}

// Page returns a bucket's best hits, with only their sort values, and the number that it was offered.
func (c *Collector) Page(bucket int) Page {
	b := c.bucket(bucket)
	c.settle(b, 0)
	page := Page{Total{b.total, Exact}, NoScore, b.settled}
	switch {
	case len(page.Hits) == 0:
	case c.rescorer != nil:
		page.Hits = c.rescorer.apply(slices.Clone(page.Hits))
		page.MaxScore = page.Hits[0].Score
	case c.plan.byScore || c.plan.options.TrackScores:
		page.MaxScore = b.maxScore
	default:
		page.hideScores()
	}
	return page
}

func (c *Collector) bucket(number int) *bucket {
	for len(c.buckets) <= number {
		c.buckets = append(c.buckets, bucket{bar: math.MaxInt64, maxScore: NoScore})
	}
	return &c.buckets[number]
}

func (c *Collector) open(seg *plan.Segment) {
	if seg != c.seg {
		c.seg, c.guide = seg, nil
		for i := range c.readers {
			c.readers[i].open(seg)
		}
		c.followDictionaries()
	}
}

// followDictionaries begins an epoch if a reader's dictionary has changed.
func (c *Collector) followDictionaries() {
	for i := range c.readers {
		if c.readers[i].terms != c.epoch.dictionaries[i] {
			c.beginEpoch()
			return
		}
	}
}

func (c *Collector) beginEpoch() {
	c.epoch = &epoch{make([]*dictionary, len(c.readers))}
	for i := range c.readers {
		c.epoch.dictionaries[i] = c.readers[i].terms
	}
	if c.plan.after != nil {
		c.after = c.translate(c.after[:0], c.plan.after, math.MaxInt64)
	}
}

// translate appends the row of some sort values.
func (c *Collector) translate(row []int64, values []Value, tail int64) []int64 {
	for i, v := range values {
		row = append(row, c.plan.order[i].key(v, c.epoch.dictionaries[i]))
	}
	return append(row, tail)
}

// consider offers those of a batch whose first keys lie in within.
func (c *Collector) consider(all batch, within interval) {
	if len(all.docs) == 0 {
		return
	}
	mem := &c.shard.Scratch
	defer mem.Release(mem.Mark())
	first := c.read(0, all)
	if c.after != nil {
		within.least = max(within.least, c.after[0])
	}
	hopeful := c.sift(all, first, within)
	if len(hopeful) == 0 {
		return
	}
	some := all.pick(mem, hopeful)
	c.keys[0] = gather(mem, first, hopeful)
	for i := 1; i < len(c.keys); i++ {
		c.keys[i] = c.read(i, some)
	}
	// Where the keys improve with the documents, starting at the end keeps most of them out of the heap.
	i, end, step := 0, len(hopeful), 1
	if c.keys[0][end-1] < c.keys[0][0] {
		i, end, step = end-1, -1, -1
	}
	for ; i != end; i += step {
		if b := c.current(some.bucket(i)); c.keys[0][i] <= b.bar {
			c.offer(b, &some, i)
		}
	}
}

func (c *Collector) read(criterion int, b batch) []int64 {
	keys := c.readers[criterion].keys(b)
	c.followDictionaries()
	return keys
}

// sift returns the indexes of the documents whose first keys may get them in.
func (c *Collector) sift(all batch, first []int64, within interval) []int32 {
	hopeful, n := window.Make[int32](&c.shard.Scratch, len(first)), 0
	if all.buckets != nil {
		for i, key := range first {
			if b := &c.buckets[all.buckets[i]]; (key <= b.bar || b.epoch != c.epoch) && within.has(key) {
				hopeful[n] = int32(i)
				n++
			}
		}
		return hopeful[:n]
	}
	within.most = min(within.most, c.current(all.only).bar)
	hopeful = within.indexesOf(first, hopeful)
	if len(hopeful) > worthShortlisting*c.size {
		return c.tighten(within, first).indexesOf(first, hopeful[:len(first)])
	}
	return hopeful
}

func (c *Collector) offer(b *bucket, from *batch, i int) {
	row, score := c.row, NoScore
	for k, keys := range c.keys {
		row[k] = keys[i]
	}
	if from.scores != nil {
		score = from.scores[i]
	}
	row[len(c.keys)] = int64(c.seg.Base+from.span.Base()+int(from.docs[i]))<<32 | int64(math.Float32bits(score))
	if c.after != nil && !precedes(c.after, row) {
		return
	}
	if worst := c.worst(b); worst == nil || precedes(row, worst) {
		b.rows.add(row, c.size)
		if worst = c.worst(b); worst != nil {
			b.bar = worst[0]
		}
	}
}

// worst returns the row that another must precede to get in, or nil if there is room for any.
func (c *Collector) worst(b *bucket) []int64 {
	if width := len(c.row); len(b.rows) == c.size*width {
		return b.rows[:width]
	}
	return b.limit
}
