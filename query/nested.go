package query

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment"
)

func init() { readers["nested"] = readNested }

// Nested matches the documents that hold a nested object that matches.
type Nested struct {
	Path  string
	Query Query
	// ScoreMode joins the objects' scores: "avg", which is the default, "sum", "min", "max" or "none".
	ScoreMode      string
	IgnoreUnmapped bool
	// InnerHits, unless nil, is the JSON object that asks for the matching objects of each hit.
	InnerHits json.RawMessage
}

// InnerHits is a [Nested] query's request for its matching objects.
type InnerHits struct {
	Path string
	// Scope is the nested path of the documents that the query returns, or empty for the roots.
	Scope   string
	Request json.RawMessage
	// Node matches the objects. It may match other documents too.
	Node plan.Node
	// Names lists the named queries in Node.
	Names []NamedNode
	// Inner lists the requests of the nested queries in Node.
	Inner []InnerHits
}

var nestedModes = map[string]filter.ScoreMode{
	"avg": filter.Average, "sum": filter.Sum, "min": filter.Least, "max": filter.Most, "none": filter.Zero,
}

func (q Nested) lower(e *Env) plan.Node {
	e.expensive("joining")
	mode, known := nestedModes[cmp.Or(q.ScoreMode, "avg")]
	switch f := e.Config.Mapping.Field(q.Path); {
	case !known:
		fault.Refuse(fault.IllegalArgument, "the [score_mode] of a nested query must be avg, sum, min, max or none, and is [%s]", q.ScoreMode)
	case (f == nil || !f.IsObject()) && q.IgnoreUnmapped:
		return plan.None{}
	case f == nil || f.Type != "nested":
		fault.Refuse(fault.QueryShard, "there is no nested object at the path [%s]", q.Path)
	case e.Scope != "" && !strings.HasPrefix(q.Path, e.Scope+"."):
		fault.Refuse(fault.QueryShard, "the nested path [%s] does not lie within [%s], whose objects are being searched", q.Path, e.Scope)
	}
	if limit := e.Config.Mapping.SearchSettings().MaxNestedDepth; e.joins >= limit {
		fault.Refuse(fault.IllegalArgument, "nested queries are more than %d deep (index.query.max_nested_depth)", limit)
	}
	scope, joins, innerHits, names := e.Scope, e.joins, e.InnerHits, len(e.Names)
	defer func() { e.Scope, e.joins = scope, joins }()
	e.Scope, e.InnerHits, e.joins = q.Path, nil, e.joins+1
	child := plan.Simplify(e.part(q.Query))
	inner := e.InnerHits
	if e.InnerHits = innerHits; q.InnerHits != nil {
		e.InnerHits = append(e.InnerHits, InnerHits{q.Path, scope, q.InnerHits, child, slices.Clone(e.Names[names:]), inner})
	}
	node := &filter.Nested{Scope: scope, Path: q.Path, Child: child, Explained: child, Mode: mode}
	if !e.staysWithin(child, q.Path) {
		onPath := &plan.Term{Field: "_nested_path", Term: []byte(q.Path)}
		node.Explained = plan.Simplify(&plan.Bool{Must: []plan.Node{child}, Filter: []plan.Node{onPath}})
	}
	return node
}

// Explained returns a search's own query in the shape that the server explains. That has a filter for the
// roots, unless the server can tell that the query matches no nested document.
func (e *Env) Explained(node plan.Node) plan.Node {
	if e.Scope != "" || !e.Config.Mapping.HasNested() || e.staysWithin(node, "") {
		return node
	}
	return plan.Simplify(&plan.Bool{Must: []plan.Node{node}, Filter: []plan.Node{&filter.Present{Field: "_primary_term"}}})
}

// staysWithin reports whether the server can tell that a node only matches the documents of a nested path,
// or the roots.
func (e *Env) staysWithin(node plan.Node, path string) bool {
	stays := func(n plan.Node) bool { return e.staysWithin(n, path) }
	var field string
	switch n := node.(type) {
	case plan.None:
		return true
	case *plan.Simplified:
		return stays(n.Written)
	case *plan.Boost:
		return stays(n.Node)
	case *plan.Constant:
		return stays(n.Node)
	case *plan.Bool:
		if len(n.Must)+len(n.Filter) > 0 {
			return slices.ContainsFunc(n.Must, stays) || slices.ContainsFunc(n.Filter, stays)
		}
		return !slices.ContainsFunc(n.Should, func(n plan.Node) bool { return !stays(n) })
	case *filter.Nested:
		return path == "" && n.Scope == ""
	case *plan.Term:
		field = n.Field
	case filter.Dates:
		return stays(n.Values)
	case *filter.Box:
		field = n.Field
	case *filter.Values:
		if f := e.Config.Mapping.Field(n.FieldName()); f.Indexed {
			field = f.Path
		}
	case *filter.Terms:
		if spans, isSpans := n.Choice.(filter.Spans); isSpans && (n.Field.Points != segment.NoPoints || spans.Listed()) {
			field = n.FieldName()
		}
	}
	f := e.Config.Mapping.Field(field)
	return f != nil && !strings.HasPrefix(field, "_") && f.Scope == path && (path == "" || !e.Config.Mapping.Field(path).Included)
}

func readNested(body dsl.Value) Query {
	var q Nested
	var c common
	for key, v := range body.Members() {
		switch key {
		case "path":
			q.Path = v.Text()
		case "query":
			q.Query = Read(v)
		case "score_mode":
			q.ScoreMode = v.OneOf("avg", "sum", "min", "max", "none")
		case "ignore_unmapped":
			q.IgnoreUnmapped = v.Bool()
		case "inner_hits":
			if q.InnerHits = v.Raw(); !v.IsObject() {
				v.Fail("must be an object")
			}
		default:
			c.read(key, v)
		}
	}
	requireKeys(body, "path", "query")
	return c.wrap(q)
}
