// Package aggs answers: into which buckets do the matches fall, and what do their values add up to?
//
// A [Set] of aggregations is written in Go or read from Elasticsearch's JSON by [Parse], and [Results]
// is the answer. In each type, a field's zero value is the server's default. docs/aggregations.md is
// the reference.
//
// The rest is for the engine's own packages, and raises its errors. [Set.Lower] gives a [Plan] for an
// index, whose [Collector] makes a [Partial] of one shard's matches. [Set.Reduce] joins those.
package aggs

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
)

// Aggregation is one of this package's types, such as [Terms] or [Avg]. It is immutable while it is in use.
type Aggregation interface{}

// Set is aggregations by name.
type Set map[string]Aggregation

// Parse reads the value of "aggs", such as {"genres": {"terms": {"field": "genre"}}}. The error is a [*query.Error].
func Parse(text []byte) (Set, error) { return dsl.Parse(text, Read) }

// Read is [Parse] for the engine's own packages.
func Read(v dsl.Value) Set { panic("unwritten") }

// Plan is a [Set] resolved against one index. It is safe for concurrent use.
type Plan struct{}

// Lower resolves the aggregations against an index. main is the query that top_hits highlights and explains.
// shards is the most partials that will be reduced together, those of other indices included.
func (s Set) Lower(env *query.Env, main plan.Node, shards int) *Plan { panic("unwritten") }

// NeedsScores reports whether a [Collector] must be given scores.
func (p *Plan) NeedsScores() bool { panic("unwritten") }

// Collector aggregates the matches of one shard.
type Collector struct{}

// Collector returns a collector for a shard. number is the shard's place among all that are searched.
func (p *Plan) Collector(shard *plan.Shard, number int) *Collector { panic("unwritten") }

// Collect takes the matches of a window, or of a part of one. Segments and windows come in order.
// scores has one for each match, or is nil if the plan needs none. Both are copied.
func (c *Collector) Collect(seg *plan.Segment, matches window.Set, scores []float32) { panic("unwritten") }

// Finish does the work, and so the shard must still be open. It guards the segments itself.
func (c *Collector) Finish() *Partial { panic("unwritten") }

// Partial is one shard's share of the results. It is plain data, which encoding/gob can carry.
type Partial struct{}

// Reduce joins the partials of at least one shard.
func (s Set) Reduce(partials []*Partial) Results { panic("unwritten") }

// Results is the result of each aggregation of a [Set]. As JSON, it is a response's "aggregations".
type Results map[string]any

// AppendJSON appends the results as the server writes them.
func (r Results) AppendJSON(dst []byte) []byte { panic("unwritten") }
