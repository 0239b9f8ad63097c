package query

import (
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// This file holds what the term-level queries ask of fields and values.

// mappedField returns the field with that name, or nil.
func (e *Env) mappedField(name string) *mapping.Field {
	f := e.textField(name)
	if f == nil && !e.Config.Mapping.SearchSettings().AllowUnmappedFields {
		fault.Refuse(fault.QueryShard, "the field [%s] is not mapped, and index.query.parse.allow_unmapped_fields is off", name)
	}
	return f
}

// valueField is like mappedField, but refuses a field whose values cannot be searched for.
func (e *Env) valueField(name string) *mapping.Field {
	f := e.mappedField(name)
	if f != nil {
		needValues(f)
	}
	return f
}

func needValues(f *mapping.Field) {
	if !takesText(f) {
		fault.Refuse(fault.QueryShard, "the field [%s] is of the type [%s], whose values cannot be searched for", f.Path, f.Type)
	}
	if !f.Indexed && !f.DocValues {
		fault.Refuse(fault.QueryShard, "the field [%s] cannot be searched, since it is not indexed and has no doc values", f.Path)
	}
}

// needStrings refuses a field whose terms are not text.
func needStrings(f *mapping.Field, query string) {
	if f.Kind != mapping.String || f.Type == "ip" || f.Type == "_id" || isConstant(f) {
		fault.Refuse(fault.QueryShard, "%s queries need a keyword or text field, and [%s] is of the type [%s]", query, f.Path, f.Type)
	}
}

// must raises the error of a value that does not suit its field.
func must[T any](result T, err error) T {
	if err != nil {
		fault.Refuse(fault.QueryShard, "%v", err)
	}
	return result
}

func textOf(value any) string { return must(mapping.ValueText(value)) }

func termOf(f *mapping.Field, value any) []byte {
	if id, isText := value.(string); isText && f.Type == "_id" {
		checkID(id)
	}
	return must(f.Term(value))
}

func checkID(id string) {
	if id == "" {
		fault.Refuse(fault.QueryShard, "an id must not be empty")
	}
}

// isIndex reports whether a pattern with * fits the name of the index or of one of its aliases.
func (e *Env) isIndex(pattern string, fold bool) bool {
	if pattern == "_all" || pattern == e.Index {
		return true
	}
	e.CheckContext()
	names := automaton.Wildcard(onlyStars.Replace(pattern), fold)
	for alias := range e.Config.Aliases {
		if names.Accepts([]byte(alias)) {
			return true
		}
	}
	return names.Accepts([]byte(e.Index))
}

var onlyStars = strings.NewReplacer("\\", "\\\\", "?", "\\?")
