// Package hits answers: which matches come first, and what is returned of each?
//
// [Options] says so for a search, for a top_hits aggregation and for inner hits, and a [Page] is the
// answer. The rest is for the engine's own packages: [Options.Lower] gives a [Plan] for an index, whose
// [Collector] finds a shard's best hits. [Options.Merge] joins the pages of shards, and a [Fetcher] reads
// what the winners return. docs/search.md is the reference.
package hits

import "github.com/shardsmith/shardsmith/internal/dsl"

// Options says which of the matches are returned, and what of each.
type Options struct {
	// From is the number of hits to skip.
	From int
	// Size is the most hits to return. If it is nil, that is 10 for a search and 3 elsewhere.
	Size *int
	// Sort is empty for descending score. Hits that it does not tell apart come in order of shard and document.
	Sort []Sort
	// TrackScores has hits scored even if they are sorted by something else.
	TrackScores bool
	Fetch
	// AnyWindow lifts index.max_result_window, for a caller that bounds From and Size itself. JSON cannot set it.
	AnyWindow bool
}

// The sizes that hold unless one is stated.
const (
	DefaultSize      = 10
	DefaultInnerSize = 3 // of top_hits and inner hits
)

// SizeOr returns the size, or fallback if there is none.
func (o *Options) SizeOr(fallback int) int { return dsl.Or(o.Size, fallback) }

// Read takes a member of a request's JSON, and reports whether it knows the key.
func (o *Options) Read(key string, v dsl.Value) bool {
	switch key {
	case "from":
		o.From = readCount(v)
	case "size":
		o.Size = new(readCount(v))
	case "sort":
		o.Sort = readSorts(v)
	case "track_scores":
		o.TrackScores = v.Bool()
	default:
		return o.read(key, v)
	}
	return true
}

func readCount(v dsl.Value) int {
	n := v.Int()
	if n < 0 {
		v.Fail("must not be negative, and is %d", n)
	}
	return n
}
