package hits

import "math"

// current returns a bucket whose rows belong to the present epoch.
func (c *Collector) current(number int32) *bucket {
	b := &c.buckets[number]
	if b.epoch != c.epoch {
		c.renew(b)
	}
	return b
}

func (c *Collector) renew(b *bucket) {
	c.settle(b, 0)
	b.epoch, b.bar = c.epoch, math.MaxInt64
	if len(b.settled) == c.size {
		last := &b.settled[c.size-1]
		b.limit = c.translate(b.limit[:0], last.Sort, int64(last.Doc)<<32)
		b.bar = b.limit[0]
	}
}

// settle turns a bucket's rows into hits. The first skip of those may be in any order, and lack content.
func (c *Collector) settle(b *bucket, skip int) {
	order, width := c.plan.order, len(c.row)
	n := len(b.rows) / width
	if n == 0 {
		return
	}
	if skip = min(skip, n); len(b.settled) > 0 {
		skip = 0
	}
	b.rows.sort(width, c.size, skip)
	fresh := make([]Hit, n)
	for i := range fresh {
		tail := b.rows[(i+1)*width-1]
		fresh[i] = Hit{Origin: c.origin, Doc: int32(tail >> 32), Score: math.Float32frombits(uint32(tail))}
	}
	if !c.plan.byScore {
		contents, values := make([]Content, n-skip), make([]Value, (n-skip)*len(order))
		for i := range contents {
			fresh[skip+i].Content = &contents[i]
			contents[i].Sort = values[i*len(order):][:len(order):len(order)]
			for k := range order {
				contents[i].Sort[k] = order[k].value(b.rows[(skip+i)*width+k], b.epoch.dictionaries[k])
			}
		}
	}
	b.rows = b.rows[:0]
	b.settled = c.plan.options.mergeHits(c.size, b.settled, fresh)
}
