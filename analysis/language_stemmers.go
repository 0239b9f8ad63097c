package analysis

import (
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/analysis/internal/language"
	"github.com/shardsmith/shardsmith/internal/java"
)

func init() {
	builtin.Filters["stemmer"] = func(p *Params) Filter { return stemmer(p, p.String("language", p.String("name", "porter"))) }
	builtin.Filters["snowball"] = func(p *Params) Filter {
		name := snowballName(p)
		return snowball(p, strings.ToUpper(name[:min(len(name), 1)])+name[min(len(name), 1):])
	}
	builtin.Filters["stemmer_override"] = newOverrideFilter
	builtin.Filters["kstem"] = func(p *Params) Filter { return stemmer(p, "kstem") }
	for _, name := range []string{"arabic", "czech", "persian", "russian"} {
		builtin.Filters[name+"_stem"] = func(p *Params) Filter { return stemmer(p, name) }
	}
	for _, name := range []string{"brazilian", "dutch", "french"} {
		builtin.Filters[name+"_stem"] = func(p *Params) Filter { return exclusiveStemmer{stemExclusion(p), stemmer(p, name)} }
	}
	builtin.Filters["german_stem"] = func(p *Params) Filter {
		return exclusiveStemmer{stemExclusion(p), stemFilter{newWordEditor("german_stem", language.Caumanns)}}
	}
}

// Snowball's library copies a term for each letter that it changes. So maxStemWork limits the sum of the squared
// lengths of a text's terms that are longer than any word. It admits the longest term that an index can hold.
const (
	longestWord = 1 << 10
	maxStemWork = 1 << 31
)

var errLongStems = fmt.Errorf("the terms are too long to stem: the squared lengths of those above %d bytes add up to more than %d", longestWord, int64(maxStemWork))

// stemFilter stems the terms that are not keywords.
type stemFilter struct{ *wordEditor }

func (stemFilter) mindsKeywords() {}

func (f stemFilter) Filter(t *Tokens) {
	w := workspace[wordWorkspace](t)
	for i := range t.Terms {
		if t.IsKeyword(i) {
			continue
		}
		if n := int64(t.Terms[i].End - t.Terms[i].Start); n > longestWord {
			if t.whole().stemWork += n * n; t.whole().stemWork > maxStemWork {
				t.Fail(errLongStems)
				return
			}
		}
		f.edit(t, w, i)
	}
}

// stemmer returns what the stemmer filter has under a name.
func stemmer(p *Params, name string) Filter {
	lower := strings.ToLower(name)
	switch lower {
	case "english", "porter":
		return porterFilter{}
	case "possessive_english", "possessiveenglish":
		return possessiveFilter{}
	}
	return stemFilterOf(p, name, "stemmer "+lower, language.Stemmer(lower, p.env.Lucene))
}

func snowballName(p *Params) string { return p.String("language", p.String("name", "English")) }

func snowball(p *Params, name string) Filter {
	return stemFilterOf(p, name, "snowball "+name, language.Snowball(name, p.env.Lucene))
}

func stemFilterOf(p *Params, name, key string, algorithm language.Algorithm) Filter {
	if algorithm == nil {
		p.Refuse("language %q is not supported", name)
		return porterFilter{}
	}
	return stemFilter{newWordEditor(fmt.Sprint(key, " ", p.env.Lucene), algorithm)}
}

func stemExclusion(p *Params) keywordMarker {
	return keywordMarker{newWordSet(wordList(p, "stem_exclusion", nil), false)}
}

// exclusiveStemmer is one of the older filters, which have a list of exclusions of their own.
type exclusiveStemmer struct {
	exclusions keywordMarker
	stemmer    Filter
}

func (exclusiveStemmer) mindsKeywords() {}

func (f exclusiveStemmer) Filter(t *Tokens) {
	if !hasNoEffect(f.exclusions) {
		f.exclusions.Filter(t)
	}
	f.stemmer.Filter(t)
}

// overrideFilter gives some terms their stems, and protects these from stemmers.
type overrideFilter struct {
	terms *wordSet
	stems map[string]string
}

func (*overrideFilter) mindsKeywords() {}

func (f *overrideFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		if term := t.Term(i); f.terms.contains(t, term) && !t.IsKeyword(i) {
			t.spare = append(t.spare[:0], f.stems[string(term)]...)
			t.SetTerm(i, t.spare)
			t.markKeyword(i)
		}
	}
}

func newOverrideFilter(p *Params) Filter {
	rules, given := p.Words("rules")
	if !given {
		p.Refuse("rules or rules_path must be given")
	}
	return overrides(p, rules...)
}

// overrides reads rules such as "mice, mouses => mouse". The first rule for a term wins.
func overrides(p *Params, rules ...string) Filter {
	var terms []string
	stems := map[string]string{}
	for _, rule := range rules {
		left, stem, _ := strings.Cut(rule, "=>")
		stem = java.Trim(stem)
		for term := range strings.SplitSeq(left, ",") {
			if term = java.Trim(term); term == "" || stem == "" || strings.Contains(stem, ",") || strings.Contains(stem, "=>") {
				p.Refuse(`the rule %q must have the form "word, word => stem"`, rule)
				break
			}
			if stems[term] == "" {
				terms, stems[term] = append(terms, term), stem
			}
		}
	}
	return &overrideFilter{newWordSet(terms, false), stems}
}
