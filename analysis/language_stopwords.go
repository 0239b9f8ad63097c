package analysis

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/analysis/internal/stopwords"
)

// inlineOrFile reads a list of words as the server reads stop words: the setting itself comes before its file.
func inlineOrFile(p *Params, key string) (words []string, given bool) {
	if p.Has(key) {
		p.take(key + "_path")
		return wordList(p, key, nil), true
	}
	return p.Words(key)
}

var namedList = regexp.MustCompile(`^_[a-z]+_$`)

// namedWords is [inlineOrFile] where an item such as _german_ stands for the stop words of that language.
func namedWords(p *Params, key string) (words []string, given bool) {
	items, given := inlineOrFile(p, key)
	for _, item := range items {
		if item == "_none_" || !namedList.MatchString(item) {
			words = append(words, item)
		} else if list := stopList(p, strings.Trim(item, "_")); list != nil && item != "_cjk_" { // That one has no name on the server.
			words = append(words, list...)
		} else {
			p.Refuse("stop word list %q is not supported; list its words instead", item)
		}
	}
	return words, given
}

func stopList(p *Params, language string) []string {
	if language == "english" {
		return englishStopWords
	}
	return stopwords.Of(language, p.env.Lucene)
}

func stopWords(p *Params, fallback []string, ignoreCaseKey string) Filter {
	ignoreCase := p.Bool(ignoreCaseKey, false)
	if words, given := namedWords(p, "stopwords"); given {
		return stopFilter{newWordSet(words, ignoreCase)}
	}
	return stopFilter{newWordSet(fallback, false)} // The server's default list always minds case.
}

// defaultStops holds the filters of the lists that have been used, since a search can name an analyzer.
var defaultStops sync.Map

// stopWordsOf reads the stop words of an analyzer that has those of a language by default.
func stopWordsOf(p *Params, language string) Filter {
	if p.Has("stopwords") || p.Has("stopwords_path") || p.Has("stopwords_case") {
		return stopWords(p, stopList(p, language), "stopwords_case")
	}
	key := fmt.Sprint(language, " ", p.env.Lucene)
	filter, known := defaultStops.Load(key)
	if !known {
		filter, _ = defaultStops.LoadOrStore(key, stopFilter{newWordSet(stopList(p, language), false)})
	}
	return filter.(Filter)
}
