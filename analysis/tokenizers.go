package analysis

import (
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
)

// keywordTokenizer makes one token of the whole text, even if that is empty.
type keywordTokenizer struct{}

func (keywordTokenizer) Tokenize(t *Tokens, text []byte) { t.Add(text, Span{0, uint32(len(text))}) }

// runTokenizer makes a token of each run of code points whose flag has the wanted value.
// It cuts a run as soon as that has maxLength UTF-16 units.
type runTokenizer struct {
	flag, wanted chars.Properties
	maxLength    int
	lowercase    bool
}

var (
	letterTokenizer    = runTokenizer{flag: chars.IsLetter, wanted: chars.IsLetter, maxLength: defaultTokenLength}
	lowercaseTokenizer = runTokenizer{flag: chars.IsLetter, wanted: chars.IsLetter, maxLength: defaultTokenLength, lowercase: true}
)

func whitespaceTokenizer(maxLength int) Tokenizer {
	return runTokenizer{flag: chars.IsWhitespace, maxLength: maxLength}
}

func (k runTokenizer) Tokenize(t *Tokens, text []byte) {
	t.mirror(text)
	for at := 0; at < len(text); {
		start, end := at, at
		for units := 0; at < len(text) && units < k.maxLength; end = at {
			r, size := rune(text[at]), 1
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRune(text[at:])
				units += utf16.RuneLen(r) - 1
			}
			at += size
			units++
			if chars.Of(r)&k.flag != k.wanted {
				break
			}
		}
		if end > start {
			t.Terms = append(t.Terms, Span{uint32(start), uint32(end)})
		}
	}
	t.finishMirror()
	if k.lowercase {
		lowercase.Filter(t)
	}
}
