package hits

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
)

// Plan is [Options] resolved against one index. It is safe for concurrent use.
type Plan struct{}

// Lower resolves the options of top_hits or of inner hits against an index. The documents are those of
// env.Scope. main is the query that is highlighted and explained. It raises what is wrong.
func (o *Options) Lower(env *query.Env, main plan.Node) *Plan { panic("unwritten") }

// NeedsScores reports whether a [Collector] must be given scores.
func (p *Plan) NeedsScores() bool { panic("unwritten") }

// Collector keeps the From+Size best hits of each of any number of buckets, in one shard.
type Collector struct{}

// Collector returns a collector for a shard. number becomes each [Hit.Shard].
func (p *Plan) Collector(shard *plan.Shard, number int) *Collector { panic("unwritten") }

// Collect offers each of docs, which lie in span and ascend but may repeat, to the bucket at its index in
// buckets, or to bucket 0 if that is nil. Buckets are small numbers. scores is nil, or has one for each of docs.
// It runs under the segment's guard.
func (c *Collector) Collect(seg *plan.Segment, span window.Span, docs []uint16, scores []float32, buckets []int32) {
	panic("unwritten")
}

// Page returns a bucket's best hits, with only their sort values, and the number that it was offered.
func (c *Collector) Page(bucket int) Page { panic("unwritten") }

// Fetcher reads the content of hits from one shard.
type Fetcher struct{}

// Fetcher returns a fetcher for a shard.
func (p *Plan) Fetcher(shard *plan.Shard) *Fetcher { panic("unwritten") }

// Fetch fills in the content of hits.
func (f *Fetcher) Fetch(hits []Hit) { panic("unwritten") }

// Merge joins pages, keeps the From+Size best hits, and skips none. Its result can be merged again.
// defaultSize stands in for a missing size.
func (o *Options) Merge(pages []Page, defaultSize int) Page { panic("unwritten") }

// Skip drops the first n hits. It is the last step after [Options.Merge].
func (p *Page) Skip(n int) { p.Hits = p.Hits[min(n, len(p.Hits)):] }
