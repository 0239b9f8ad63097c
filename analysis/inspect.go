package analysis

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
)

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
			stages = append(stages, Stage{name, &Analyzer{tokenizer: r.tokenizer, filters: r.filters[:i], positionGap: a.positionGap}})
		}
	}
	return stages
}

// MindsKeywords reports whether one of the built-in filters that the analyzer has sets or obeys [Tokens.IsKeyword].
func (a *Analyzer) MindsKeywords() bool {
	return slices.ContainsFunc(a.filters, func(f Filter) bool {
		switch f.(type) {
		case keywordMarker, porterFilter:
			return true
		}
		return false
	})
}

// TokenType returns the server's type for a token, such as "<ALPHANUM>", from the text at the token's offsets.
func (a *Analyzer) TokenType(text []byte) string {
	if _, isStandard := a.tokenizer.(standardTokenizer); !isStandard {
		return "word"
	}
	const emoji = inFirstEmoji | afterFirstStyle | inSkinTone | inNextEmoji | afterNextStyle | afterTags | inKeycap | inFlag
	reached := atStart
	for at, r := range string(text) {
		if reached = reached.step(chars.Of(r).Class()); at == 0 && '0' <= r && r <= '9' {
			reached |= inKey // A digit's keycap ends where a number would, so only its type tells them apart.
		}
	}
	switch first, _ := utf8.DecodeRune(text); {
	case reached&emoji != 0:
		return "<EMOJI>"
	case reached&inSoutheast != 0:
		return "<SOUTHEAST_ASIAN>"
	case reached&inIdeograph == 0:
		return wordType(text)
	case unicode.Is(unicode.Hiragana, first):
		return "<HIRAGANA>"
	}
	return "<IDEOGRAPHIC>"
}

// wordType tells numbers, and words in one of two scripts, from other words.
func wordType(word []byte) string {
	var digits, hangul, katakana, connectors, others bool
	for _, r := range string(word) {
		switch chars.Of(r).Class() {
		case chars.Numeric:
			digits = true
		case chars.Katakana:
			katakana = true
		case chars.Connector, chars.MidLetter, chars.MidBoth, chars.SingleQuote:
			connectors = true
		case chars.Letter, chars.Hebrew, chars.LetterEmoji:
			isHangul := unicode.Is(unicode.Hangul, r)
			hangul, others = hangul || isHangul, others || !isHangul
		}
	}
	switch {
	case others:
	case !hangul && !katakana:
		return "<NUM>"
	case digits || connectors:
	case !katakana:
		return "<HANGUL>"
	case !hangul:
		return "<KATAKANA>"
	}
	return "<ALPHANUM>"
}
