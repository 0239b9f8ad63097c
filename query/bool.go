package query

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() { readers["bool"] = readBool }

// Bool combines queries, and adds up the scores of Must and Should. Without clauses it matches everything.
type Bool struct {
	Must, Filter, Should, MustNot []Query
	// MinimumShouldMatch says how many of Should must match, such as "2", "-1", "75%" or "3<90%".
	// Without Must and Filter, at least one must.
	MinimumShouldMatch string
	// KeepPureNegative makes a query that has only MustNot match nothing, rather than all other
	// documents. It is "adjust_pure_negative": false.
	KeepPureNegative bool
}

func (q Bool) lower(e *Env) plan.Node {
	clauses := len(q.Must) + len(q.Filter) + len(q.Should) + len(q.MustNot)
	if clauses == 0 {
		return plan.All{}
	}
	if e.isVoidBool(&q) {
		return plan.None{}
	}
	plan.CheckClauses(clauses)
	b, room := newBool(clauses)
	lower := func(queries []Query) (nodes []plan.Node) {
		nodes, room = room[:len(queries):len(queries)], room[len(queries):]
		for i, clause := range queries {
			nodes[i] = e.part(clause)
		}
		return nodes
	}
	b.Must, b.MustNot, b.Should, b.Filter = lower(q.Must), lower(q.MustNot), lower(q.Should), lower(q.Filter)
	b.MinShould = minimumShould(q.MinimumShouldMatch, len(q.Should))
	if !q.KeepPureNegative {
		completeNegative(b)
	}
	return b
}

// newBool returns an empty bool and room for its clauses, in one allocation if they are few.
func newBool(clauses int) (*plan.Bool, []plan.Node) {
	const few = 4
	if clauses > few {
		return new(plan.Bool), make([]plan.Node, clauses)
	}
	block := new(struct {
		node plan.Bool
		room [few]plan.Node
	})
	return &block.node, block.room[:clauses:clauses]
}

// completeNegative has a bool that only excludes match all other documents.
func completeNegative(b *plan.Bool) {
	if len(b.MustNot) > 0 && len(b.MustNot) == b.Clauses() {
		b.Filter, b.MinShould = []plan.Node{plan.All{}}, 0
	}
}

func readBool(body dsl.Value) Query {
	var q Bool
	var c common
	for key, v := range body.Members() {
		switch key {
		case "must":
			q.Must = readClauses(v)
		case "filter":
			q.Filter = readClauses(v)
		case "should":
			q.Should = readClauses(v)
		case "must_not", "mustNot":
			q.MustNot = readClauses(v)
		case "minimum_should_match":
			q.MinimumShouldMatch = readMinimumShould(v)
		case "adjust_pure_negative":
			q.KeepPureNegative = !v.Bool()
		default:
			c.read(key, v)
		}
	}
	return c.wrap(q)
}

func readClauses(v dsl.Value) []Query {
	if v.IsNull() {
		return nil
	}
	return dsl.List(v, Read)
}
