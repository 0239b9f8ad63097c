package highlight

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/query"
)

// Options says which fields to highlight, and how.
type Options struct {
	// Settings hold for each field that does not set its own.
	Settings
	Fields []Field
	// HTML escapes the text between the tags. It is "encoder": "html".
	HTML bool
}

// Field is a field to highlight, or a pattern with "*" for the text and keyword fields that it matches.
type Field struct {
	Name string
	Settings
}

// Settings shape a field's fragments. What is left zero is inherited, or else is the server's default.
type Settings struct {
	// Type is "unified", the default, or "plain".
	Type string
	// PreTags and PostTags surround matches. Only the first of each is used: <em> and </em> by default.
	PreTags, PostTags []string
	// FragmentSize is the length, in UTF-16 units, that fragments aim for: 100 by default, and 0 for whole sentences.
	FragmentSize *int
	// Fragments is the most fragments to return: 5 by default, and 0 for whole values.
	Fragments *int
	// NoMatchSize is how much of the start of a field without a match to return: nothing by default.
	NoMatchSize *int
	// ByScore puts the best fragment first, instead of the earliest.
	ByScore *bool
	// RequireFieldMatch, the default, leaves out what the query seeks in other fields.
	RequireFieldMatch *bool
	// Query replaces the request's query.
	Query query.Query
	// BoundaryScanner is where passages end: at a "sentence", the default, or a "word".
	BoundaryScanner string
	// MaxAnalyzerOffset ends the search for matches that many UTF-16 units into a value.
	MaxAnalyzerOffset *int
}

// Parse reads the "highlight" object of a request. The error is a [*query.Error].
func Parse(text []byte) (*Options, error) { return dsl.Parse(text, Read) }

// Read is [Parse] for the engine's own packages.
func Read(v dsl.Value) *Options { panic("unwritten") }
