package query

import (
	"context"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// Host is what a server lends to one request, beyond its indices. It is safe for concurrent use.
// An error of its own ends the request.
type Host interface {
	// Script returns the source of a stored script.
	Script(id string) (string, error)
	// Lookup returns the values that a query stands for. It is asked for each index, and answers alike.
	Lookup(context.Context, *TermsLookup) ([]any, error)
	// Hold accounts for so many more bytes of hits.
	Hold(bytes int) error
	// MaxBuckets is the most buckets that the aggregations may return.
	MaxBuckets() int
	// AllowsExpensive reports whether patterns, scripts, joins and ranges of strings may be searched for.
	AllowsExpensive() bool
}

// expensive refuses a kind of query if the host does not allow it.
func (e *Env) expensive(kind string) {
	if e.Host != nil && !e.Host.AllowsExpensive() {
		fault.Refuse(fault.IllegalArgument, "[%s] queries cannot be executed when 'search.allow_expensive_queries' is set to false.", kind)
	}
}

// TermsLookup is [Terms] with the values that other documents have at a path of their sources. It needs a [Host].
type TermsLookup struct {
	Field       string
	Index, Path string
	// Either ID, with its Routing, or Query says which documents those are.
	ID, Routing string
	Query       Query
	// QueryJSON is what Query has been read from.
	QueryJSON string
}

func (q *TermsLookup) lower(e *Env) plan.Node {
	if e.Host == nil {
		fault.Refuse(fault.IllegalArgument, "a terms lookup needs a server: list the values of [%s]", q.Field)
	}
	values, err := e.Host.Lookup(e.Context, q)
	fault.Check(err)
	return Terms{q.Field, values}.lower(e)
}

// LookupOf returns the lookup in the body of a terms query, or nil if that is none. It is for the engine's own packages.
func LookupOf(body dsl.Value) (q *TermsLookup) {
	_ = fault.Try(func() {
		for field, v := range body.Members() {
			if v.IsObject() {
				q = readTermsLookup(field, v)
			}
		}
	})
	return q
}

func readTermsLookup(field string, body dsl.Value) *TermsLookup {
	q := &TermsLookup{Field: field}
	for key, v := range body.Members() {
		switch key {
		case "index":
			q.Index = v.Text()
		case "path":
			q.Path = v.Text()
		case "id":
			q.ID = v.Text()
		case "routing":
			q.Routing = v.Text()
		case "query":
			q.Query, q.QueryJSON = Read(v), string(v.Raw())
		default:
			v.Unknown()
		}
	}
	if q.Index == "" || q.Path == "" || (q.ID == "") == (q.Query == nil) {
		body.Fail("is a terms lookup, and so needs an [index], a [path], and either an [id] or a [query]")
	}
	return q
}

// source returns a script's own source, or the stored one that it names.
func (e *Env) source(s Script) string {
	if s.ID == "" {
		return s.Source
	}
	if e.Host == nil {
		fault.Refuse(fault.IllegalArgument, "[%s] names a stored script, which needs a server", s.ID)
	}
	source, err := e.Host.Script(s.ID)
	fault.Check(err)
	return source
}
