package hits

import (
	"encoding/json"
	"math"

	"github.com/shardsmith/shardsmith/internal/plan"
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
	// Shard is the place of the hit's shard among all that were searched, and Doc the document's number
	// in that shard.
	Shard, Doc int32
	// Score may be [NoScore].
	Score float32
	// Content is nil if the hits are ranked by score and [Fetch.Nothing] is set.
	*Content
}

// Content is what a hit returns.
type Content struct {
	Index, ID, Routing string
	// Nested leads from the document to the object that is the hit, if it is a nested one.
	Nested []Step
	// Version and PrimaryTerm are 0 unless they were asked for.
	Version, SeqNo, PrimaryTerm int64
	// Ignored lists the fields that dropped a malformed value.
	Ignored []string
	Source  json.RawMessage
	// Fields has the stored fields, doc values, fields and script fields.
	Fields    []FieldValues
	Highlight map[string][]string
	// Sort has a value for each criterion, unless the hits are ranked by score alone.
	Sort           []Value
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
	Name   string
	Values []json.RawMessage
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

// Value is what a hit is sorted by.
type Value struct {
	Kind Kind
	// Number is an integer, or a float's bits as an integer that sorts as the float does.
	Number int64
	Bytes  string
}

// Kind is the type of a [Value].
type Kind uint8

// AppendJSON appends the page as the server writes it.
func (p *Page) AppendJSON(dst []byte) []byte { panic("unwritten") }
