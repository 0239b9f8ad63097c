// Package analysis answers: which terms does a text hold?
//
// An [Analyzer] is a chain of [CharFilter] values, a [Tokenizer] and a chain of [Filter] values, each of which works on all the
// [Tokens] of a text at once. A [Registry] builds analyzers and normalizers from index settings.
// Terms, positions and offsets are those of OpenSearch, except that offsets count bytes unless [Tokens.InUnits] is set.
//
// Each file named tokenizer_*, charfilter_*, filter_* or language_* adds its own types to the built-in ones. It reads
// their settings and moves tokens; an algorithm or a table of any size has a package under internal.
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
	// Filter edits t. See [Tokens.SetTerm], [Tokens.Remove] and [Tokens.Rewrite].
	Filter(t *Tokens)
}

// A NormalizingFilter is a filter that a normalizer may be able to use.
type NormalizingFilter interface {
	Filter
	// Normalizes reports whether the filter always turns one token into exactly one.
	Normalizes() bool
}

// Needs is a set of attributes that tokens have only on demand.
type Needs uint8

// The attributes that a filter can need.
const (
	// NeedsOffsets gives the filter offsets in UTF-16 units of the original text.
	NeedsOffsets Needs = 1 << iota
	NeedsTypes
)

// A NeedyFilter reads offsets or types, or computes offsets. Any other filter only passes them on.
type NeedyFilter interface {
	Filter
	Needs() Needs
}

// Analyzer turns text into tokens. It is immutable and safe for concurrent use.
type Analyzer struct {
	charFilters []CharFilter
	tokenizer   Tokenizer
	filters     []Filter
	needs       Needs
	normal      *Normalizer // unless nil, what [Analyzer.Normalizer] returns
	bare        *Analyzer   // unless nil, a faster one for callers that want only terms and positions
	positionGap int
	recipe      *recipe // nil unless it is a custom one
}

// NewAnalyzer returns the analyzer that applies filters, in order, to the tokens of tokenizer.
func NewAnalyzer(tokenizer Tokenizer, filters ...Filter) *Analyzer {
	if s, ok := tokenizer.(standardTokenizer); ok && len(filters) > 0 && filters[0] == Filter(lowercase) {
		s.lowercase = true
		tokenizer, filters = s, filters[1:]
	}
	a := chainOf(nil, tokenizer, slices.DeleteFunc(slices.Clone(filters), hasNoEffect))
	a.bare = fuseBigrams(tokenizer, a.filters)
	return a
}

// chainOf returns the analyzer with just these parts.
func chainOf(charFilters []CharFilter, tokenizer Tokenizer, filters []Filter) *Analyzer {
	a := &Analyzer{charFilters: charFilters, tokenizer: tokenizer, filters: filters, positionGap: defaultPositionGap}
	for _, f := range filters {
		if needy, ok := f.(NeedyFilter); ok {
			a.needs |= needy.Needs()
		}
	}
	return a
}

// WithCharFilters returns a copy of the analyzer that first applies filters to the text, in order.
func (a *Analyzer) WithCharFilters(filters ...CharFilter) *Analyzer {
	with := *a
	with.charFilters = slices.Concat(filters, a.charFilters)
	return &with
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
// 1 GiB. It allocates only while t grows. See also [Tokens.Err].
func (a *Analyzer) Analyze(t *Tokens, text []byte) {
	t.reset()
	if a.needs != 0 || len(a.charFilters) > 0 || t.InUnits {
		a.analyzeInUnits(t, text)
		return
	}
	t.EndOffset = uint32(len(text))
	a.tokenizer.Tokenize(t, text)
	t.apply(a.filters)
}

// analyzeInUnits gives the filters what they need, and the caller what it wants.
func (a *Analyzer) analyzeInUnits(t *Tokens, text []byte) {
	wantOffsets, wantTypes := t.WantOffsets, t.WantTypes
	if a.bare != nil && len(a.charFilters) == 0 && !wantOffsets && !wantTypes && !t.InUnits {
		a.bare.Analyze(t, text)
		return
	}
	t.WantOffsets, t.WantTypes = wantOffsets || a.needs&NeedsOffsets != 0, wantTypes || a.needs&NeedsTypes != 0
	filtered := t.filterText(a.charFilters, text)
	if a.tokenizer.Tokenize(t, filtered); t.WantOffsets {
		t.offsetsToUnits(filtered, t.edits[:len(a.charFilters)])
	}
	if t.apply(a.filters); a.needs&NeedsOffsets != 0 {
		t.checkOrder()
	}
	if t.WantOffsets, t.WantTypes = wantOffsets, wantTypes; !wantOffsets {
		t.Offsets = t.Offsets[:0]
	} else if !t.InUnits {
		t.offsetsToBytes(text)
	}
}

func (t *Tokens) apply(filters []Filter) {
	for i := 0; i < len(filters) && t.spend(len(t.Bytes)+len(t.Terms)*tokenCost); i++ {
		filters[i].Filter(t)
	}
	if t.err != nil {
		t.empty()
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
// It is empty if [Tokens.Err] is set.
func (n *Normalizer) Normalize(t *Tokens, value []byte) []byte {
	if n.analyzer.Analyze(t, value); len(t.Terms) == 0 {
		return nil
	}
	return t.Term(0)
}
