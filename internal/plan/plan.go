// Package plan answers: which documents match, and with which scores?
//
// A [Node] is a query in terms of the index: its fields are resolved and its text is analysed. It gives
// a [Weight] for each shard, which holds the shard's statistics, and that gives a [Scorer] for each
// segment. Scorers work on a set of candidates at a time, never on one document.
//
// Errors are raised: see package fault.
package plan

import "github.com/shardsmith/shardsmith/internal/window"

// Node is an immutable query.
type Node interface {
	// Weigh prepares the node for a shard. boost multiplies its scores. Unless scored is set, nobody
	// will ask for any.
	Weigh(shard *Shard, boost float32, scored bool) Weight
	// String describes the node in Lucene's query syntax.
	String() string
}

// Weight is a node with one shard's statistics.
type Weight interface {
	// Open returns a new scorer for a segment, or nil if nothing there matches.
	Open(seg *Segment) Scorer
	// Explain says how a document's score comes about, or returns nil if it does not match.
	Explain(seg *Segment, doc int) *Explanation
}

// Matcher finds the matches in one segment. Windows may come in any order, and more than once, but
// ascending order is the fastest. Results lie in the shard's scratch or in the segment itself, and so
// a Matcher keeps nothing in the scratch from call to call.
type Matcher interface {
	// Cost estimates how many documents match.
	Cost() int
	// Next returns the first window from w on that may have a match, or one past the segment's end.
	Next(w int) int
	// Match returns the candidates that match. There is at least one candidate.
	Match(in window.Set) window.Set
}

// Scorer is a [Matcher] with scores, none of which is negative.
type Scorer interface {
	Matcher
	// Bound returns a score that no document of a window exceeds. It may be infinite.
	Bound(w int) float32
	// Score returns the candidates that match, with their scores. It may leave out those below floor.
	Score(in window.Set, floor float32) Hits
}

// Costly is a [Matcher] that does much work for each candidate, so that it should see as few as possible.
type Costly interface {
	// Narrow returns, cheaply, some of the candidates, among which are all that match.
	Narrow(in window.Set) window.Set
}

// Hits is documents of one window in ascending order, and their scores.
// The receiver may overwrite Scores, but not Docs.
type Hits struct {
	Docs   []uint16
	Scores []float32
}

// Explanation is a score, or a part of one, and how it comes about.
type Explanation struct {
	Value       float32        `json:"value"`
	Description string         `json:"description"`
	Details     []*Explanation `json:"details"`
}

// Explain returns an explanation.
func Explain(value float32, description string, details ...*Explanation) *Explanation {
	return &Explanation{value, description, append([]*Explanation{}, details...)}
}

// Parent is a [Node] that is made of others.
type Parent interface {
	// Children returns the parts whose terms a match may contain, and so not those that exclude.
	Children() []Node
}

// Pattern is a [Node] that matches the documents with any of the terms that it accepts.
type Pattern interface {
	FieldName() string
	Accepts(term []byte) bool
}

// Expander is a [Node] that stands for another, which depends on a shard's terms.
type Expander interface {
	Expand(shard *Shard) Node
}
