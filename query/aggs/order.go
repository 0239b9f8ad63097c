package aggs

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// metric is an aggregation that buckets can be ordered by.
type metric interface {
	// metric prepares to find one of the result's numbers, or the only one if name is empty.
	// It returns nil if there is no such number.
	metric(parts []*Part, name string) func(owners []ref) float64
}

// criterion is an [Order] that has been checked.
type criterion struct {
	Order
	path   []string // of names, unless the order is by count or key
	last   metric
	number string
}

// ordering is criteria, of which the last is by key.
type ordering []criterion

// The default orderings.
var (
	byKey   = ordering{{Order: Order{By: ByKey}}}
	byCount = ordering{{Order: Order{ByCount, true}}, byKey[0]}
)

func newOrdering(orders []Order, fallback ordering, children Set) (o ordering) {
	if len(orders) == 0 {
		return fallback
	}
	for _, order := range orders {
		c := criterion{Order: order}
		if order.By != ByCount && order.By != ByKey {
			c.follow(children)
		}
		if o = append(o, c); order.By == ByKey {
			return o
		}
	}
	return append(o, criterion{Order: Order{By: ByKey}})
}

func (o ordering) hasPaths() bool {
	return slices.ContainsFunc(o, func(c criterion) bool { return c.path != nil })
}

// follow finds what a path leads to.
func (c *criterion) follow(children Set) {
	fail := func(problem string) {
		fault.Refuse(fault.IllegalArgument, "buckets cannot be ordered by [%s]: %s", c.By, problem)
	}
	c.path = strings.Split(c.By, ">")
	for i, name := range c.path {
		name = strings.TrimSpace(name)
		if open := strings.LastIndexByte(name, '['); open >= 0 && strings.HasSuffix(name, "]") {
			name, c.number = name[:open], name[open+1:len(name)-1]
		} else if dot := strings.LastIndexByte(name, '.'); dot >= 0 && i == len(c.path)-1 {
			name, c.number = name[:dot], name[dot+1:]
		}
		agg := unwrap(children[name])
		if agg == nil {
			fail("there is no aggregation [" + name + "]")
		}
		if c.last, _ = agg.(metric); c.last == nil {
			fail("[" + name + "] is neither a metric nor a single bucket")
		}
		c.path[i], children = name, agg.children()
	}
	if c.last.metric(nil, c.number) == nil {
		fail("the path must end with the name of one of its aggregation's numbers")
	}
}

// numbers prepares to find the criterion's number for a bucket of parents.
func (c *criterion) numbers(parents []*Part) func([]ref) float64 {
	// A single bucket has its owner's index, so refs stay the same all along the path.
	for _, name := range c.path {
		parents = childParts(parents, name)
	}
	return c.last.metric(parents, c.number)
}

// needed returns the tree of just the nodes on a path.
func needed(nodes []*node, path []string) []*node {
	if len(path) == 0 {
		return nil
	}
	n := *nodes[slices.IndexFunc(nodes, func(n *node) bool { return n.name == path[0] })]
	n.children = needed(n.children, path[1:])
	return []*node{&n}
}

// compare orders two buckets. numbers has, for each criterion with a path, the numbers by bucket.
func (o ordering) compare(numbers [][]float64, a, b int, countA, countB int64, compareKeys func() int) (order int) {
	for i := range o {
		switch c := &o[i]; {
		case i == len(o)-1:
			order = compareKeys()
		case c.path == nil:
			order = cmp.Compare(countA, countB)
		case math.IsNaN(numbers[i][a]) != math.IsNaN(numbers[i][b]): // last, whatever the direction
			return cmp.Compare(numbers[i][b], numbers[i][a])
		default:
			order = cmp.Compare(numbers[i][a], numbers[i][b])
		}
		if order != 0 {
			return directed(order, o[i].Descending)
		}
	}
	return 0
}

func directed(order int, descending bool) int {
	if descending {
		return -order
	}
	return order
}

// cells returns the order of a shard's cells, for which it may have to run some of the children.
func (o ordering) cells(g *grouping, cells [][]cell, children []*node) func(a, b cell) int {
	if len(o) == 2 && o[0].Order == (Order{ByCount, true}) && !o[1].Descending {
		return func(a, b cell) int {
			if a.count != b.count {
				return cmp.Compare(b.count, a.count)
			}
			return g.reader.compare(a.code, b.code)
		}
	}
	numbers := make([][]float64, len(o))
	var candidates *rows
	for i, c := range o {
		if c.path == nil {
			continue
		}
		if candidates == nil {
			candidates = g.rows(cells)
		}
		buckets := g.c.buckets
		g.c.buckets = -candidates.owners * len(c.path) // none of them will be offered
		number := c.numbers([]*Part{{Children: g.c.evaluate(needed(children, c.path), candidates)}})
		g.c.buckets = buckets
		numbers[i] = make([]float64, candidates.owners)
		owner := []ref{{}}
		for _, owned := range cells {
			for j := range owned {
				owned[j].at, numbers[i][owner[0].bucket] = owner[0].bucket, number(owner)
				owner[0].bucket++
			}
		}
	}
	return func(a, b cell) int {
		return o.compare(numbers, int(a.at), int(b.at), int64(a.count), int64(b.count), func() int { return g.reader.compare(a.code, b.code) })
	}
}

// sorter returns a function that sorts the joined buckets of parts.
func (o ordering) sorter(parts []*Part) func([]joined) {
	if !o.hasPaths() {
		return func(buckets []joined) { o.sort(buckets, nil) }
	}
	finders := make([]func([]ref) float64, len(o))
	for i, c := range o {
		if c.path != nil {
			finders[i] = c.numbers(parts)
		}
	}
	numbers := make([][]float64, len(o))
	return func(buckets []joined) {
		for at := range buckets {
			buckets[at].at = at
		}
		for i, find := range finders {
			numbers[i] = numbers[i][:0]
			for at := 0; find != nil && at < len(buckets); at++ {
				numbers[i] = append(numbers[i], find(buckets[at].refs))
			}
		}
		o.sort(buckets, numbers)
	}
}

func (o ordering) sort(buckets []joined, numbers [][]float64) {
	slices.SortFunc(buckets, func(a, b joined) int {
		return o.compare(numbers, a.at, b.at, a.count, b.count, func() int { return a.keys[0].compare(b.keys[0]) })
	})
}
