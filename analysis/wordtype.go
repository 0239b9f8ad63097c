package analysis

import (
	"unicode"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
)

// standardType returns the type of a token of the standard tokenizer.
func standardType(text []byte) Type {
	switch first, size := utf8.DecodeRune(text); {
	case 'a' <= first|0x20 && first|0x20 <= 'z':
		return TypeAlphanum
	case size == len(text) && 0x4E00 <= first && first <= 0x9FA5:
		return TypeIdeographic
	case size == len(text) && 0x3041 <= first && first <= 0x3096:
		return TypeHiragana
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
		return TypeEmoji
	case reached&inSoutheast != 0:
		return TypeSoutheastAsian
	case reached&inIdeograph == 0:
		return wordType(text)
	case unicode.Is(unicode.Hiragana, first):
		return TypeHiragana
	}
	return TypeIdeographic
}

// wordType tells numbers, and words in one of two scripts, from other words.
func wordType(word []byte) Type {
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
		return TypeNum
	case digits || connectors:
	case !katakana:
		return TypeHangul
	case !hangul:
		return TypeKatakana
	}
	return TypeAlphanum
}
