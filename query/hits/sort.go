package hits

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/query"
)

// Sort is one criterion of an order.
type Sort struct {
	// Field is a field's name, [ByScore] or [ByDoc]. It is empty if there is a Script.
	Field string
	Order Order
	// Mode picks or makes one value of several: "min", "max", "sum", "avg" or "median".
	// By default it is the one that comes first.
	Mode string
	// Missing stands in where a document has no value. It is "_last" by default, "_first" or a value.
	Missing any
	// UnmappedType is the type to assume in an index that lacks the field.
	UnmappedType string
	// NumericType converts values to "long", "unsigned_long", "double", "date" or "date_nanos".
	NumericType string
	Nested      *NestedSort

	// Script, if set, computes a number to sort by, or a string if ScriptType is "string".
	Script     *query.Script
	ScriptType string
}

// The values of [Sort.Field] that are not fields.
const (
	ByScore = "_score"
	ByDoc   = "_doc"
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

func readSorts(v dsl.Value) []Sort { panic("unwritten") }
