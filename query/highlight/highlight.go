// Package highlight answers: which parts of a hit show why it matches?
//
// [Options] are written in Go or read from a request's "highlight" object. Each field's values are analysed
// again, the query's terms and phrases are found among the tokens, and the best passages around them become
// fragments, as in OpenSearch's unified highlighter. docs/search.md is the reference.
package highlight

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// Result is the fragments of one field of a hit. There is at least one.
type Result struct {
	Field     string
	Fragments []Fragment
}

// Fragment is a passage of a field's text.
type Fragment struct {
	// Marked is the passage as the server gives it: encoded, and with tags around the matches.
	Marked string
	// Text is the bare passage.
	Text string
	// Matches are the tagged parts of Text, in order.
	Matches []Span
}

// Span is the bytes [Start, End) of a text.
type Span struct{ Start, End int }

// Highlighter highlights the hits of one request in one shard. It serves one goroutine.
type Highlighter struct{}

// Prepare is for the engine's own packages. node is the request's query, as env has lowered it.
// It raises what is wrong with the options.
func (o *Options) Prepare(env *query.Env, node plan.Node, shard *plan.Shard) *Highlighter {
	return &Highlighter{}
}

// Highlight returns the fragments of a hit, for the fields that have any.
//
// values returns the hit's values of a text or keyword field, by its full name: the stored ones if the
// field is stored, and else those that the "fields" option would give. Highlight raises its errors.
func (h *Highlighter) Highlight(values func(field string) []string) []Result {
	panic("unwritten")
}
