package query

import (
	"bytes"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment"
)

// This file leads prefixes and phrases to the subfields that index them. As on the server, their scores come from there.

// indexedPrefix returns nil unless the prefix's length suits the field's subfield.
func (q Prefix) indexedPrefix(f *mapping.Field) (node plan.Node) {
	p, length := f.Prefixes, java.Length(q.Value)
	switch {
	case length > p.Longest || length < p.Shortest-1:
		return nil
	case length < p.Shortest:
		longer := filter.Expansion{Automaton: automaton.Wildcard(automaton.Quote(q.Value)+"?", q.CaseInsensitive)}
		node = &plan.Bool{Should: []plan.Node{q.Rewrite.of(p.Field, longer), q.asTerm(p.Of)}}
	default:
		node = q.asTerm(p.Field)
	}
	// The server's search_as_you_type overlooks this one constant rewrite, which is that of query strings.
	overlooked := q.Rewrite == "constant_score_blended" && f.Type == "search_as_you_type"
	if f.Path != p.Path && q.Rewrite.isConstant() && !overlooked {
		return &plan.Constant{Node: node}
	}
	return node
}

func (q Prefix) asTerm(f *mapping.Field) plan.Node {
	if q.CaseInsensitive {
		return &filter.Terms{Field: f.Segment, Choice: automaton.Folded(q.Value)}
	}
	return &plan.Term{Field: f.Path, Term: []byte(q.Value)}
}

func (r Rewrite) isConstant() bool {
	switch r {
	case "", "constant_score", "constant_score_blended", "constant_score_boolean":
		return true
	case "scoring_boolean":
	default:
		r.topTerms() // which refuses what is unknown
	}
	return false
}

func takesPhrases(f *mapping.Field) bool {
	return f.IsText() && f.Type != "prefix" && f.Type != "phrase"
}

// phraseOfText searches for the phrase of a text's tokens, in whichever structure of the field suits it.
// The text is empty if they are only one path through its graph.
func (s *textSearch) phraseOfText(e *Env, f *mapping.Field, text string, tokens []token) plan.Node {
	switch {
	case !takesPhrases(f) || s.slop < 0:
		return s.excuse(func() plan.Node { return s.refusePhrase(f) })
	case f.Type == "match_only_text" && f.Indexed:
		return s.excuse(func() plan.Node { return s.phraseInSource(e, f, tokens) })
	}
	return s.phrase(s.shingled(f, text, tokens))
}

// shingled returns the subfield and the shingles that stand for a phrase, or else f and its tokens.
func (s *textSearch) shingled(f *mapping.Field, text string, tokens []token) (*mapping.Field, []token) {
	places := tokens[len(tokens)-1].position + 1
	if f.Shingles == nil || f.Segment.Postings < segment.Positions || s.slop != 0 || places < 2 || s.shape == asPhrasePrefix && f.Type == "text" {
		return f, tokens
	}
	last := -1
	for _, t := range tokens {
		if t.position > last+1 {
			return f, tokens
		}
		last = t.position
	}
	words := min(places, len(f.Shingles)+1)
	if text == "" {
		return f.Shingles[words-2], shinglesOfPath(tokens, words)
	}
	shingles, _ := appendTokens(nil, f.Shingles[words-2].ShinglesOf(s.analyzerOf(f)), text, false)
	if len(shingles) == 0 {
		return f, tokens
	}
	return f.Shingles[words-2], shingles
}

// shinglesOfPath joins each run of so many tokens, which have one position each.
func shinglesOfPath(path []token, words int) []token {
	shingles := make([]token, len(path)-words+1)
	for i := range shingles {
		term := slices.Clone(path[i].term)
		for _, next := range path[i+1 : i+words] {
			term = append(append(term, ' '), next.term...)
		}
		shingles[i] = token{term: term, position: i}
	}
	return shingles
}

// phraseWithIndexedPrefix returns nil unless the field's subfield has all of the last word's prefixes.
func (s *textSearch) phraseWithIndexedPrefix(f *mapping.Field, words []plan.Word) plan.Node {
	p, last := f.Prefixes, words[len(words)-1].Terms
	if p == nil || s.slop > 0 || f.Type != "text" && !f.Subfield || slices.ContainsFunc(last, func(term []byte) bool {
		length := java.Length(string(term))
		return length < p.Shortest || length > p.Longest
	}) {
		return nil
	}
	switch {
	case len(words) > 1 && p.Segment.Postings >= segment.Positions:
		return &plan.Phrase{Field: f.Path, Words: words, LastField: p.Path}
	case len(words) > 1:
		return nil
	case len(last) == 1:
		return &plan.Term{Field: p.Path, Term: last[0]}
	}
	return &plan.Synonyms{Field: p.Path, Terms: slices.SortedFunc(slices.Values(last), bytes.Compare)}
}

// phraseInSource searches a match_only_text field, which has no positions.
func (s *textSearch) phraseInSource(e *Env, f *mapping.Field, tokens []token) plan.Node {
	if !e.Config.Mapping.StoresSource() {
		fault.Refuse(fault.QueryShard, "phrases in the match_only_text field [%s] need _source, and the index keeps none", f.Path)
	}
	if !sourceHasTexts(e.Config.Mapping, f) {
		fault.Refuse(fault.QueryShard, "phrases in the match_only_text field [%s] need what the mapping's _source includes or excludes leave out", f.Path)
	}
	phrase := plan.Phrase{Field: f.Path, Words: wordsOf(tokens, s.noGaps && s.shape == asPhrase), Slop: s.slop}
	return filter.NewSourcePhrase(e.Config.Mapping, f, phrase, s.shape == asPhrasePrefix, s.expansions())
}

// sourceHasTexts reports whether the stored source gives each document the texts that it was indexed with.
func sourceHasTexts(m *mapping.Mapping, f *mapping.Field) bool {
	if f.Scope != "" && m.FiltersSource() { // which drops and reorders nested objects
		return false
	}
	for f.Parent != "" {
		f = m.Field(f.Parent)
	}
	return m.KeepsInSource(f.Path) && !slices.ContainsFunc(f.CopiedFrom, func(path string) bool { return !m.KeepsInSource(path) })
}
