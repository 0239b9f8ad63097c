package aggs

import "github.com/shardsmith/shardsmith/internal/fault"

// The limits.
const (
	// MaxBuckets is the most buckets in the results, unless a host has its own search.max_buckets.
	MaxBuckets = 65535
	// MaxValues is the most results of aggregations in all buckets. Each percentile counts as one.
	MaxValues = 1 << 22
	// MaxDepth is how deeply aggregations may nest.
	MaxDepth = 32
	// MaxPercents is the most percents of one [Percentiles].
	MaxPercents = 1 << 14

	// maxAggregations is the most in one request, at all depths.
	maxAggregations = 1 << 14
	// maxShardBuckets is the most buckets that a shard offers, which includes those that will lose.
	maxShardBuckets = 1 << 20
	// maxMemory is the most bytes that a shard's counters and sketches take at once.
	maxMemory = 1 << 30
)

func checkBuckets(n, limit int) {
	if n > limit {
		fault.Refuse(fault.TooManyBuckets, "Trying to create too many buckets: the aggregations make more than %d buckets", limit)
	}
}

// leastBuckets returns how many buckets nodes put into each owner, whatever its documents.
func leastBuckets(nodes []*node) (n int) {
	for _, node := range nodes {
		n += node.leastBuckets
	}
	return min(n, maxShardBuckets+1)
}

// leastBucketsOf is [leastBuckets] for one aggregation.
func leastBucketsOf(agg Aggregation, children []*node) int {
	if fixed, ok := unwrap(agg).(interface{ width() int }); ok {
		return fixed.width() * (1 + leastBuckets(children))
	}
	if _, single := unwrap(agg).(metric); single {
		return leastBuckets(children)
	}
	return 0
}

func (a Range) width() int     { return len(a.Ranges) }
func (a DateRange) width() int { return len(a.Ranges) }
func (a Filters) width() int   { return len(a.List) + len(a.Named) + bit(a.Other != "") }

// promise notes that the results will have n more buckets with these children, if they have their owners.
// So too many are refused before any work is spent on them.
func (c *Collector) promise(n int, children []*node) {
	if !c.contested {
		c.promised += n * (1 + leastBuckets(children))
		checkBuckets(c.promised, c.plan.maxBuckets)
	}
}

// evaluateBelow evaluates the children of buckets. Unless those are final, the join may leave them out.
func (c *Collector) evaluateBelow(final bool, children []*node, buckets *rows) []Part {
	before := c.contested
	c.contested = before || !final
	parts := c.evaluate(children, buckets)
	c.contested = before
	return parts
}

// addBuckets notes that the shard offers n more buckets.
func (c *Collector) addBuckets(n int) {
	c.expectBuckets(n)
	c.buckets += n
}

// expectBuckets refuses to go on if there is no room for n more buckets.
func (c *Collector) expectBuckets(n int) {
	if c.buckets+n > maxShardBuckets {
		fault.Refuse(fault.TooManyBuckets,
			"the aggregations make more than %d buckets in one shard, and at most %d can be returned", maxShardBuckets, c.plan.maxBuckets)
	}
}

// reserve notes that the present level of the tree takes more memory.
func (c *Collector) reserve(bytes int) {
	if c.memory += bytes; c.memory > maxMemory {
		fault.Refuse("circuit_breaking_exception", "the aggregations need more than %d MiB in one shard", maxMemory>>20)
	}
}

// addBuckets notes that the results have n more buckets.
func (r *reduction) addBuckets(n int) {
	r.buckets += n
	checkBuckets(r.buckets, r.maxBuckets)
}

// addValues notes that the results have n more values.
func (r *reduction) addValues(n int) {
	if r.values += n; r.values > MaxValues {
		fault.Refuse(fault.TooManyBuckets, "the aggregations give more than %d values in all of their buckets", MaxValues)
	}
}
