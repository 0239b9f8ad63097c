package query

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() {
	readers["match_all"] = func(body dsl.Value) Query { return readBare(body, MatchAll{}) }
	readers["match_none"] = func(body dsl.Value) Query { return readBare(body, MatchNone{}) }
	readers["constant_score"] = readConstantScore
	readers["dis_max"] = readDisMax
	readers["boosting"] = readBoosting
}

// MatchAll matches every document, with the score 1.
type MatchAll struct{}

func (MatchAll) lower(*Env) plan.Node { return plan.All{} }

// MatchNone matches no document.
type MatchNone struct{}

func (MatchNone) lower(*Env) plan.Node { return plan.None{} }

// readBare reads a query that has only the common parameters.
func readBare(body dsl.Value, q Query) Query {
	var c common
	for key, v := range body.Members() {
		c.read(key, v)
	}
	return c.wrap(q)
}

// requireKeys fails unless the body of a query has all of the keys.
func requireKeys(body dsl.Value, keys ...string) {
	for _, key := range keys {
		if _, found := body.Member(key); !found {
			body.Fail("must have [%s]", key)
		}
	}
}

// ConstantScore matches what Filter does, with the score 1. A [Boost] gives it another.
type ConstantScore struct{ Filter Query }

func (q ConstantScore) lower(e *Env) plan.Node { return &plan.Constant{Node: e.part(q.Filter)} }

func readConstantScore(body dsl.Value) Query {
	return readLone(body, "filter", func(v dsl.Value) Query { return ConstantScore{Read(v)} })
}

// DisMax matches what any of Queries does. Its score is the best of theirs, plus TieBreaker times the rest.
type DisMax struct {
	Queries []Query
	// TieBreaker is from 0 to 1.
	TieBreaker float32
}

func (q DisMax) lower(e *Env) plan.Node {
	if len(q.Queries) == 0 {
		return plan.None{}
	}
	nodes := make([]plan.Node, len(q.Queries))
	for i, part := range q.Queries {
		nodes[i] = e.part(part)
	}
	return newDisMax(nodes, q.TieBreaker)
}

func newDisMax(nodes []plan.Node, tieBreaker float32) plan.Node {
	checkTieBreaker(tieBreaker)
	return &plan.DisMax{Nodes: nodes, TieBreaker: tieBreaker}
}

func checkTieBreaker(tieBreaker float32) {
	if !(0 <= tieBreaker && tieBreaker <= 1) {
		fault.Refuse(fault.IllegalArgument, "a [tie_breaker] must be from 0 to 1, and is %v", tieBreaker)
	}
}

func readDisMax(body dsl.Value) Query {
	var q DisMax
	var c common
	for key, v := range body.Members() {
		switch key {
		case "queries":
			q.Queries = dsl.List(v, Read)
		case "tie_breaker":
			q.TieBreaker = v.Float32()
		default:
			c.read(key, v)
		}
	}
	requireKeys(body, "queries")
	return c.wrap(q)
}

// Boosting matches what Positive does, and multiplies the score by NegativeBoost where Negative matches too.
type Boosting struct {
	Positive, Negative Query
	NegativeBoost      float32
}

func (q Boosting) lower(e *Env) plan.Node {
	checkFactor("negative_boost", q.NegativeBoost)
	return &plan.Boosting{
		Positive: plan.Simplify(e.part(q.Positive)), Negative: plan.Simplify(e.part(q.Negative)), Factor: q.NegativeBoost,
	}
}

func readBoosting(body dsl.Value) Query {
	var q Boosting
	var c common
	for key, v := range body.Members() {
		switch key {
		case "positive":
			q.Positive = Read(v)
		case "negative":
			q.Negative = Read(v)
		case "negative_boost":
			q.NegativeBoost = readFactor(v)
		default:
			c.read(key, v)
		}
	}
	requireKeys(body, "positive", "negative", "negative_boost")
	return c.wrap(q)
}
