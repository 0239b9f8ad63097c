package aggs

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Collector aggregates the matches of one shard.
type Collector struct {
	plan    *Plan
	shard   *plan.Shard
	number  int
	mem     *window.Scratch // the shard's
	matches *matches

	buckets, memory int // in use
	promised        int // the buckets that the results are sure to have
	// contested says that the owners of the present level may be left out of the results.
	contested bool
}

// Collector returns a collector for a shard. number is the shard's place among all that are searched.
func (p *Plan) Collector(shard *plan.Shard, number int) *Collector {
	return &Collector{plan: p, shard: shard, number: number, mem: &shard.Scratch, matches: newRecording(shard)}
}

// Collect takes the matches of a window, or of a part of one. Segments and windows come in order.
// scores has one for each match, or is nil if the plan needs none. Both are copied.
func (c *Collector) Collect(seg *plan.Segment, matches window.Set, scores []float32) {
	if !c.plan.scored {
		scores = nil
	}
	c.matches.record(seg, matches, scores)
}

// Finish does the work, and so the shard must still be open. It guards the segments itself.
// The collector may not be used afterwards.
func (c *Collector) Finish() *Partial {
	defer c.matches.release()
	c.promised = leastBuckets(c.plan.nodes)
	return &Partial{Parts: c.evaluate(c.plan.nodes, c.matches.rows()), Alone: c.plan.alone, MaxBuckets: c.plan.maxBuckets}
}

// opener starts an aggregation's work on some rows.
type opener func(c *Collector, in *rows, children []*node) pass

// pass is an aggregation's share of one pass over rows. Only finish must be set.
type pass struct {
	// skim may deal with all of a segment's matches at once, and reports whether it has.
	// It is called only if the rows are just those.
	skim    func(*plan.Segment) bool
	collect func(*batch)
	finish  func() Part
}

// evaluate returns the part of each node.
func (c *Collector) evaluate(nodes []*node, in *rows) []Part {
	mark, memory := c.mem.Mark(), c.memory
	passes, parts := make([]pass, 0, fewNames), make([]Part, len(nodes))
	for _, n := range nodes {
		c.shard.CheckContext()
		passes = append(passes, n.open(c, in, n.children))
	}
	c.scan(in, passes...)
	for i, n := range nodes {
		c.shard.CheckContext()
		parts[i] = passes[i].finish()
		parts[i].Name = n.name
	}
	c.mem.Release(mark)
	c.memory = memory
	return parts
}

// scan makes one pass over the rows.
func (c *Collector) scan(in *rows, passes ...pass) {
	if in.owners == 0 {
		return
	}
	c.shard.Each(func(seg *plan.Segment) {
		if in.origin.segments[seg.Index].count == 0 {
			return
		}
		var active []func(*batch)
		for _, p := range passes {
			if p.collect != nil && (p.skim == nil || in.derive != nil || !p.skim(seg)) {
				active = append(active, p.collect)
			}
		}
		if len(active) > 0 {
			c.feed(seg, in, active)
		}
	})
}

// feed gives each batch of a segment's rows to all of collectors.
func (c *Collector) feed(seg *plan.Segment, in *rows, collectors []func(*batch)) {
	visit := func(b *batch) {
		for _, collect := range collectors {
			c.shard.CheckContext()
			mark := c.mem.Mark()
			collect(b)
			c.mem.Release(mark)
		}
	}
	in.origin.each(seg, func(b *batch) { in.from(b, visit) })
}

// docs returns the number of the shard's documents, of any kind.
func (c *Collector) docs() (n int) {
	for i := range c.shard.Segments {
		n += c.shard.Segments[i].Docs()
	}
	return n
}

// everything returns the rows of the documents that choose finds in each window, whatever the query.
func (c *Collector) everything(choose func(*plan.Segment, window.Span) window.Set) *rows {
	all := newMatches(c.shard)
	c.shard.Each(func(seg *plan.Segment) {
		for w := range window.Count(seg.Docs()) {
			all.add(seg, choose(seg, seg.Span(w)), nil)
		}
	})
	return all.rows()
}

// perSegment returns a function that remembers what open has returned for the last segment.
func perSegment[T any](open func(*plan.Segment) T) func(*plan.Segment) T {
	var last struct {
		seg    *plan.Segment
		opened T
	}
	return func(seg *plan.Segment) T {
		if seg != last.seg {
			last.opened, last.seg = open(seg), seg
		}
		return last.opened
	}
}
