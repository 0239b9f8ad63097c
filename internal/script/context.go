// Package script answers: what does a Painless script compute?
package script

// Context is what a script is for. It decides which variables there are, and the type of the result.
type Context uint8

// The contexts.
const (
	Score       Context = iota // doc, _score; a double
	Filter                     // doc; a boolean
	NumberSort                 // doc, _score; a double
	StringSort                 // doc, _score; a string
	Field                      // doc, params._source; anything
	Aggregation                // doc, _score, _value; anything
	Update                     // ctx; nothing
)
