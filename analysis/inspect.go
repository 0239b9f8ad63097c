package analysis

import "slices"

// This file tells people what an analyzer does. Indexing and searching use none of it.

// Stage is a custom analyzer up to one of its parts.
type Stage struct {
	// Name is that of the part.
	Name string
	*Analyzer
}

// Stages returns a custom analyzer's tokenizer, and then the same with one more filter each time.
// It returns nil for any other analyzer.
func (a *Analyzer) Stages() (stages []Stage) {
	if r := a.recipe; r != nil {
		for i, name := range r.names {
			stages = append(stages, Stage{name, chainOf(r.charFilters, r.tokenizer, r.filters[:i])})
		}
	}
	return stages
}

// CharStages returns, for each character filter of a custom analyzer, one whose only token is the text after that filter.
func (a *Analyzer) CharStages() (stages []Stage) {
	if r := a.recipe; r != nil {
		for i, name := range r.charNames {
			stages = append(stages, Stage{name, chainOf(r.charFilters[:i+1], keywordTokenizer{}, nil)})
		}
	}
	return stages
}

// MindsKeywords reports whether one of the built-in filters that the analyzer has sets or obeys [Tokens.IsKeyword].
func (a *Analyzer) MindsKeywords() bool {
	return slices.ContainsFunc(a.filters, func(f Filter) bool {
		_, minds := f.(keywordAware)
		return minds
	})
}

// keywordAware marks the filters for which the server's explanation has the attribute "keyword".
type keywordAware interface{ mindsKeywords() }

func (keywordMarker) mindsKeywords() {}
func (porterFilter) mindsKeywords()  {}
