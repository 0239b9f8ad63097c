// Package suggest answers: which indexed terms might a misspelt word stand for?
package suggest

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// Request is a search's "suggest" section: suggesters by name.
type Request map[string]Term

// Term suggests terms of a field for each word of a text.
type Term struct {
	Text, Field string
}

// Read reads a search's "suggest" section, for the engine's own packages.
func Read(v dsl.Value) Request { panic("unwritten") }

// Plan is a request that has been resolved against one index. It is safe for concurrent use.
type Plan struct{}

// Lower resolves the request against an index. It raises what is wrong with it.
func (r Request) Lower(env *query.Env) *Plan { panic("unwritten") }

// Run returns one shard's suggestions, which are plain data.
func (p *Plan) Run(shard *plan.Shard) Result { panic("unwritten") }

// Reduce joins the results of shards, in their order.
func (r Request) Reduce(partials []Result) Result { panic("unwritten") }

// Result has the entries of each suggester. As JSON, it is a response's "suggest" section.
type Result map[string][]Entry

// Entry is a word of the text, and the suggestions for it.
type Entry struct {
	Text string `json:"text"`
	// Offset and Length count UTF-16 code units.
	Offset  int      `json:"offset"`
	Length  int      `json:"length"`
	Options []Option `json:"options"`
}

// Option is a suggested term.
type Option struct {
	Text  string  `json:"text"`
	Score float32 `json:"score"`
	// Freq is the number of documents that have the term.
	Freq int `json:"freq"`
}
