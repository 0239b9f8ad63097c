// Package chars answers: how does the server treat this code point?
//
// Its tables are fixed, so that terms do not change with the Unicode version of the Go toolchain.
package chars

//go:generate sh -c "$(../../../tools/opensearch java 2.19.1)/bin/java -cp \"$(../../../tools/opensearch home 2.19.1)/lib/*\" Generate.java > tables.new && mv tables.new tables.go"

import "unicode"

// Class groups the code points that the standard tokenizer treats alike.
type Class uint8

// The classes refine the Word_Break values of Unicode's UAX #29. Generate.java has the same order.
const (
	Other         Class = iota
	Letter              // a
	Hebrew              // א
	LetterEmoji         // ℹ, both a letter and an emoji
	Numeric             // 1
	Katakana            // カ
	Connector           // _
	MidLetter           // :
	MidNumber           // ,
	MidBoth             // .
	SingleQuote         // '
	DoubleQuote         // "
	Ideograph           // Han and Hiragana, a token each
	Southeast           // Thai, Lao, Khmer and others that are written without spaces
	SoutheastMark       // their combining marks
	Mark                // other combining and formatting characters
	Joiner              // U+200D
	TextStyle           // U+FE0E
	EmojiStyle          // U+FE0F
	Keycap              // U+20E3
	Tag                 // U+E0020 to U+E007E
	TagEnd              // U+E007F
	SkinTone            // U+1F3FB to U+1F3FF
	Emoji               // 😀
	Regional            // half of a flag
	KeySymbol           // # and *

	// Classes is a power of two above every class.
	Classes = 32
)

// Properties holds a code point's class and flags.
type Properties uint8

// The flags of Properties.
const (
	IsLetter     Properties = Classes << iota // Java's Character.isLetter
	IsWhitespace                              // Java's Character.isWhitespace
	HasLower                                  // ToLower changes it
)

// Class returns the word-break class.
func (p Properties) Class() Class { return Class(p % Classes) }

// Of returns the properties of the valid code point r.
func Of(r rune) Properties { return properties[r] }

// CaseMap maps single code points, as Java's Character does. It holds the distance to each result.
type CaseMap [0x1F000]int32

// ToLower and ToUpper are the two case maps.
var ToLower, ToUpper CaseMap

// Map returns r in the map's case.
func (m *CaseMap) Map(r rune) rune {
	if uint(r) < uint(len(m)) {
		return r + m[r]
	}
	return r
}

// Fold returns the ASCII text that stands for r, or "" if r is ASCII or has none.
func Fold(r rune) string {
	if uint(r) < uint(len(foldNumbers)) && foldNumbers[r] != 0 {
		return folds[foldNumbers[r]-1].to
	}
	return ""
}

// A run gives the properties of the code points from first up to the next run.
type run struct {
	first      rune
	properties Properties
}

type fold struct {
	from rune
	to   string
}

// The flat tables are mostly zero pages that are never touched.
var (
	properties  [unicode.MaxRune + 1]Properties
	foldNumbers [0x10000]uint16
)

func init() {
	for i, run := range runs[:len(runs)-1] {
		if run.properties != 0 {
			for r := run.first; r < runs[i+1].first; r++ {
				properties[r] = run.properties
			}
		}
	}
	for _, pair := range &lowerPairs {
		ToLower[pair[0]] = pair[1] - pair[0]
		properties[pair[0]] |= HasLower
	}
	for _, pair := range &upperPairs {
		ToUpper[pair[0]] = pair[1] - pair[0]
	}
	for i, f := range &folds {
		foldNumbers[f.from] = uint16(i + 1)
	}
}
