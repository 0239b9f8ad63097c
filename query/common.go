package query

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// Boost multiplies the scores of a query. It is every query's "boost" parameter.
type Boost struct {
	Query Query
	By    float32
}

func (q Boost) lower(e *Env) plan.Node {
	checkFactor("boost", q.By)
	return plan.Boosted(e.part(q.Query), q.By)
}

func checkFactor(name string, factor float32) {
	if !(factor >= 0 && factor <= math.MaxFloat32) {
		fault.Refuse(fault.IllegalArgument, "a [%s] must be finite and not negative, and is %v", name, factor)
	}
}

func readFactor(v dsl.Value) float32 {
	factor := v.Float32()
	if factor < 0 {
		v.Fail("must not be negative")
	}
	return factor
}

// Named has each hit report whether it matches a query. It is every query's "_name" parameter.
type Named struct {
	Query Query
	Name  string
}

func (q Named) lower(e *Env) plan.Node {
	node := e.part(q.Query)
	e.Names = append(e.Names, NamedNode{q.Name, e.namer.Simplify(node)})
	return node
}

// common holds the parameters that every query takes.
type common struct {
	boost   float32
	boosted bool
	name    string
}

// read takes a member that the query's own reader does not know.
func (c *common) read(key string, v dsl.Value) {
	switch key {
	case "boost":
		c.boost, c.boosted = readFactor(v), true
	case "_name":
		c.name = v.Text()
	default:
		v.Unknown()
	}
}

// wrap applies the parameters to q.
func (c *common) wrap(q Query) Query {
	if c.boosted && c.boost != 1 {
		q = Boost{q, c.boost}
	}
	if c.name != "" {
		q = Named{q, c.name}
	}
	return q
}

// readLone reads a query that has one parameter of its own, and needs it.
func readLone(body dsl.Value, own string, read func(dsl.Value) Query) (q Query) {
	var c common
	for key, v := range body.Members() {
		if key == own {
			q = read(v)
		} else {
			c.read(key, v)
		}
	}
	requireKeys(body, own)
	return c.wrap(q)
}
