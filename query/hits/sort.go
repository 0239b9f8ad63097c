package hits

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/query"
)

// Sort is one criterion of an order.
type Sort struct {
	// Field is a field's name, [ByScore], [ByDoc] or [ByShardDoc]. It is empty if there is a Script.
	Field string
	Order Order
	// Mode picks or makes one value of several: "min", "max", "sum", "avg" or "median".
	// By default it is the one that comes first.
	Mode string
	// Missing stands in where a document has no value. It is "_last" by default, "_first" or a value.
	Missing any
	// UnmappedType is the type to assume in an index that lacks the field.
	UnmappedType string
	// NumericType converts values to "long", "double", "date" or "date_nanos".
	NumericType string
	Nested      *NestedSort

	// Distance, if set, sorts by how far the points of Field are from others.
	Distance *Distance
	// Script, if set, computes a number to sort by, or a string if ScriptType is "string".
	Script     *query.Script
	ScriptType string
}

// The values of [Sort.Field] that are not fields.
const (
	ByScore = "_score"
	ByDoc   = "_doc"
	// ByShardDoc is the shard's place in the search, times 2^32, plus the document's number. No two hits tie in it.
	ByShardDoc = "_shard_doc"
)

// Order is the direction of a [Sort]. Its zero value descends for scores, and otherwise ascends.
type Order uint8

// The directions.
const (
	Ascending Order = iota + 1
	Descending
)

// NestedSort takes the values of a [Sort] from the nested objects at Path that match Filter.
type NestedSort struct {
	Path   string
	Filter query.Query
	// MaxChildren, unless it is 0, is how many of a hit's objects are looked at.
	MaxChildren int
	// Nested continues with the objects within those.
	Nested *NestedSort
}

func (s *Sort) descends() bool {
	return s.Order == Descending || s.Order != Ascending && s.Field == ByScore
}

func readSorts(v dsl.Value) (sorts []Sort) {
	for element := range v.Few().Elements() {
		if !element.IsObject() {
			sorts = append(sorts, Sort{Field: element.Text()})
			continue
		}
		for name, member := range element.Members() {
			sorts = append(sorts, readSort(name, member))
		}
	}
	return sorts
}

func readSort(name string, v dsl.Value) Sort {
	s := Sort{Field: name}
	if v.Kind() == jsonscan.String {
		s.Order = readOrder(v)
		return s
	}
	readOwn := s.readFieldOption
	switch name {
	case "_geo_distance", "_geoDistance":
		s.Field, s.Distance, readOwn = "", new(Distance), s.readDistanceOption
	case "_script":
		s.Field, readOwn = "", s.readScriptOption
	}
	var flat NestedSort // the deprecated form
	for key, member := range v.Members() {
		switch {
		case key == "order":
			s.Order = readOrder(member)
		case name == ByScore:
			member.Unknown()
		case key == "mode":
			s.Mode = member.OneOf(modeNames[:]...)
		case key == "nested":
			s.Nested = readNestedSort(member)
		case key == "nested_path":
			flat.Path = member.Text()
		case key == "nested_filter":
			flat.Filter = query.Read(member)
		default:
			readOwn(key, member)
		}
	}
	switch {
	case flat.Path == "" && flat.Filter == nil:
	case s.Nested != nil:
		v.Fail("cannot have [nested_path] or [nested_filter] beside [nested]")
	default:
		s.Nested = &flat
	}
	if name == "_script" && (s.Script == nil || s.ScriptType == "") {
		v.Fail("needs a [script] and a [type]")
	}
	return s
}

func readOrder(v dsl.Value) Order {
	if v.OneOf("asc", "desc") == "asc" {
		return Ascending
	}
	return Descending
}

func (s *Sort) readFieldOption(key string, v dsl.Value) {
	switch key {
	case "missing":
		s.Missing = v.Scalar()
	case "unmapped_type":
		s.UnmappedType = v.Text()
	case "numeric_type":
		s.NumericType = v.OneOf(numericTypes...)
	default:
		v.Unknown()
	}
}

func (s *Sort) readScriptOption(key string, v dsl.Value) {
	switch key {
	case "script":
		s.Script = new(query.ReadScript(v))
	case "type":
		s.ScriptType = v.OneOf("number", "string")
	default:
		v.Unknown()
	}
}

func readNestedSort(v dsl.Value) *NestedSort {
	n := new(NestedSort)
	for key, member := range v.Members() {
		switch key {
		case "path":
			n.Path = member.Text()
		case "filter":
			n.Filter = query.Read(member)
		case "max_children":
			if n.MaxChildren = member.Int(); n.MaxChildren < 1 {
				member.Fail("must be at least 1")
			}
		case "nested":
			n.Nested = readNestedSort(member)
		default:
			member.Unknown()
		}
	}
	return n
}
