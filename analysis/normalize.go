package analysis

import "slices"

// Normalizer returns what the analyzer does to a word that is not cut into tokens, such as the start of
// a prefix query: its filters that could be part of a normalizer, and no others.
func (a *Analyzer) Normalizer() *Normalizer {
	if a.normal != nil {
		return a.normal
	}
	var filters []Filter
	if s, isStandard := a.tokenizer.(standardTokenizer); isStandard && s.lowercase {
		filters = append(filters, lowercase)
	}
	for _, filter := range a.filters {
		if _, folds := filter.(foldingFilter); folds {
			filter = foldingFilter{}
		}
		if n, ok := filter.(NormalizingFilter); ok && n.Normalizes() {
			filters = append(filters, filter)
		}
	}
	charFilters := slices.DeleteFunc(slices.Clone(a.charFilters), func(f CharFilter) bool { return !charFilterNormalizes(f) })
	return &Normalizer{analyzer: chainOf(charFilters, keywordTokenizer{}, filters)}
}

// normalizingWith gives a new built-in analyzer the filters that the server normalizes its words with.
func (a *Analyzer) normalizingWith(filters ...Filter) *Analyzer {
	a.normal = &Normalizer{analyzer: chainOf(a.charFilters, keywordTokenizer{}, filters)}
	return a
}

// Analyzer returns the analyzer that makes one token of a text, in its normal form. n may be nil.
func (n *Normalizer) Analyzer() *Analyzer {
	if n == nil {
		return NewAnalyzer(keywordTokenizer{})
	}
	return n.analyzer
}

// Split returns the analyzer that cuts a text at white space, and normalizes each word. n may be nil.
// As on the server, the built-in normalizer leaves the text whole even so.
func (n *Normalizer) Split() *Analyzer {
	if n != nil && n.builtIn {
		return n.analyzer
	}
	whole := n.Analyzer()
	return chainOf(whole.charFilters, whitespaceTokenizer(defaultTokenLength), whole.filters)
}
