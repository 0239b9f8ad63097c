// Package query answers: which documents does a query ask for?
//
// A [Query] is one of the types here, written in Go or read from Elasticsearch's JSON by [Parse].
// In each type, a field's zero value is the server's default. docs/queries.md is the reference.
package query

import (
	"context"
	"reflect"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// Query says which documents match, and how they score. It is immutable while it is in use.
type Query interface {
	// lower resolves the query against an index. It raises what is wrong with it.
	lower(*Env) plan.Node
}

// Error says that a request is wrong, passes a limit, or asks for something that is not supported.
type Error = fault.Error

// Parse reads a query, such as {"match": {"title": "fox"}}. The error is an [*Error].
func Parse(text []byte) (Query, error) { return dsl.Parse(text, Read) }

// readers has the reader of each query's body, by the query's name.
var readers = map[string]func(dsl.Value) Query{}

// IsType tells the engine's own packages whether a name is that of a type of query, such as "match".
func IsType(name string) bool { return readers[name] != nil }

// Read is [Parse] for the engine's own packages.
func Read(v dsl.Value) Query {
	name, body := v.Only()
	read := readers[name]
	if read == nil {
		body.Fail("is an unknown or unsupported type of query")
	}
	return read(body)
}

// Env is what the engine's own packages resolve one request's queries against, for one index.
type Env struct {
	// Context, unless nil, ends the work early.
	Context context.Context
	Index   string
	Config  *mapping.Config
	// Instant is what [Env.Now] returns. If it is zero, that reads the clock once.
	Instant time.Time
	// Scope is the path of the nested object whose documents are being searched, if any.
	Scope string
	// Host may be nil.
	Host Host
	// Bound, unless nil, matches all documents that the request may see, whatever its query.
	Bound plan.Node

	// Names lists the named queries that have been lowered.
	Names []NamedNode
	// InnerHits lists the requests for them, of the nested queries that have been lowered.
	InnerHits []InnerHits

	depth    int             // of the query being lowered
	joins    int             // the nested queries around it
	parts    int             // made so far for the outermost query
	patterns int             // among those
	namer    plan.Simplifier // of named queries, which may lie within each other
	glances  int             // taken by isVoid so far, which is bounded like parts
	field    *mapping.Field  // the last one that was asked for, as the next is likely the same
	cuts     bool            // some query has a min_score
}

// Now returns the instant that date math starts from.
func (e *Env) Now() time.Time {
	if e.Instant.IsZero() {
		e.Instant = time.Now()
	}
	return e.Instant
}

// NamedNode is a query whose name is reported with the hits that it matches.
type NamedNode struct {
	Name string
	Node plan.Node
}

// The limits of a query.
const (
	// MaxClauses is how many terms, phrases and other leaves a query may have in all of its fields, once
	// its repeats have been merged. It is also how many clauses one bool may have.
	MaxClauses = plan.MaxClauses
	// MaxDepth is how deep queries, and the groups of a query string, may be nested.
	MaxDepth = 256
	// MaxPatterns is how many wildcards and regular expressions a query may have, before repeats are merged.
	MaxPatterns = 1300

	// maxParts ends the work on a query that is far too large, before its repeats are looked for.
	maxParts = 64 * MaxClauses
)

// Lower resolves a query against the index. A nil query matches all documents.
func (e *Env) Lower(q Query) plan.Node {
	if q == nil {
		return plan.All{}
	}
	if e.depth == 0 {
		e.parts, e.patterns, e.glances = 0, 0, 0
	}
	return plan.Simplify(e.part(q))
}

// Unscored returns what runs for a search's query when no scores are needed. The server then drops the
// outer boosts, which changes what reaches a min_score below them.
func (e *Env) Unscored(node plan.Node) plan.Node {
	if !e.cuts {
		return node
	}
	return plan.Simplify(&plan.Constant{Node: node})
}

// part lowers a part of a query, in the shape that it is written in.
func (e *Env) part(q Query) plan.Node {
	if v := reflect.ValueOf(q); q == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		fault.Refuse(fault.IllegalArgument, "a part of the query is nil")
	}
	checkDepth(e.depth + 1)
	e.spend(1)
	e.depth++
	defer func() { e.depth-- }()
	return q.lower(e)
}

func checkDepth(depth int) {
	if depth > MaxDepth {
		fault.Refuse(fault.IllegalArgument, "queries are nested too deeply: the limit is %d levels", MaxDepth)
	}
}

// CheckContext raises the cause if the search has been cancelled. Loops over a request's lists call it.
func (e *Env) CheckContext() {
	if e.Context != nil && e.Context.Err() != nil {
		fault.Raise(context.Cause(e.Context))
	}
}

// spend counts n more parts of the query.
func (e *Env) spend(n int) {
	e.CheckContext()
	if e.parts += n; e.parts > maxParts {
		plan.CheckClauses(e.parts)
	}
}
