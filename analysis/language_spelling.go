package analysis

import (
	"bytes"
	"strings"

	"github.com/shardsmith/shardsmith/analysis/internal/language"
)

// spellings has the filters that respell each term, keywords too, by their names.
var spellings = map[string]struct {
	algorithm    language.Algorithm
	changesASCII bool
}{
	"arabic_normalization":       {language.NormalArabic, false},
	"bengali_normalization":      {language.NormalBengali, false},
	"decimal_digit":              {language.ASCIIDigits, false},
	"german_normalization":       {language.NormalGerman, true},
	"hindi_normalization":        {language.NormalHindi, false},
	"indic_normalization":        {language.NormalIndic, false},
	"persian_normalization":      {language.NormalPersian, false},
	"scandinavian_folding":       {language.FoldScandinavian, true},
	"scandinavian_normalization": {language.NormalScandinavian, true},
	"serbian_normalization":      {language.NormalSerbian, false},
	"sorani_normalization":       {language.NormalSorani, false},
}

func init() {
	for name := range spellings {
		builtin.Filters[name] = func(*Params) Filter { return spelling(name) }
	}
	builtin.Filters["lowercase"] = func(p *Params) Filter {
		if name, given := p.scalar("language"); given {
			return lowercaseOf(p, name)
		}
		return lowercase
	}
	builtin.Filters["apostrophe"] = func(*Params) Filter { return apostropheFilter{} }
	builtin.Filters["elision"] = newElisionFilter
}

type spellingFilter struct {
	*wordEditor
	changesASCII bool
}

func spelling(name string) Filter {
	return spellingFilter{newWordEditor(name, spellings[name].algorithm), spellings[name].changesASCII}
}

func (spellingFilter) Normalizes() bool { return true }

func (f spellingFilter) Filter(t *Tokens) {
	w := workspace[wordWorkspace](t)
	for i := range t.Terms {
		if f.changesASCII || !isASCII(t.Term(i)) {
			f.edit(t, w, i)
		}
	}
}

func lowercaseOf(p *Params, name string) Filter {
	var algorithm language.Algorithm
	switch strings.ToLower(name) {
	case "greek":
		algorithm = language.LowerGreek
	case "irish":
		algorithm = language.LowerIrish
	case "turkish":
		algorithm = language.LowerTurkish
	default:
		p.Refuse("language must be greek, irish or turkish, not %q", name)
		return lowercase
	}
	return spellingFilter{newWordEditor("lowercase "+strings.ToLower(name), algorithm), true}
}

// cutApostrophe returns the places before and after a term's first apostrophe, which are 0 if it has none.
func cutApostrophe(term []byte) (before, after int) {
	const curly = "’"
	for i, b := range term {
		if b == '\'' {
			return i, i + 1
		} else if b == curly[0] && bytes.HasPrefix(term[i:], []byte(curly)) {
			return i, i + len(curly)
		}
	}
	return 0, 0
}

// apostropheFilter ends each term before its first apostrophe.
type apostropheFilter struct{}

func (apostropheFilter) Filter(t *Tokens) {
	for i, s := range t.Terms {
		if before, after := cutApostrophe(t.Term(i)); after > 0 {
			t.Terms[i].End = s.Start + uint32(before)
		}
	}
}

// elisionFilter removes an article and its apostrophe from the start of each term.
type elisionFilter struct{ articles *wordSet }

func (elisionFilter) Normalizes() bool { return true }

func (f elisionFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		if before, after := cutApostrophe(t.Term(i)); after > 0 && f.articles.contains(t, t.Term(i)[:before]) {
			t.Terms[i].Start += uint32(after)
		}
	}
}

const frenchArticles = "l m t qu n s j d c jusqu quoiqu lorsqu puisqu"

func elisionOf(articles string) Filter {
	return elisionFilter{newWordSet(strings.Fields(articles), true)}
}

func newElisionFilter(p *Params) Filter {
	if p.byName {
		return elisionOf(frenchArticles)
	}
	articles, given := inlineOrFile(p, "articles")
	if !given {
		p.Refuse("articles or articles_path must be given")
	}
	return elisionFilter{newWordSet(articles, p.Bool("articles_case", false))} // True means that case is ignored.
}
