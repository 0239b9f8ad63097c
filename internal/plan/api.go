package plan

import "github.com/shardsmith/shardsmith/internal/window"

// Term matches the documents that have a term, and scores them with BM25.
type Term struct {
	Field string
	Term  []byte
	// Docs, unless it is 0, replaces the number of the shard's documents that have the term.
	Docs int
}

// Phrase matches the documents in which terms stand at given distances, and scores them with BM25.
// The field has positions.
type Phrase struct {
	Field string
	// Words has at least two members, in order of position.
	Words []Word
	// Slop is how many moves may bring the words into place.
	Slop int
}

// Word is a place in a phrase, and the terms that may stand there.
type Word struct {
	Position int
	Terms    [][]byte
}

// Bool matches the documents that match all of Must and Filter, none of MustNot, and at least MinShould
// of Should. Without Must and Filter it takes at least one of Should, even if there are none.
// Its score is the sum of those of Must and Should.
type Bool struct {
	Must, Filter, Should, MustNot []Node
	MinShould                     int
}

// DisMax matches what any of Nodes does. Its score is the best of theirs, plus TieBreaker times the rest.
type DisMax struct {
	Nodes      []Node
	TieBreaker float32
}

// Boost multiplies the scores of a node.
type Boost struct {
	Node
	By float32
}

// Constant matches what Node does, with the score 1.
type Constant struct{ Node }

// All matches every document, with the score 1.
type All struct{}

// None matches no document.
type None struct{}

func (*Term) Weigh(*Shard, float32, bool) Weight   { panic("unwritten") }
func (*Phrase) Weigh(*Shard, float32, bool) Weight { panic("unwritten") }
func (*Bool) Weigh(*Shard, float32, bool) Weight   { panic("unwritten") }
func (*DisMax) Weigh(*Shard, float32, bool) Weight { panic("unwritten") }
func (All) Weigh(*Shard, float32, bool) Weight     { panic("unwritten") }
func (None) Weigh(*Shard, float32, bool) Weight    { panic("unwritten") }
func (*Term) String() string                       { panic("unwritten") }
func (*Phrase) String() string                     { panic("unwritten") }
func (*Bool) String() string                       { panic("unwritten") }
func (*DisMax) String() string                     { panic("unwritten") }
func (All) String() string                         { panic("unwritten") }
func (None) String() string                        { panic("unwritten") }

// ConstantWeight returns the weight of a node whose matches all have one score. open returns nil if
// nothing in the segment matches.
func ConstantWeight(node Node, score float32, open func(*Segment) Matcher) Weight { panic("unwritten") }

// TermDocs returns how many of the shard's documents have a term, deleted ones included.
func (s *Shard) TermDocs(field string, term []byte) int { panic("unwritten") }

// Hit is a document of a shard, and its score.
type Hit struct {
	Doc   int
	Score float32
}

// Ranking asks for a weight's best documents: by descending score, and then in order.
type Ranking struct {
	// Size may be 0, and the weight then need not be scored.
	Size int
	// After, unless nil, leaves out the hits up to and including itself.
	After *Hit
	// CountTo is the number of matches up to which the total must be exact. It is 0 if no total is
	// wanted, and math.MaxInt for all.
	CountTo int
	// Matches, unless nil, is given all matches, a window at a time and in order.
	Matches func(*Segment, window.Set)
}

// Rank returns the best hits in order, and the number of matches. A total above CountTo is a lower bound.
func (s *Shard) Rank(weight Weight, r Ranking) (hits []Hit, total int) { panic("unwritten") }
