package hits

import (
	"cmp"
	"math"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
)

// nestedSort is a [NestedSort] resolved against an index.
type nestedSort struct {
	// paths has the scope of the hits, and then each level down. filters has a node or nil for each of those.
	paths       []string
	filters     []plan.Node
	maxChildren int
}

func (c *criterion) lowerNested(env *query.Env, n *NestedSort) {
	switch {
	case c.mode == medianMode:
		fault.Refuse(fault.IllegalArgument, "the sort by [%s] cannot take the median of nested values", c.name)
	case c.script != nil && c.script.UsesScore():
		fault.Refuse(fault.IllegalArgument, "a nested sort whose script reads _score is not supported")
	}
	c.nested = &nestedSort{[]string{env.Scope}, []plan.Node{nil}, n.MaxChildren}
	scope, names, inner := env.Scope, env.Names, env.InnerHits
	for ; n != nil; n = n.Nested {
		if f := env.Config.Mapping.Field(n.Path); f == nil || f.Type != "nested" {
			fault.Refuse(fault.QueryShard, "the [path] of a nested sort, [%s], is not that of a nested object", n.Path)
		}
		if n.Nested != nil && n.Nested.MaxChildren != 0 {
			fault.Refuse(fault.QueryShard, "only the outermost level of a nested sort takes [max_children]")
		}
		var node plan.Node
		if env.Scope = n.Path; n.Filter != nil {
			node = env.Lower(n.Filter)
		}
		c.nested.paths, c.nested.filters = append(c.nested.paths, n.Path), append(c.nested.filters, node)
	}
	env.Scope, env.Names, env.InnerHits = scope, names, inner
}

// childReader finds the nested documents that give a hit its sort values.
type childReader struct {
	*nestedSort
	weights  []plan.Weight
	levels   []*filter.Level
	matchers []plan.Scorer
}

func (n *nestedSort) start(shard *plan.Shard) *childReader {
	depth := len(n.paths)
	c := &childReader{nestedSort: n, weights: make([]plan.Weight, depth), levels: make([]*filter.Level, depth), matchers: make([]plan.Scorer, depth)}
	for i, node := range n.filters {
		if node != nil {
			c.weights[i] = node.Weigh(shard, 1, false)
		}
	}
	return c
}

func (c *childReader) open(seg *plan.Segment) {
	for i, path := range c.paths {
		if c.levels[i] = filter.LevelOf(seg, path); c.weights[i] != nil {
			c.matchers[i] = c.weights[i].Open(seg)
		}
	}
}

// numbers returns what r reads of the documents that hits hold, and the hit of each.
func (c *childReader) numbers(hits window.Set, r *reader) (docs []uint16, numbers []int64) {
	mem := r.seg.Scratch()
	at := childPlace{owners: mem.List(hits), base: hits.Base(), last: -1}
	c.descend(hits, 1, mem, func(leaves window.Set) {
		children, values := r.ownNumbers(leaves, nil)
		owners := window.Make[uint16](mem, len(children))
		n := at.assign(owners, values, children, leaves.Base(), cmp.Or(c.maxChildren, math.MaxInt))
		if len(docs) == 0 {
			docs, numbers = owners[:n:n], values[:n:n]
		} else {
			docs, numbers = append(docs, owners[:n]...), append(numbers, values[:n]...)
		}
	})
	return docs, numbers
}

// childPlace is how far a walk has come through the children of some hits.
type childPlace struct {
	owners      []uint16 // the hits, from the holder of the last child on
	base        int      // of their window
	last, count int      // the last child, and its number in that holder
}

// assign keeps the values of each hit's first most children, notes their hits in owners, and returns their number.
func (p *childPlace) assign(owners []uint16, values []int64, children []uint16, base, most int) (n int) {
	hits, last, count := p.owners, p.last, p.count
	for i, doc := range children {
		child := base + int(doc)
		for child > p.base+int(hits[0]) {
			hits, count = hits[1:], 0
		}
		if child > last {
			last, count = child, count+1
		}
		if count <= most {
			owners[n], values[n] = hits[0], values[i]
			n++
		}
	}
	p.owners, p.last, p.count = hits, last, count
	return n
}

// descend visits the documents of the deepest level that parents hold, and that pass each filter on the way.
func (c *childReader) descend(parents window.Set, depth int, mem *window.Scratch, visit func(window.Set)) {
	if depth == len(c.levels) {
		visit(parents)
		return
	}
	if c.weights[depth] != nil && c.matchers[depth] == nil {
		return
	}
	for children := range c.levels[depth-1].Children(parents, c.levels[depth], mem) {
		if c.matchers[depth] != nil {
			children = c.matchers[depth].Match(children)
		}
		if children.N > 0 {
			c.descend(children, depth+1, mem, visit)
		}
	}
}
