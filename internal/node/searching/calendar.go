package searching

import (
	"context"

	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/wire"
)

// gauging asks a node for the extents of a field. The answer is nil if they are those that the caller knows.
var gauging member.Call[wire.Plain[knownExtents], wire.Plain[*shards.Extents]] = "search/extents"

type knownExtents struct {
	Field  string
	Number uint64
}

// calendar remembers which dates the shards of all nodes hold. It is empty until a search might skip some.
type calendar struct {
	node    *node.Node
	rosters memo[rosterKey, *roster]
	own     memo[string, *shards.Gauge] // by field
	heard   memo[nodeField, *shards.Extents]
}

type nodeField struct{ node, field string }

func (c *calendar) serve() {
	gauging.Serve(c.node.Cluster, func(ctx context.Context, known *wire.Plain[knownExtents], answer *wire.Plain[*shards.Extents]) error {
		extents, err := c.gauge(ctx, known.Value.Field)
		if err == nil && extents.Number != known.Value.Number {
			answer.Value = extents
		}
		return err
	})
}

// forget lets go of the indices that have been removed.
func (c *calendar) forget() {
	c.rosters.clear()
	c.own.clear()
}

// roster returns the indices of a search, and a roster of them unless they have at most so many shards.
func (c *calendar) roster(state *meta.State, where *Where, preference Preference, few int) ([]meta.Target, *roster, error) {
	key := keyOfRoster(where)
	r := c.rosters.get(key)
	if r == nil || r.state != state {
		targets, err := state.ResolveSearch(where.Indices, where.Routing, where.Selection)
		shards := 0
		for _, target := range targets {
			shards += target.Shards()
		}
		if err != nil || len(targets) == 1 || shards <= few {
			return targets, nil, err
		}
		if r != nil {
			c.rosters.clear() // so that old states do not pile up
		}
		if r = newRoster(c.node, state, targets, preference); !hasDateMath(where.Indices) {
			c.rosters.put(key, r)
		}
	}
	if r.shards <= few {
		return r.targets, nil, nil
	}
	return r.targets, r, nil
}

// gauge returns the present extents of the node's own copies.
func (c *calendar) gauge(ctx context.Context, field string) (*shards.Extents, error) {
	last := c.own.get(field)
	g, err := c.node.Shards.Gauge(ctx, field, last)
	if err != nil {
		return nil, err
	} else if g != last {
		c.own.put(field, g)
	}
	return g.Extents, nil
}

// ask returns the present extents of another node's copies, or nil if it does not tell. last may be nil.
func (c *calendar) ask(ctx context.Context, of nodeField, last *shards.Extents) *shards.Extents {
	known, answer := wire.Plain[knownExtents]{Value: knownExtents{Field: of.field}}, new(wire.Plain[*shards.Extents])
	if last != nil {
		known.Value.Number = last.Number
	}
	if err := gauging.On(ctx, c.node.Cluster, of.node, &known, answer); err != nil {
		return nil
	} else if answer.Value == nil {
		return last
	}
	c.heard.put(of, answer.Value)
	return answer.Value
}
