package plan

import (
	"cmp"
	"math"
	"slices"
)

// Blend is a [DisMax] of one word in several fields, each of which pretends that the word is about as
// common there as in the field where it is the most common. So a stray use does not score as a rare word.
type Blend struct {
	Terms      []Term
	Boosts     []float32
	TieBreaker float32
}

// Expand implements [Expander].
func (b *Blend) Expand(shard *Shard) Node {
	type use struct {
		term            *Term
		docs, fieldDocs int
	}
	terms, uses := slices.Clone(b.Terms), make([]use, 0, len(b.Terms))
	ceiling := int64(math.MaxInt32) // No field may have the word in more documents than any has tokens.
	for i := range terms {
		u := use{term: &terms[i], docs: shard.TermDocs(terms[i].Field, terms[i].Term)}
		if u.docs == 0 {
			continue
		}
		var tokens int64
		shard.Each(func(seg *Segment) {
			if field := seg.Field(u.term.Field); field != nil {
				u.fieldDocs += field.Stats.Docs
				tokens += field.Stats.Tokens
			}
		})
		uses, ceiling = append(uses, u), min(ceiling, tokens)
	}
	slices.SortFunc(uses, func(a, b use) int { return cmp.Compare(b.docs, a.docs) })
	handicap := 0 // Each step down from the most common use counts as one more document.
	for i, u := range uses {
		if i > 0 && u.docs < uses[i-1].docs {
			handicap++
		}
		u.term.Docs = min(uses[0].docs+handicap, u.fieldDocs, int(ceiling))
	}
	return b.disMax(terms)
}

func (b *Blend) disMax(terms []Term) *DisMax {
	nodes := make([]Node, len(terms))
	for i := range terms {
		nodes[i] = Boosted(&terms[i], b.Boosts[i])
	}
	return &DisMax{nodes, b.TieBreaker}
}

// Weigh implements [Node].
func (b *Blend) Weigh(shard *Shard, boost float32, scored bool) Weight {
	return b.Expand(shard).Weigh(shard, boost, scored)
}

// Children implements [Parent].
func (b *Blend) Children() []Node { return b.disMax(b.Terms).Nodes }

func (b *Blend) String() string { return "blended" + b.disMax(b.Terms).String() }
