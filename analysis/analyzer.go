// Package analysis answers: which terms does a text hold?
//
// An [Analyzer] is a [Tokenizer] and a chain of [Filter] values, each of which works on all the
// [Tokens] of a text at once. A [Registry] builds analyzers and normalizers from index settings.
// Terms, positions and offsets are those of OpenSearch, except that offsets count bytes.
package analysis

import "slices"

// defaultPositionGap is the server's position_increment_gap.
const defaultPositionGap = 100

// A Tokenizer cuts text into tokens. It must be safe for concurrent use.
type Tokenizer interface {
	// Tokenize adds the tokens of text to t, which is empty. See [Tokens.Add].
	Tokenize(t *Tokens, text []byte)
}

// A Filter changes, removes or adds tokens. It must be safe for concurrent use.
type Filter interface {
	// Filter edits t. See [Tokens.SetTerm] and [Tokens.Remove].
	Filter(t *Tokens)
}

// A NormalizingFilter is a filter that a normalizer may be able to use.
type NormalizingFilter interface {
	Filter
	// Normalizes reports whether the filter always turns one token into exactly one.
	Normalizes() bool
}

// Analyzer turns text into tokens. It is immutable and safe for concurrent use.
type Analyzer struct {
	tokenizer   Tokenizer
	filters     []Filter
	positionGap int
	recipe      *recipe // nil unless it is a custom one
}

// NewAnalyzer returns the analyzer that applies filters, in order, to the tokens of tokenizer.
func NewAnalyzer(tokenizer Tokenizer, filters ...Filter) *Analyzer {
	if s, ok := tokenizer.(standardTokenizer); ok && len(filters) > 0 && filters[0] == Filter(lowercase) {
		s.lowercase = true
		tokenizer, filters = s, filters[1:]
	}
	return &Analyzer{tokenizer: tokenizer, filters: slices.DeleteFunc(slices.Clone(filters), hasNoEffect), positionGap: defaultPositionGap}
}

func hasNoEffect(filter Filter) bool {
	switch f := filter.(type) {
	case stopFilter:
		return len(f.words.all) == 0
	case keywordMarker:
		return len(f.words.all) == 0
	}
	return false
}

var standard = NewAnalyzer(standardTokenizer{maxLength: defaultTokenLength}, lowercase)

// Standard returns the standard analyzer: Unicode's words, in lower case.
func Standard() *Analyzer { return standard }

// Analyze replaces the content of t with the tokens of text, which is valid UTF-8 and shorter than
// 1 GiB. It allocates only while t grows.
func (a *Analyzer) Analyze(t *Tokens, text []byte) {
	t.reset()
	a.tokenizer.Tokenize(t, text)
	for _, f := range a.filters {
		f.Filter(t)
	}
}

// PositionGap returns how many positions lie between two values of a field that does not set its
// own position_increment_gap.
func (a *Analyzer) PositionGap() int { return a.positionGap }

// Normalizer rewrites a keyword as a whole. It is immutable and safe for concurrent use.
type Normalizer struct {
	analyzer *Analyzer
	builtIn  bool
}

// Normalize returns the normal form of value, which is valid UTF-8. The result is valid until t's next use.
func (n *Normalizer) Normalize(t *Tokens, value []byte) []byte {
	n.analyzer.Analyze(t, value)
	return t.Term(0)
}
