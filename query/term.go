package query

import (
	"encoding/json"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// Term matches the documents that have a value, which is not analysed.
type Term struct {
	Field string
	// Value is a string, a bool, a json.Number, any of Go's numbers, or a time.Time.
	Value           any
	CaseInsensitive bool
}

// Terms matches the documents that have any of the values, which are as in [Term].
type Terms struct {
	Field  string
	Values []any
}

// IDs matches the documents with those ids.
type IDs struct{ Values []string }

// Range matches the documents with a value between bounds, which are as in [Term], or nil.
type Range struct {
	Field            string
	GT, GTE, LT, LTE any
	// Format replaces a date field's own.
	Format string
	// TimeZone is where days start, and the zone of dates that name none.
	TimeZone string
}

// Exists matches the documents that have a value in a field, in an object, or in any field that fits
// a pattern with *.
type Exists struct{ Field string }

// Prefix matches the documents with a term that starts with Value.
type Prefix struct {
	Field, Value    string
	CaseInsensitive bool
	Rewrite         Rewrite
}

// Wildcard matches the documents with a term that fits Value, in which * stands for any characters,
// ? for one, and \ takes the next as it is.
type Wildcard struct {
	Field, Value    string
	CaseInsensitive bool
	Rewrite         Rewrite
}

// Regexp matches the documents with a term that fits a regular expression in Lucene's syntax.
type Regexp struct {
	Field, Value string
	// Flags lists the optional operators, such as "INTERVAL|ANYSTRING". The default is "ALL".
	Flags           string
	CaseInsensitive bool
	// MaxDeterminizedStates limits the expression's complexity. The default is 10,000.
	MaxDeterminizedStates int
	Rewrite               Rewrite
}

// Fuzzy matches the documents with a term that is a few edits from Value.
type Fuzzy struct {
	Field, Value string
	Fuzziness    Fuzziness
	// PrefixLength is the number of characters at the start that are not edited.
	PrefixLength int
	// MaxExpansions is the number of terms to search for. The default is 50.
	MaxExpansions int
	// NoTranspositions counts a swap of neighbours as two edits.
	NoTranspositions bool
	Rewrite          Rewrite
}

// Fuzziness is a number of edits: "0", "1", "2", "AUTO" or "AUTO:3,6". In [Fuzzy] the default is "AUTO".
type Fuzziness string

// Rewrite says how the terms that fit a pattern are scored: "constant_score", "constant_score_boolean",
// "scoring_boolean", "top_terms_N", "top_terms_boost_N" or "top_terms_blended_freqs_N".
type Rewrite string

// GeoPoint is a place on the globe.
type GeoPoint = mapping.GeoPoint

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

func (Term) lower(*Env) plan.Node     { panic("unwritten") }
func (Terms) lower(*Env) plan.Node    { panic("unwritten") }
func (IDs) lower(*Env) plan.Node      { panic("unwritten") }
func (Range) lower(*Env) plan.Node    { panic("unwritten") }
func (Exists) lower(*Env) plan.Node   { panic("unwritten") }
func (Prefix) lower(*Env) plan.Node   { panic("unwritten") }
func (Wildcard) lower(*Env) plan.Node { panic("unwritten") }
func (Regexp) lower(*Env) plan.Node   { panic("unwritten") }
func (Fuzzy) lower(*Env) plan.Node    { panic("unwritten") }
func (Nested) lower(*Env) plan.Node   { panic("unwritten") }
