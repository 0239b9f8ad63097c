package highlight

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/segment"
)

// clause is a part of a query that tokens can match: a pattern, or one or more words.
type clause struct {
	field     string
	boost     float32
	pattern   plan.Pattern
	accepts   func(term []byte) bool    // for the pattern
	closeness func(term []byte) float32 // for a fuzzy one
	words     []plan.Word
	slop      int
	// phrase is false for a bare term. prefix says that the last word holds prefixes.
	phrase, prefix bool
	// graph, if there is one, is what the words are of. openEnds says which of them hold prefixes.
	graph    *plan.GraphPhrase
	openEnds []bool
	// opaque marks what lies under a node in which the server's unified highlighter seeks no phrases.
	opaque bool

	// origin is the position from which the server counts a phrase's gaps. If a word can be one of several
	// terms, those before the first word count too.
	origin int

	slot int // the first of its slots in the lexicon, of which it has one for each word, or one for the pattern
}

// collector lists the clauses of a query that seek in some fields, in order.
type collector struct {
	accepts func(field string) bool
	plain   bool
	clauses []clause
}

// collect adds the clauses of a node. c holds what they inherit.
func (k *collector) collect(node plan.Node, c clause) {
	switch n := node.(type) {
	case *plan.Term:
		c.field, c.words = n.Field, []plan.Word{{Terms: [][]byte{n.Term}}}
	case *plan.Phrase:
		c.field, c.words, c.slop, c.phrase, c.prefix = n.Field, n.Words, n.Slop, true, n.LastField != ""
		if !slices.ContainsFunc(n.Words, func(word plan.Word) bool { return len(word.Terms) > 1 }) {
			c.origin = n.Words[0].Position
		}
	case *plan.PhrasePrefix:
		c.field, c.words, c.slop, c.phrase, c.prefix = n.Field, n.Words, n.Slop, true, true
		if !k.plain { // which expands the prefix first
			c.origin = n.Words[0].Position
		}
	case *plan.GraphPhrase:
		c.setGraph(n)
	case *filter.Expansion:
		c.field = n.Field
		c.setPattern(n, n.Automaton)
	case *filter.Terms:
		if c.field = n.Field.Name; n.Unmarked {
			return
		}
		c.setPattern(n, n.Choice)
		if spans, _ := n.Choice.(filter.Spans); !spans.Listed() && n.Field.Postings != segment.NoPostings && n.Field.DocValues {
			k.add(c) // The server has a range twice, for the index and for the column, and so counts its matches twice.
		}
	case plan.Parent:
		c.enter(n)
		for _, child := range n.Children() {
			k.collect(child, c)
		}
		return
	default:
		return
	}
	k.add(c)
}

func (k *collector) add(c clause) {
	if k.accepts(c.field) {
		k.clauses = append(k.clauses, c)
	}
}

// enter notes what a parent's children inherit.
func (c *clause) enter(parent plan.Parent) {
	switch n := parent.(type) {
	case *plan.Boost:
		c.boost *= n.By
	case *scoring.FunctionScore, *scoring.ScriptScore, *plan.Blend:
		c.opaque = true
	}
}

// setPattern makes the clause a pattern, or an opaque term if the pattern has only one and is not fuzzy.
func (c *clause) setPattern(pattern plan.Pattern, choice filter.Choice) {
	var term []byte
	var only bool
	switch choice := choice.(type) {
	case *automaton.Automaton:
		edits := choice.Meter()
		c.accepts = func(term []byte) bool { return edits(term) >= 0 }
		if fuzzy, _ := pattern.(*filter.Expansion); fuzzy != nil && fuzzy.Length > 0 {
			c.closeness = func(term []byte) float32 { return fuzzy.Closeness(term, edits(term)) }
		} else {
			term, only = choice.Only()
		}
	case filter.Spans:
		if c.accepts, only = choice.Accepts, len(choice) == 1 && choice.Listed(); only {
			term = choice[0].From
		}
	}
	if only {
		c.words, c.opaque = []plan.Word{{Terms: [][]byte{term}}}, true
	} else {
		c.pattern = pattern
	}
}

// holdsPrefixes reports whether the terms of a word are prefixes.
func (c *clause) holdsPrefixes(word int) bool {
	return c.prefix && word == len(c.words)-1 || c.graph != nil && c.openEnds[word]
}

// weight returns what a term that the clause matches counts for in the plain highlighter.
func (c *clause) weight(term []byte) float32 {
	if c.closeness == nil {
		return c.boost
	}
	return c.boost * c.closeness(term)
}

// settleOpaque does with opaque clauses what the server's unified highlighter does. Beside a phrase that
// it can see they are lost, and without one their words match anywhere.
func settleOpaque(clauses []clause) (settled []clause) {
	strict := slices.ContainsFunc(clauses, func(c clause) bool { return c.phrase && !c.opaque })
	for _, c := range clauses {
		if c.opaque && c.pattern == nil {
			if strict {
				continue
			}
			var whole []plan.Word
			for i, word := range c.words {
				if !c.holdsPrefixes(i) {
					whole = append(whole, word)
				}
			}
			c.words, c.phrase, c.prefix, c.graph, c.openEnds = whole, false, false, nil, nil
		}
		settled = append(settled, c)
	}
	return settled
}
