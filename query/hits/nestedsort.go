package hits

import (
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

	owners []uint16
	values []int64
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
	c.owners, c.values = c.owners[:0], c.values[:0]
	owner, lastChild, children := -1, -1, 0
	c.descend(hits, 1, r.seg.Scratch(), func(leaves window.Set) {
		docs, numbers := r.ownNumbers(leaves, nil)
		for i, doc := range docs {
			if child := leaves.Base() + int(doc); child > owner {
				owner, lastChild, children = c.levels[0].Parent(child), child, 1
			} else if child > lastChild {
				lastChild, children = child, children+1
			}
			if c.maxChildren == 0 || children <= c.maxChildren {
				c.owners, c.values = append(c.owners, uint16(owner)), append(c.values, numbers[i])
			}
		}
	})
	return c.owners, c.values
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
