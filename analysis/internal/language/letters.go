package language

import (
	"slices"
	"unicode"
	"unicode/utf16"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
)

const dotAbove = '\u0307'

// mapRunes maps each code point to one that is no longer, and removes those that become -1.
// The mapping gets its place, and sees the word as it was from there on.
func (w *Word) mapRunes(mapping func(r rune, i int) rune) {
	kept := w.units[:0]
	for i := 0; i < w.size(); {
		r := w.runeAt(i)
		if mapped := mapping(r, i); mapped >= 0 {
			kept = utf16.AppendRune(kept, mapped)
		}
		i += utf16.RuneLen(r)
	}
	w.units = kept
}

var greekLetters = spell("ς>σ Ά,ά>α Έ,έ>ε Ή,ή>η Ί,Ϊ,ί,ϊ,ΐ>ι Ύ,Ϋ,ύ,ϋ,ΰ>υ Ό,ό>ο Ώ,ώ>ω \u03a2>ς")

// LowerGreek also drops accents, and writes every sigma alike.
func LowerGreek(w *Word) {
	w.respell(greekLetters)
	w.mapRunes(func(r rune, _ int) rune { return chars.ToLower.Map(r) })
}

// LowerIrish puts a hyphen after the n or t that comes before a capital vowel. It leaves letters beyond U+FFFF alone.
func LowerIrish(w *Word) {
	start := 0
	if in("nt", w.at(0)) && in("AEIOUÁÉÍÓÚ", w.at(1)) {
		w.units, start = slices.Insert(w.units, 1, '-'), 2
	}
	for i := start; i < w.size(); i++ {
		w.units[i] = uint16(chars.ToLower.Map(w.at(i)))
	}
}

// LowerTurkish turns I into ı, unless one of the marks after it is a dot.
func LowerTurkish(w *Word) {
	marksEnd := 0 // of the latest I
	w.mapRunes(func(r rune, i int) rune {
		if r == dotAbove && i < marksEnd {
			return -1
		} else if r != 'I' {
			return chars.ToLower.Map(r)
		}
		lower := 'ı'
		for marksEnd = i + 1; marksEnd < w.size() && unicode.Is(unicode.Mn, w.runeAt(marksEnd)); marksEnd += utf16.RuneLen(w.runeAt(marksEnd)) {
			if w.at(marksEnd) == dotAbove {
				lower = 'i'
			}
		}
		return lower
	})
}

var dottedI = spell("İ>i\u0307")

// lowerAsString is Java's String.toLowerCase, in which İ keeps its dot and the last Σ of a word becomes ς.
func (w *Word) lowerAsString() {
	w.respell(dottedI)
	afterCased := false
	w.mapRunes(func(r rune, i int) rune {
		if r == 'Σ' && afterCased && !w.casedFollows(i+1) {
			return 'ς'
		}
		afterCased = isCased(r) || afterCased && w.continuesWord(i)
		return chars.ToLower.Map(r)
	})
}

func isCased(r rune) bool {
	return unicode.In(r, unicode.Upper, unicode.Lower, unicode.Title)
}

// continuesWord reports whether Java's word breaks let the code point at i join the letters before it.
func (w *Word) continuesWord(i int) bool {
	r := w.runeAt(i)
	if in(`'".`, r) || unicode.In(r, unicode.Pd, unicode.Pc) {
		return i+1 < w.size() && unicode.IsLetter(w.runeAt(i+1))
	}
	return unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Cf) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func (w *Word) casedFollows(i int) bool {
	for ; i < w.size() && w.continuesWord(i); i += utf16.RuneLen(w.runeAt(i)) {
		if isCased(w.runeAt(i)) {
			return true
		}
	}
	return false
}

// ASCIIDigits writes the decimal digits of every script as 0 to 9.
func ASCIIDigits(w *Word) {
	w.mapRunes(func(r rune, _ int) rune {
		if r <= '9' || !unicode.IsDigit(r) {
			return r
		}
		first := r // Unicode has digits in runs of ten, which may touch.
		for unicode.IsDigit(first - 1) {
			first--
		}
		return '0' + (r-first)%10
	})
}

// fullKana has the full-width forms of U+FF65 to U+FF9F.
var fullKana = [...]uint16{
	'・', 'ヲ', 'ァ', 'ィ', 'ゥ', 'ェ', 'ォ', 'ャ', 'ュ', 'ョ', 'ッ', 'ー', 'ア', 'イ', 'ウ', 'エ', 'オ', 'カ', 'キ', 'ク',
	'ケ', 'コ', 'サ', 'シ', 'ス', 'セ', 'ソ', 'タ', 'チ', 'ツ', 'テ', 'ト', 'ナ', 'ニ', 'ヌ', 'ネ', 'ノ', 'ハ', 'ヒ', 'フ',
	'ヘ', 'ホ', 'マ', 'ミ', 'ム', 'メ', 'モ', 'ヤ', 'ユ', 'ヨ', 'ラ', 'リ', 'ル', 'レ', 'ロ', 'ワ', 'ン', 0x3099, 0x309A,
}

const (
	firstHalfKana        = 0xFF65
	voicedMark, softMark = 0xFF9E, 0xFF9F
)

var (
	voicedKana = spell(`ウ>ヴ カ>ガ キ>ギ ク>グ ケ>ゲ コ>ゴ サ>ザ シ>ジ ス>ズ セ>ゼ ソ>ゾ タ>ダ チ>ヂ ツ>ヅ テ>デ ト>ド ハ>バ ヒ>ビ フ>ブ ヘ>ベ ホ>ボ ワ>ヷ ヰ>ヸ ヱ>ヹ ヲ>ヺ ヽ>ヾ`)
	softKana   = spell(`ハ>パ ヒ>ピ フ>プ ヘ>ペ ホ>ポ`)
)

// NormalWidth narrows full-width ASCII, and widens half-width katakana.
func NormalWidth(w *Word) {
	for _, unit := range w.restart() {
		if (unit == voicedMark || unit == softMark) && w.size() > 0 {
			marked := voicedKana
			if unit == softMark {
				marked = softKana
			}
			if r := marked.match(w.units[w.size()-1:]); r != nil {
				w.units[w.size()-1] = r.to[0]
				continue
			}
		}
		if 0xFF01 <= unit && unit <= 0xFF5E {
			unit -= 0xFF01 - '!'
		} else if firstHalfKana <= unit && unit <= softMark {
			unit = fullKana[unit-firstHalfKana]
		}
		w.units = append(w.units, unit)
	}
}
