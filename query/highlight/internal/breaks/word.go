package breaks

import "unicode"

type wordClass uint8

const (
	other wordClass = iota
	alphabetic
	digit
	space
	carriageReturn
	lineEnd
	control
	apostrophe // joins letters, and digits
	dot        // does so too, and may start a number
	dash       // joins letters
	softHyphen // does so too, but takes no marks
	comma      // joins digits
	currency   // may start a number
	percent    // may end one
	wordDanda
	mark
	hiragana
	katakana
	kanaSign // belongs to both kana
	kanaMark // does so too, and is a mark
	kanji
	format
	pairEnd
	wordClasses
)

func wordClassOf(r rune) wordClass {
	switch {
	case r == 0x3005 || 0x4e00 <= r && r <= 0x9fa5 || 0xf900 <= r && r <= 0xfa2d:
		return kanji
	case 0x3041 <= r && r <= 0x3094 || oneOf(r, "ゝゞ"):
		return hiragana
	case 0x30a1 <= r && r <= 0x30fa || oneOf(r, "ヽヾ"):
		return katakana
	case oneOf(r, "\u3099\u309a"):
		return kanaMark
	case oneOf(r, "゛゜・ー"):
		return kanaSign
	case unicode.In(r, unicode.L, unicode.Mc):
		return alphabetic
	case unicode.IsNumber(r):
		return digit
	case unicode.IsMark(r):
		return mark
	case r == '\t' || unicode.Is(unicode.Zs, r):
		return space
	case r == '\r':
		return carriageReturn
	case oneOf(r, "\n\f\u2028\u2029"):
		return lineEnd
	case oneOf(r, `"'`):
		return apostrophe
	case r == '.':
		return dot
	case r == '\u00ad':
		return softHyphen
	case r == '‧' || unicode.In(r, unicode.Pd, unicode.Pc):
		return dash
	case oneOf(r, ",\u066b"):
		return comma
	case oneOf(r, "%&¢\u066a‰‱"):
		return percent
	case r == '#' || unicode.Is(unicode.Sc, r):
		return currency
	case oneOf(r, "।॥"):
		return wordDanda
	case skipped(r, unicode.Cf):
		return format
	case unicode.In(r, unicode.Cc, unicode.Cf):
		return control
	}
	return other
}

type wordState uint8

const (
	over wordState = iota
	// The word may not end in these states.
	joinedLetters
	joinedDigits
	// It may in these.
	beginning
	complete
	inMarks
	inLetters
	inDigits
	inSpaces
	inReturn
	inDanda
	inPrefix
	atHiragana
	atKatakana
	atSign
	atKanji
	inHiragana
	inKatakana
	inKana
	inKanji
	wordStates
)

var wordMoves = func() (moves [wordStates][wordClasses]wordState) {
	on := func(from, to wordState, classes ...wordClass) {
		for _, c := range classes {
			moves[from][c] = to
		}
	}
	for state := range wordStates {
		on(state, state, format, pairEnd)
	}
	for _, state := range []wordState{inMarks, inPrefix, atHiragana, atKatakana, atSign, atKanji} {
		on(state, inMarks, mark, kanaMark)
	}
	on(beginning, inMarks, other, apostrophe, dash, comma, percent, wordDanda)
	on(beginning, complete, control, mark, softHyphen)

	for _, state := range []wordState{beginning, inSpaces} {
		on(state, inSpaces, space)
		on(state, inReturn, carriageReturn)
		on(state, complete, lineEnd)
	}
	on(inReturn, complete, lineEnd)

	for _, state := range []wordState{inLetters, inDigits, inSpaces} {
		on(state, state, mark, kanaMark)
	}
	for _, state := range []wordState{beginning, inLetters, inDigits, joinedLetters} {
		on(state, inLetters, alphabetic)
	}
	for _, state := range []wordState{beginning, inLetters, inDigits, joinedDigits, inDanda, inPrefix} {
		on(state, inDigits, digit)
	}
	on(beginning, inPrefix, currency, dot)
	on(inLetters, joinedLetters, apostrophe, dot, dash, softHyphen)
	on(inLetters, inDanda, wordDanda)
	on(inDigits, joinedDigits, apostrophe, dot, comma)
	on(inDigits, complete, percent)

	on(beginning, atHiragana, hiragana)
	on(atHiragana, inHiragana, hiragana, kanaSign)
	on(atHiragana, atHiragana, kanaMark)
	on(inHiragana, inHiragana, hiragana, kanaSign, kanaMark)
	on(beginning, atKatakana, katakana)
	on(atKatakana, inKatakana, katakana, kanaSign)
	on(atKatakana, atKatakana, kanaMark)
	on(inKatakana, inKatakana, katakana, kanaSign, kanaMark)
	on(beginning, atSign, kanaSign)
	on(beginning, inKana, kanaMark)
	on(inKana, inKana, kanaMark)
	on(atSign, atSign, kanaMark)
	for _, state := range []wordState{atSign, inKana} {
		on(state, inKana, kanaSign)
		on(state, inHiragana, hiragana)
		on(state, inKatakana, katakana)
	}
	on(beginning, atKanji, kanji)
	on(atKanji, inKanji, kanji)
	on(inKanji, inKanji, kanji)
	return moves
}()

// WordEndSeenFrom is the end of [Text.Word] as the JDK answers when it has not read up to the unit.
// It then takes the second unit of a character for a character of its own.
func (t *Text) WordEndSeenFrom(unit int) int {
	if t.classes[unit] != trail || unit == 1 {
		_, end := t.Word(unit)
		return end
	}
	return unit + 1
}

// wordEnd returns the length of a text's first word.
func wordEnd(text []class) (end int) {
	state := beginning
	for i, c := range text {
		if state = wordMoves[state][c.word]; state == over {
			break
		}
		if state >= beginning {
			end = i + 1
		}
	}
	return end
}
