// Package scoring answers: which numbers do functions and scripts make of a document's values?
package scoring

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Script is a compiled script with its parameters, for one index. It is safe for concurrent use.
type Script struct{}

// UsesScore reports whether the script reads _score.
func (s *Script) UsesScore() bool { panic("unwritten") }

// Open returns a runner for the documents of a segment.
func (s *Script) Open(seg *plan.Segment) *Runner { panic("unwritten") }

// Runner runs a script for the documents of one segment, on one goroutine and under the segment's guard.
// Where a method takes scores, they are those of the set's documents in order, or nil if the script
// does not use them. Slices of numbers lie in the shard's scratch.
type Runner struct{}

// Numbers returns the result for each document of a set, in the contexts Score and NumberSort.
func (r *Runner) Numbers(in window.Set, scores []float32) []float64 { panic("unwritten") }

// Doubles returns the values of a set's documents in order, and the document of each. A result of null
// is no value, and a list is several, in the list's order.
func (r *Runner) Doubles(in window.Set, scores []float32) (docs []uint16, values []float64) {
	panic("unwritten")
}

// Longs is like [Runner.Doubles].
func (r *Runner) Longs(in window.Set, scores []float32) (docs []uint16, values []int64) {
	panic("unwritten")
}

// Strings is like [Runner.Doubles]. The slice of values is valid until the next call.
// In the context StringSort, each document has exactly one value.
func (r *Runner) Strings(in window.Set, scores []float32) (docs []uint16, values []string) {
	panic("unwritten")
}

// MapDoubles replaces each value by the script's result, with that value as _value. docs, which do not
// descend, has the document of each value.
func (r *Runner) MapDoubles(span window.Span, docs []uint16, values []float64) { panic("unwritten") }

// MapLongs is like [Runner.MapDoubles].
func (r *Runner) MapLongs(span window.Span, docs []uint16, values []int64) { panic("unwritten") }

// MapStrings is like [Runner.MapDoubles].
func (r *Runner) MapStrings(span window.Span, docs []uint16, values []string) { panic("unwritten") }

// AppendField appends, as a JSON array, what a script field reports for a document of the segment.
func (r *Runner) AppendField(dst []byte, doc int) []byte { panic("unwritten") }
