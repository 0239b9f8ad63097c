package hits

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query/highlight"
)

// Page is some hits in order, and facts about all matches. It is plain data. As JSON, it is a
// response's "hits".
type Page struct {
	Total Total
	// MaxScore is the best score of any match, or [NoScore].
	MaxScore float32
	Hits     []Hit
}

// Total is the number of matches.
type Total struct {
	Value    int
	Relation Relation
}

// Relation says how far a [Total] can be relied on.
type Relation uint8

// The relations.
const (
	Exact Relation = iota
	AtLeast
	Untracked
)

// NoScore is the score of what has not been scored.
var NoScore = float32(math.Inf(-1))

// Hit is a document that matches.
type Hit struct {
	Origin
	// Doc is the document's number in its shard.
	Doc int32
	// Score may be [NoScore].
	Score float32
	// Content is shared by hits of which nothing but the index is returned. Until the fetch, it is nil
	// or has only what hits are merged by.
	*Content
}

// Origin is a shard of one of the indices that are searched together.
type Origin struct {
	Shard uint16
	// IndexRank is the index's place in the order of their names.
	IndexRank uint16
}

// Number returns the origin in the form that [Plan.Collector] takes.
func (o Origin) Number() int { return int(o.IndexRank)<<16 | int(o.Shard) }

func originOf(number int) Origin { return Origin{uint16(number), uint16(number >> 16)} }

// Compare returns the order in which the hits of two shards come if they tie.
func (o Origin) Compare(p Origin) int {
	return cmp.Or(cmp.Compare(o.Shard, p.Shard), cmp.Compare(o.IndexRank, p.IndexRank))
}

// Content is what a hit returns.
type Content struct {
	Index, ID, Routing string
	// Nested leads from the document to the object that is the hit, if it is a nested one.
	Nested []Step
	// Version and PrimaryTerm are 0 unless they were asked for.
	Version, SeqNo, PrimaryTerm int64
	// HasVersion tells an external version of 0 from none.
	HasVersion bool
	// Ignored lists the fields that dropped a malformed value.
	Ignored []string
	Source  json.RawMessage
	// Fields has the stored fields, doc values, fields and script fields.
	Fields    []FieldValues
	Highlight []highlight.Result
	// Sort has a value for each criterion, unless the hits are ranked by score alone.
	Sort []Value
	// Group is the value that the hit is collapsed by.
	Group          Value
	MatchedQueries []MatchedQuery
	Explanation    *Explanation
	InnerHits      []InnerPage
}

// Step is one of the objects of a nested field.
type Step struct {
	Field  string
	Offset int
}

// FieldValues is what a hit returns of one field.
type FieldValues struct {
	Name string
	// Values is an array that is not empty.
	Values json.RawMessage
}

// MatchedQuery is a named query that a hit matches. Score is [NoScore] unless [Fetch.NamedScores] is set.
type MatchedQuery struct {
	Name  string
	Score float32
}

// Explanation is a score, or a part of one, and how it comes about.
type Explanation = plan.Explanation

// InnerPage is the inner hits of one name.
type InnerPage struct {
	Name string
	Page Page
}

// Skip drops the first n hits. It is the last step after [Options.Merge].
func (p *Page) Skip(n int) { p.Hits = p.Hits[min(n, len(p.Hits)):] }
