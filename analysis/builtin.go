package analysis

import (
	"maps"
	"math"
	"slices"
)

// Plugin adds types of components to a [Registry]. Each map goes from a type's name to its factory.
// Settings can define a component of the type, or name the type to use it without parameters.
//
// The server that restores an index must know the same types, and give the same tokens.
type Plugin struct {
	Analyzers   map[string]func(*Params) *Analyzer
	Tokenizers  map[string]func(*Params) Tokenizer
	Filters     map[string]func(*Params) Filter
	CharFilters map[string]func(*Params) CharFilter
}

// Replaces returns the built-in types that the plugin has its own of, in order.
func (p Plugin) Replaces() []string {
	return slices.Concat(sharedKeys(p.Analyzers, builtin.Analyzers), sharedKeys(p.Tokenizers, builtin.Tokenizers), sharedKeys(p.Filters, builtin.Filters),
		sharedKeys(p.CharFilters, builtin.CharFilters))
}

func sharedKeys[V any](a, b map[string]V) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(key string) bool {
		_, shared := b[key]
		return !shared
	})
}

// builtin starts with the basic types. The files of the others add theirs, in init.
var builtin = Plugin{
	CharFilters: map[string]func(*Params) CharFilter{},
	Analyzers: map[string]func(*Params) *Analyzer{
		"standard": func(p *Params) *Analyzer {
			return NewAnalyzer(standardTokenizer{maxLength: tokenLength(p)}, lowercase, stopWords(p, nil, "stopwords_case"))
		},
		"simple":     func(*Params) *Analyzer { return NewAnalyzer(letterTokenizer, lowercase) },
		"whitespace": func(*Params) *Analyzer { return NewAnalyzer(whitespaceTokenizer(defaultTokenLength)) },
		"keyword":    func(*Params) *Analyzer { return NewAnalyzer(keywordTokenizer{}) },
		"stop": func(p *Params) *Analyzer {
			return NewAnalyzer(letterTokenizer, lowercase, stopWords(p, englishStopWords, "stopwords_case"))
		},
		"english": func(p *Params) *Analyzer {
			// The server removes possessives before it lower-cases, with the same result.
			return NewAnalyzer(standardTokenizer{maxLength: defaultTokenLength}, lowercase, possessiveFilter{},
				stopWordsOf(p, "english"), stemExclusion(p), porterFilter{})
		},
	},
	Tokenizers: map[string]func(*Params) Tokenizer{
		"standard":   func(p *Params) Tokenizer { return standardTokenizer{maxLength: tokenLength(p)} },
		"letter":     func(*Params) Tokenizer { return letterTokenizer },
		"lowercase":  func(*Params) Tokenizer { return lowercaseTokenizer },
		"whitespace": func(p *Params) Tokenizer { return whitespaceTokenizer(tokenLength(p)) },
		"keyword": func(p *Params) Tokenizer { //nolint:unparam // it takes the empty struct for nil
			p.Int("buffer_size", 256, 1, maxTokenLength) // It has no effect on the token.
			return keywordTokenizer{}
		},
	},
	Filters: map[string]func(*Params) Filter{
		"uppercase":      func(*Params) Filter { return uppercase },
		"trim":           func(*Params) Filter { return trimFilter{} },
		"porter_stem":    func(*Params) Filter { return porterFilter{} },
		"asciifolding":   func(p *Params) Filter { return foldingFilter{p.Bool("preserve_original", false)} },
		"keyword_marker": newKeywordMarker,
		"stop": func(p *Params) Filter {
			if !p.Bool("remove_trailing", true) {
				p.Refuse("remove_trailing: false is not supported")
			}
			return stopWords(p, englishStopWords, "ignore_case")
		},
	},
}

func tokenLength(p *Params) int {
	return p.Int("max_token_length", defaultTokenLength, 1, maxTokenLength)
}

func positionGap(p *Params) int {
	return p.Int("position_increment_gap", defaultPositionGap, 0, math.MaxInt32)
}

// wordList reads a list for which the string _none_ means empty. In an array it is just a word.
func wordList(p *Params, key string, fallback []string) []string {
	if p.unread[key] == "_none_" {
		p.take(key)
		return nil
	}
	return p.List(key, fallback)
}

func newKeywordMarker(p *Params) Filter {
	words, given := p.Words("keywords")
	pattern, byPattern := p.scalar("keywords_pattern")
	if given == byPattern {
		p.Refuse("either keywords_pattern or keywords must be given")
	}
	if byPattern {
		if p.Bool("ignore_case", false) {
			p.Refuse("the server does not apply ignore_case to keywords_pattern; start that with (?i)")
		}
		return patternMarker{compiled(p, pattern, 0)}
	}
	return keywordMarker{newWordSet(words, p.Bool("ignore_case", false))}
}
