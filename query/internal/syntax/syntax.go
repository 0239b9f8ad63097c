// Package syntax answers: which clauses does the text of a query_string or simple_query_string hold?
//
// It knows nothing of fields or analyzers. Errors are raised: see package fault.
package syntax

import "github.com/shardsmith/shardsmith/internal/fault"

// Kind is the sort of a [Clause].
type Kind uint8

// The kinds of clause.
const (
	Word     Kind = iota
	Words         // several plain words in a row, which are analysed together
	Phrase        // Text stood in quotes
	Prefix        // Text lacks the final *
	Wildcard      // Text keeps its escapes
	Regexp        // Text keeps its escapes
	Fuzzy
	Range // from Text to Upper, either of which is * if it is open
	Group
	Void // "" or () in a simple_query_string, which cancels the operator before it
)

// Join is the operator between a clause and the one before it.
type Join uint8

// The operators.
const (
	Adjacent Join = iota // none is written
	And
	Or
)

// Mark is the sign in front of a clause.
type Mark uint8

// The signs.
const (
	Unmarked Mark = iota
	Required
	Excluded
)

// Clause is one item of a query.
type Clause struct {
	Kind Kind
	Join Join
	Mark Mark
	// Field is empty unless the clause names one.
	Field       string
	Text, Upper string
	// WithLower and WithUpper say whether a range includes its bounds.
	WithLower, WithUpper bool
	// Distance is what follows the ~ of a fuzzy word or of a phrase. It may be empty.
	Distance string
	// Boost is 1 unless one is written.
	Boost   float32
	Clauses []Clause // of a group
}

func checkDepth(depth, limit int) {
	if depth > limit {
		fault.Refuse(fault.IllegalArgument, "the groups of a query string are nested too deeply: the limit is %d levels", limit)
	}
}
