package analysis

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/internal/regular"
)

func init() {
	builtin.Tokenizers["classic"] = func(p *Params) Tokenizer {
		return classicTokenizer{p.Int("max_token_length", defaultTokenLength, 1, math.MaxInt32)}
	}
	builtin.Filters["classic"] = func(*Params) Filter { return classicFilter{} }
	builtin.Analyzers["classic"] = func(p *Params) *Analyzer {
		if !p.byName {
			p.Refuse("the server has the classic analyzer only by name, and not as a type")
		}
		return NewAnalyzer(classicTokenizer{defaultTokenLength}, classicFilter{}, lowercase, stopFilter{newWordSet(englishStopWords, false)})
	}
}

// classicShapes are the tokens of the classic tokenizer, with the first that fits giving the type. In them, L is
// a letter, W a word of letters, digits and Thai, N one with a digit and no Thai signs, and P a sign within a number.
var classicShapes = []struct {
	Type
	pattern string
}{
	{TypeAlphanum, `W`},
	{TypeApostrophe, `L+('L+)+`},
	{TypeAcronym, `(L\.){2,}`},
	{TypeCompany, `L+[&@]L+`},
	{TypeEmail, `W([._\-]W)*@W([.\-]W)+`},
	{TypeHost, `W(\.W)+`},
	{TypeNum, `(WP)?N(PWPN)*(PW)?`}, // every other part has a digit
	{TypeCJ, "\u4e00"},
	{TypeHost, `(W\.){2,}`}, // and it loses its last dot
}

// classicGrammar has a scanner for each shape, and then one for all.
var classicGrammar = sync.OnceValue(func() (scanners []*regular.Scanner) {
	expand := strings.NewReplacer("L", "[a-zA-Z]", "W", "[a-zA-Z0-9\u0e01]+", "N", "[a-zA-Z]*[0-9][a-zA-Z0-9]*", "P", `[_/.,\-]`)
	var all []string
	for _, shape := range classicShapes {
		all = append(all, expand.Replace(shape.pattern))
	}
	for _, pattern := range append(all, strings.Join(all, "|")) {
		scanners = append(scanners, grammar(pattern, classicStandIn))
	}
	return scanners
})

func classicStandIn(r rune) rune {
	switch roles := chars.RolesOf(r); {
	case roles&chars.ClassicLetter != 0:
		return 'a'
	case roles&chars.ClassicDigit != 0:
		return '0'
	case roles&chars.ClassicIdeograph != 0:
		return '\u4e00'
	case '\u0e00' <= r && r <= '\u0e59':
		return '\u0e01'
	}
	return ' '
}

// classicTokenizer is what was the standard one before Lucene 3.1. It drops the tokens that are too long.
type classicTokenizer struct{ maxLength int }

func (k classicTokenizer) Tokenize(t *Tokens, text []byte) {
	scanners, r := classicGrammar(), startReading(t, text)
	for at := 0; at < len(text) && t.err == nil; {
		length, _ := r.longest(scanners[len(classicShapes)], text[at:])
		if length == 0 {
			at = nextChar(text, at)
			continue
		}
		token := Token{Term: text[at:][:length], Position: t.End, Offsets: Span{uint32(at), uint32(at + length)}}
		if at += length; length > k.maxLength && unitCount(token.Term) > k.maxLength {
			t.End++
			continue
		}
		if t.WantTypes || text[at-1] == '.' {
			shape := 0
			for scanners[shape].Length(token.Term) < length {
				shape++
			}
			if token.Type = classicShapes[shape].Type; shape == len(classicShapes)-1 {
				token.Term = token.Term[:length-1]
			}
		}
		t.Emit(token)
	}
}

// classicFilter removes the possessives and the dots of acronyms that the classic tokenizer has found.
type classicFilter struct{}

func (classicFilter) Needs() Needs { return NeedsTypes }

func (classicFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		switch term := t.Term(i); t.Type(i) {
		case TypeApostrophe:
			if n := len(term); n >= 2 && term[n-2] == '\'' && term[n-1]|0x20 == 's' {
				t.Terms[i].End -= 2
			}
		case TypeAcronym:
			t.SetTerm(i, slices.DeleteFunc(term, func(b byte) bool { return b == '.' }))
		}
	}
}
