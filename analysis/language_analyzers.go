package analysis

import (
	"bytes"
	"strings"

	"github.com/shardsmith/shardsmith/analysis/internal/language"
)

func init() {
	for name := range strings.FieldsSeq(`arabic armenian basque bengali brazilian bulgarian catalan cjk czech danish dutch estonian
		finnish french galician german greek hindi hungarian indonesian irish italian latvian lithuanian norwegian portuguese romanian
		russian sorani spanish swedish turkish`) {
		builtin.Analyzers[name] = func(p *Params) *Analyzer { return ofWords(languageFilters(p, name)...) }
	}
	builtin.Analyzers["chinese"] = func(*Params) *Analyzer { return ofWords(lowercase, stopFilter{newWordSet(englishStopWords, false)}) }
	builtin.Analyzers["persian"] = newPersianAnalyzer
	builtin.Analyzers["snowball"] = newSnowballAnalyzer
}

func ofWords(filters ...Filter) *Analyzer {
	return NewAnalyzer(standardTokenizer{maxLength: defaultTokenLength}, filters...)
}

// languageFilters returns a language's chain. It has lowercase first, where the tokenizer does its work, wherever
// that gives the same tokens as the server's order.
func languageFilters(p *Params, name string) []Filter {
	stop := stopWordsOf(p, name)
	switch name { // These two take no exclusions.
	case "cjk":
		return []Filter{lowercase, newWidthFilter(), bigramFilter{scripts: allScripts}, stop}
	case "greek":
		return []Filter{lowercaseOf(p, name), stop, stemmer(p, name)}
	}
	keep := stemExclusion(p)
	switch name {
	case "arabic":
		return []Filter{lowercase, spelling("decimal_digit"), stop, spelling("arabic_normalization"), keep, stemmer(p, name)}
	case "bengali", "hindi":
		return []Filter{
			lowercase, spelling("decimal_digit"), keep, spelling("indic_normalization"), spelling(name + "_normalization"), stop, stemmer(p, name),
		}
	case "catalan":
		return []Filter{lowercase, elisionOf("d l m n s t"), stop, keep, stemmer(p, name)}
	case "dutch":
		return []Filter{lowercase, stop, keep, overrides(p, "fiets=>fiets", "bromfiets=>bromfiets", "ei=>eier", "kind=>kinder"), stemmer(p, name)}
	case "french":
		return []Filter{lowercase, elisionOf(frenchArticles), stop, keep, stemmer(p, "light_french")}
	case "german":
		return []Filter{lowercase, stop, keep, spelling("german_normalization"), stemmer(p, "light_german")}
	case "irish":
		mutations := stopFilter{newWordSet([]string{"h", "n", "t"}, true)}
		return []Filter{mutations, elisionOf("d m b"), lowercaseOf(p, name), stop, keep, stemmer(p, name)}
	case "italian":
		articles := elisionOf("c l all dall dell nell sull coll pell gl agl dagl degl negl sugl un m t s v d")
		return []Filter{lowercase, articles, stop, keep, stemmer(p, "light_italian")}
	case "portuguese", "spanish":
		return []Filter{lowercase, stop, keep, stemmer(p, "light_"+name)}
	case "romanian":
		if p.env.Lucene >= 10 {
			return []Filter{lowercase, stop, spellingFilter{newWordEditor("commas", language.NormalRomanian), false}, keep, stemmer(p, name)}
		}
	case "sorani":
		return []Filter{lowercase, spelling("sorani_normalization"), spelling("decimal_digit"), stop, keep, stemmer(p, name)}
	case "turkish":
		return []Filter{apostropheFilter{}, lowercaseOf(p, name), stop, keep, stemmer(p, name)}
	}
	return []Filter{lowercase, stop, keep, stemmer(p, name)}
}

func newPersianAnalyzer(p *Params) *Analyzer {
	normal := []Filter{lowercase, spelling("decimal_digit"), spelling("arabic_normalization"), spelling("persian_normalization")}
	filters := append(normal[:len(normal):len(normal)], stopWordsOf(p, "persian"))
	if p.env.Lucene >= 10 {
		filters = append(filters, stemmer(p, "persian"))
	}
	return ofWords(filters...).normalizingWith(normal...).WithCharFilters(nonJoinerFilter{})
}

// nonJoinerFilter writes a space for each zero-width non-joiner.
type nonJoinerFilter struct{}

func (nonJoinerFilter) FilterText(e *Edit, text []byte) {
	for found := true; found; {
		var before []byte
		before, text, found = bytes.Cut(text, []byte("\u200c"))
		if e.Text = append(e.Text, before...); found {
			e.Text = append(e.Text, ' ')
		}
	}
}

func newSnowballAnalyzer(p *Params) *Analyzer {
	name := snowballName(p)
	filters, stopped := []Filter{lowercase}, ""
	switch name {
	case "English":
		filters, stopped = append(filters, possessiveFilter{}), "english"
	case "Porter":
		filters = append(filters, possessiveFilter{})
	case "Dutch", "French", "German", "German2":
		stopped = strings.ToLower(strings.TrimSuffix(name, "2"))
	case "Turkish":
		filters[0] = lowercaseOf(p, name)
	}
	return ofWords(append(filters, stopWordsOf(p, stopped), snowball(p, name))...).normalizingWith()
}
