package mapping

import (
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/segment"
)

// This file holds the fields that index a text once more, so that prefixes and phrases are found sooner:
// those of index_prefixes, of index_phrases and of search_as_you_type.

// The types of subfields, which no mapping can name.
var (
	prefixType = &fieldType{name: "prefix", class: textClass, kind: String}
	phraseType = &fieldType{name: "phrase", class: textClass, kind: String}
)

// subfield says what a subfield makes of its parent's tokens.
type subfield struct {
	words int // in each shingle, or 0
	// The lengths of the prefixes, or 0.
	shortest, longest int
}

// textSubfields reads index_prefixes and index_phrases.
func (c *compiler) textSubfields(n *node, p *params) {
	if p.unread["index_prefixes"] == nil {
		p.take("index_prefixes")
	} else {
		lengths := newParams(p.where+": index_prefixes", p.object("index_prefixes"), c.problems)
		s := subfield{shortest: lengths.count("min_chars", 2), longest: lengths.count("max_chars", 5)}
		lengths.finish()
		if s.shortest < 1 || s.shortest > s.longest || s.longest >= 20 || !n.indexed {
			p.refuse(`"index_prefixes" needs an indexed field, and 1 <= "min_chars" <= "max_chars" <= 19`)
		} else {
			sub := c.subfield(n, "_index_prefix", prefixType, s, n.analyzer.Prefixes(s.shortest, s.longest))
			if sub.positionGap = n.positionGap; sub.field.Postings == segment.Freqs {
				sub.field.Postings = segment.Docs
			}
		}
	}
	if p.flag("index_phrases", false) {
		if n.field.Postings < segment.Positions {
			p.refuse(`"index_phrases" needs indexed positions`)
		}
		c.subfield(n, "_index_phrase", phraseType, subfield{words: 2}, phraseType.shingles(n.analyzer, 2))
	}
}

// gapsOfSubfields follows Elasticsearch, where they have the field's own gap, but never its analyzer's.
func (c *compiler) gapsOfSubfields(n *node, given bool) {
	const usual = 100
	if c.dialect != Elasticsearch {
		return
	}
	for _, sub := range n.subfields {
		if sub.positionGap = usual; given {
			sub.positionGap = n.positionGap
		}
	}
}

// typingSubfields reads what only search_as_you_type has.
func (c *compiler) typingSubfields(n *node, p *params) {
	const longestPrefix = 20
	most := p.count("max_shingle_size", 3)
	if most < 2 || most > 4 || !n.indexed {
		p.refuse(`search_as_you_type needs an indexed field, and a "max_shingle_size" from 2 to 4`)
		return
	}
	for words := 2; words <= most; words++ {
		c.subfield(n, "_"+strconv.Itoa(words)+"gram", n.typ, subfield{words: words}, n.typ.shingles(n.analyzer, words))
	}
	c.subfield(n, "_index_prefix", prefixType, subfield{most, 1, longestPrefix}, n.analyzer.ShinglePrefixes(most, longestPrefix))
}

func (c *compiler) subfield(parent *node, name string, typ *fieldType, s subfield, analyzer *analysis.Analyzer) *node {
	field := *parent.field
	field.Name, field.Norms = joinPath(parent.path, name), field.Norms && typ != prefixType
	n := &node{
		name: name, path: field.Name, typ: typ, field: &field, indexed: true, scope: parent.scope, subfield: s, similarity: parent.similarity,
		analyzer: analyzer, positionGap: analyzer.PositionGap(), definition: object{"type": typ.name},
	}
	parent.subfields, c.nodes = append(parent.subfields, n), append(c.nodes, n)
	return n
}

// shingles returns the analyzer of a subfield of this type that holds shingles.
func (t *fieldType) shingles(a *analysis.Analyzer, words int) *analysis.Analyzer {
	if t == phraseType {
		return a.Shingles(words, "_")
	}
	return a.Shingles(words, "")
}

// ShinglesOf returns the analyzer that makes the terms of one of [Field.Shingles] from the tokens of another.
func (f *Field) ShinglesOf(a *analysis.Analyzer) *analysis.Analyzer {
	return f.node.typ.shingles(a, f.node.words)
}

func (n *node) hasSubfield(name string) bool {
	return slices.ContainsFunc(n.subfields, func(sub *node) bool { return sub.name == name })
}

// Prefixes is the subfield that has the starts of a text field's terms.
type Prefixes struct {
	*Field
	// Of is the text field.
	Of *Field
	// Shortest and Longest are their lengths in characters.
	Shortest, Longest int
}

// linkSubfields completes a text field and its subfields.
func (c *catalog) linkSubfields(f *Field) {
	for _, n := range f.node.subfields {
		sub := c.byPath[n.path]
		sub.Parent, sub.Subfield = f.Path, true
		sub.SearchAnalyzer, sub.QuoteAnalyzer = f.SearchAnalyzer, f.QuoteAnalyzer
		if n.typ != phraseType && n.words > 0 {
			sub.SearchAnalyzer = n.typ.shingles(f.SearchAnalyzer, n.words)
			if sub.QuoteAnalyzer = sub.SearchAnalyzer; n.typ == prefixType {
				sub.QuoteAnalyzer = f.SearchAnalyzer
			}
		}
		sub.searchAnalysis = f.SearchAnalysis()
		if n.typ == prefixType {
			f.Prefixes = &Prefixes{sub, f, n.shortest, n.longest}
			sub.Prefixes = f.Prefixes
		} else {
			f.Shingles = append(f.Shingles, sub)
		}
	}
	for _, sub := range f.Shingles {
		if sub.node.typ == typingType {
			sub.Prefixes = f.Prefixes
		}
	}
}
