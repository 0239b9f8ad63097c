package filter

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// SourcePhrase matches a phrase in a field without positions, with the score 1. It analyses the source of each
// document that has all of the words.
type SourcePhrase struct {
	mapping *mapping.Mapping
	field   *mapping.Field
	phrase  plan.Phrase
	// expansions is how many of a document's terms the last word stands for if it holds prefixes, and else 0.
	expansions int
	words      plan.Bool
}

// NewSourcePhrase returns the node of a phrase, which may have just one word. With isPrefix, it is a [plan.PhrasePrefix].
func NewSourcePhrase(m *mapping.Mapping, f *mapping.Field, phrase plan.Phrase, isPrefix bool, maxExpansions int) *SourcePhrase {
	p := &SourcePhrase{mapping: m, field: f, phrase: phrase}
	if isPrefix {
		p.expansions = max(maxExpansions, 1)
	}
	for i, word := range phrase.Words {
		either := new(plan.Bool)
		for _, term := range word.Terms {
			if isPrefix && i == len(phrase.Words)-1 {
				either.Should = append(either.Should, &Terms{Field: f.Segment, Choice: automaton.Prefix(string(term), false)})
			} else {
				either.Should = append(either.Should, &plan.Term{Field: f.Path, Term: term})
			}
		}
		p.words.Filter = append(p.words.Filter, either)
	}
	return p
}

// Children implements [plan.Parent].
func (p *SourcePhrase) Children() []plan.Node { return p.words.Filter }

func (p *SourcePhrase) String() string {
	if p.expansions > 0 {
		return fmt.Sprintf("InSource(%v* (%d))", &p.phrase, p.expansions)
	}
	return fmt.Sprintf("InSource(%v)", &p.phrase)
}

// Weigh implements [plan.Node].
func (p *SourcePhrase) Weigh(shard *plan.Shard, boost float32, _ bool) plan.Weight {
	words := p.words.Weigh(shard, 1, false)
	return shard.ConstantWeight(p, boost, func(seg *plan.Segment) plan.Matcher {
		candidates := words.Open(seg)
		if candidates == nil || len(p.phrase.Words) == 1 {
			return candidates
		}
		return &sourceReader{Matcher: candidates, SourcePhrase: p, seg: seg, parser: p.mapping.NewParser(), finder: p.phrase.Finder()}
	})
}

// sourceReader is a [SourcePhrase] in one segment.
type sourceReader struct {
	plan.Matcher // of the candidates
	*SourcePhrase
	seg *plan.Segment

	stored native.StoredBuffer
	parser *mapping.Parser
	parsed segment.Document
	root   int // one more than the document that has been parsed
	tokens analysis.Tokens
	finder *plan.Finder
	// The document's tokens that may be part of the phrase.
	found []plan.Token
	terms []byte
}

// Narrow implements [plan.Costly].
func (r *sourceReader) Narrow(in window.Set) window.Set { return r.Matcher.Match(in) }

func (r *sourceReader) Match(in window.Set) window.Set {
	mem := r.seg.Scratch()
	candidates := mem.List(r.Narrow(in))
	kept := window.Make[uint16](mem, len(candidates))[:0]
	for _, doc := range candidates {
		r.seg.Shard.CheckContext()
		if r.read(in.Base() + int(doc)); r.hasPhrase() {
			kept = append(kept, doc)
		}
	}
	return in.OfList(kept)
}

// read fills found.
func (r *sourceReader) read(doc int) {
	root, start := doc, uint32(0)
	if r.mapping.HasNested() {
		root = LevelOf(r.seg, "").Parent(doc)
	}
	if r.root != root+1 {
		r.parse(root)
	}
	r.found, r.terms = r.found[:0], r.terms[:0]
	for text := range r.parsed.Texts(root-doc, r.field.Segment) {
		r.field.Analyzer.Analyze(&r.tokens, text)
		fault.Check(r.tokens.Err())
		for i := range r.tokens.Terms {
			if term := r.tokens.Term(i); r.finder.Seeks(term) || r.completes(term) {
				r.terms = append(r.terms, term...)
				r.found = append(r.found, plan.Token{Term: r.terms[len(r.terms)-len(term):], Position: start + r.tokens.Position(i)})
			}
		}
		start += r.tokens.End + uint32(r.field.PositionGap)
	}
}

func (r *sourceReader) parse(root int) {
	source := []byte("{}")
	for _, v := range r.seg.Stored(root, &r.stored) {
		if v.Field == mapping.FieldSource {
			source = v.Bytes
		}
	}
	err := r.parser.Scan(source)
	if unused := []byte("0"); err == nil {
		_, err = r.parser.Parse(mapping.Meta{ID: unused, Routing: unused, Accepted: true}, &r.parsed)
	}
	if err != nil {
		fault.Refuse(fault.QueryShard, "a phrase in [%s] needs a source that the mapping no longer takes: %v", r.field.Path, err)
	}
	r.root = root + 1
}

// completes reports whether a term starts with one of the last word's prefixes.
func (r *sourceReader) completes(term []byte) bool {
	last := r.phrase.Words[len(r.phrase.Words)-1]
	return r.expansions > 0 && slices.ContainsFunc(last.Terms, func(prefix []byte) bool { return bytes.HasPrefix(term, prefix) })
}

func (r *sourceReader) hasPhrase() bool {
	if r.expansions == 0 {
		return r.finder.Finds(r.seg.Shard, r.found)
	}
	var terms [][]byte
	for _, t := range r.found {
		if r.completes(t.Term) {
			terms = append(terms, t.Term)
		}
	}
	slices.SortFunc(terms, bytes.Compare)
	terms = slices.CompactFunc(terms, bytes.Equal)
	expanded := r.phrase
	expanded.Words = slices.Clone(expanded.Words)
	expanded.Words[len(expanded.Words)-1].Terms = terms[:min(len(terms), r.expansions)]
	return expanded.Finder().Finds(r.seg.Shard, r.found)
}
