package filter

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// Scoring is how the terms of an [Expansion] score.
type Scoring uint8

// Each term's score is also multiplied by its closeness.
const (
	ByTerm      Scoring = iota // BM25
	ByBlend                    // BM25, as if each were as common as the commonest
	ByCloseness                // 1
)

// Expansion stands for the terms of a shard that an automaton accepts, each in a clause of its own.
type Expansion struct {
	Field string
	*automaton.Automaton
	// Length is the number of characters in a fuzzy automaton's word.
	Length int
	// Best, unless it is 0, keeps only so many of the closest terms, and among equals the first.
	Best    int
	Scoring Scoring
}

// FieldName implements [plan.Pattern].
func (x *Expansion) FieldName() string { return x.Field }

func (x *Expansion) String() string { return x.Field + ":" + x.Automaton.String() }

// Weigh implements [plan.Node].
func (x *Expansion) Weigh(shard *plan.Shard, boost float32, scored bool) plan.Weight {
	return plan.Simplify(x.Expand(shard)).Weigh(shard, boost, scored)
}

// Expand implements [plan.Expander].
func (x *Expansion) Expand(shard *plan.Shard) plan.Node {
	found, most := x.find(shard), 0
	slices.SortFunc(found, func(a, b candidate) int { return bytes.Compare(a.term, b.term) })
	for _, c := range found {
		most = max(most, c.docs)
	}
	terms, either := make([]plan.Term, len(found)), &plan.Bool{Should: make([]plan.Node, len(found))}
	for i, c := range found {
		terms[i] = plan.Term{Field: x.Field, Term: c.term}
		var clause plan.Node = &terms[i]
		switch x.Scoring {
		case ByBlend:
			terms[i].Docs = most
		case ByCloseness:
			clause = &plan.Constant{Node: clause}
		}
		if c.closeness != 1 {
			clause = &plan.Boost{Node: clause, By: max(c.closeness, 0)}
		}
		either.Should[i] = clause
	}
	if len(found) == 0 {
		return plan.None{}
	}
	return either
}

// Closeness returns the share of a term that its edits leave, which may be negative.
func (x *Expansion) Closeness(term []byte, edits int) float32 {
	if edits == 0 {
		return 1
	}
	return 1 - float32(edits)/float32(min(utf8.RuneCount(term), x.Length))
}

type candidate struct {
	term      []byte
	closeness float32
	docs      int
}

func bestFirst(a, b candidate) int {
	if a.closeness != b.closeness {
		return cmp.Compare(b.closeness, a.closeness)
	}
	return bytes.Compare(a.term, b.term)
}

// find returns the terms, from the best.
func (x *Expansion) find(shard *plan.Shard) (best []candidate) {
	limit := plan.MaxClauses + 1
	if x.Best > 0 {
		limit = min(x.Best, plan.MaxClauses)
	}
	var texts []byte
	shard.Each(func(seg *plan.Segment) {
		field := seg.Field(x.Field)
		if field == nil {
			return
		}
		for cursor, edits := range x.Near(field.Terms(), shard.CheckContext) {
			c := candidate{term: cursor.Term(), closeness: x.Closeness(cursor.Term(), edits)}
			switch at, known := slices.BinarySearchFunc(best, c, bestFirst); {
			case known:
				best[at].docs += cursor.Docs()
			case at < limit:
				texts = append(texts, c.term...)
				c.term, c.docs = slices.Clip(texts[len(texts)-len(c.term):]), cursor.Docs()
				best = slices.Insert(best[:min(len(best), limit-1)], at, c)
			case edits == 0:
				return // no later term is closer
			}
		}
	})
	plan.CheckClauses(len(best))
	return best
}
