package query

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() { readers["exists"] = readExists }

// Exists matches the documents that have a value in a field, in an object, or in any field that fits
// a pattern with *.
type Exists struct{ Field string }

func (q Exists) lower(e *Env) plan.Node {
	pattern := q.Field
	if f := e.Config.Mapping.Field(pattern); f != nil && f.IsObject() {
		pattern += ".*"
	} else if len(e.Config.Mapping.Fields(pattern)) == 0 {
		e.mappedField(pattern)
	}
	var either plan.Bool
	for _, f := range e.Config.Mapping.Fields(pattern) {
		if f.Subfield {
			f = e.Config.Mapping.Field(f.Parent)
		}
		if !f.IsObject() {
			either.Should = append(either.Should, hasValue(f))
		}
	}
	switch len(either.Should) {
	case 0:
		return plan.None{}
	case 1:
		return &plan.Constant{Node: either.Should[0]}
	}
	e.spend(len(either.Should))
	return &plan.Constant{Node: &either}
}

func hasValue(f *mapping.Field) plan.Node {
	switch f.Type {
	case "_id", "_index", "constant_keyword":
		return plan.All{}
	case "_ignored":
		return &filter.Terms{Field: f.Segment, Choice: filter.Spans{{}}}
	case "_source", "_field_names", "_nested_path":
		fault.Refuse(fault.QueryShard, "an [exists] query cannot ask for the field [%s]", f.Path)
	}
	if f.Keyed != nil {
		return termsWithin(f, filter.Span{})
	} else if f.DocValues || f.Segment.Norms {
		return &filter.Present{Field: f.Path}
	}
	return &plan.Term{Field: "_field_names", Term: []byte(f.Path)}
}

func readExists(body dsl.Value) Query {
	return readLone(body, "field", func(v dsl.Value) Query { return Exists{v.Text()} })
}
