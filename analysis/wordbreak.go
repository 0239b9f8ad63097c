package analysis

import "github.com/shardsmith/shardsmith/analysis/internal/chars"

// The standard tokenizer takes the longest word, emoji, ideograph or Southeast Asian run that starts
// at its cursor, and skips a code point where none does. This file states those shapes as steps
// between places, and turns them into a deterministic automaton.

// places is a set of the points that a token in the making may have reached.
type places uint32

const (
	atStart places = 1 << iota

	inPrefix // connectors before a word
	inLetters
	inNumber
	inKatakana
	inSuffix // connectors after a part of a word
	afterLetterMid
	afterNumberMid
	afterHebrew
	afterHebrewQuote
	afterAbbreviation // Hebrew with its quote

	inIdeograph
	inSoutheast

	beforeFirstEmoji // joiners with no emoji before them
	inFirstEmoji
	afterFirstStyle
	inSkinTone
	afterLink // the joiner between two emoji
	beforeNextEmoji
	inNextEmoji
	afterNextStyle
	inTags
	afterTags
	inKey
	afterKeyStyle
	inKeycap
	inHalfFlag
	inFlag

	// complete is where a token may end.
	complete = inLetters | inNumber | inKatakana | inSuffix | afterAbbreviation | inIdeograph | inSoutheast |
		inFirstEmoji | afterFirstStyle | inSkinTone | inNextEmoji | afterNextStyle | afterTags | inKeycap | inFlag
	// takesAnyMark is where marks and style selectors attach to what came before (rule WB4 of UAX #29).
	takesAnyMark = inPrefix | inLetters | inNumber | inKatakana | inSuffix | afterLetterMid | afterNumberMid |
		afterHebrew | afterHebrewQuote | afterAbbreviation | inIdeograph | inSoutheast | inHalfFlag | inFlag
	// takesMark is where marks do.
	takesMark = takesAnyMark | inFirstEmoji | inSkinTone | inNextEmoji | inKey | inKeycap
)

// step returns the places that a code point of class c leads to.
func (from places) step(c chars.Class) (to places) {
	move := func(sources, target places) {
		if from&sources != 0 {
			to |= target
		}
	}
	const open = atStart | inPrefix | inSuffix
	const alphanumeric = inLetters | inNumber | afterAbbreviation
	emoji := func() {
		move(atStart|beforeFirstEmoji, inFirstEmoji)
		move(afterLink|beforeNextEmoji, inNextEmoji)
	}

	switch c {
	case chars.Letter, chars.Hebrew, chars.LetterEmoji:
		move(open|alphanumeric|afterLetterMid, inLetters)
	case chars.Numeric:
		move(open|alphanumeric|afterNumberMid, inNumber)
	case chars.MidBoth, chars.SingleQuote:
		move(inLetters, afterLetterMid)
		move(inNumber, afterNumberMid)
	case chars.Mark, chars.SoutheastMark, chars.Joiner, chars.Keycap, chars.Tag, chars.TagEnd, chars.SkinTone:
		to = from & takesMark
	case chars.TextStyle, chars.EmojiStyle:
		to = from & takesAnyMark
	}

	switch c {
	case chars.Hebrew:
		move(open|alphanumeric, afterHebrew)
		move(afterHebrewQuote, afterAbbreviation)
	case chars.SingleQuote:
		move(afterHebrew, afterAbbreviation)
	case chars.DoubleQuote:
		move(afterHebrew, afterHebrewQuote)
	case chars.MidLetter:
		move(inLetters, afterLetterMid)
	case chars.MidNumber:
		move(inNumber, afterNumberMid)
	case chars.Katakana:
		move(open|inKatakana, inKatakana)
	case chars.Connector:
		move(atStart|inPrefix, inPrefix)
		move(alphanumeric|inKatakana|inSuffix, inSuffix)
	case chars.Ideograph:
		move(atStart, inIdeograph)
	case chars.Southeast, chars.SoutheastMark:
		move(atStart|inSoutheast, inSoutheast)
	case chars.Emoji, chars.LetterEmoji:
		emoji()
	case chars.SkinTone:
		move(atStart|afterLink, inSkinTone)
	case chars.Joiner:
		move(atStart|beforeFirstEmoji, beforeFirstEmoji)
		move(inFirstEmoji|afterFirstStyle|inSkinTone|inNextEmoji|afterNextStyle, afterLink)
		move(afterLink|beforeNextEmoji, beforeNextEmoji)
	case chars.EmojiStyle:
		move(inFirstEmoji, afterFirstStyle)
		move(inNextEmoji, afterNextStyle)
		move(inKey, afterKeyStyle)
	case chars.Tag:
		move(afterFirstStyle|inTags, inTags)
	case chars.TagEnd:
		move(inTags, afterTags)
	case chars.KeySymbol:
		move(atStart, inKey)
	case chars.Keycap:
		move(inKey|afterKeyStyle, inKeycap)
	case chars.Regional:
		move(atStart, inHalfFlag)
		move(inHalfFlag, inFlag)
	}
	return to
}

// A state numbers a set of places. Its lowest bit tells whether a token may end there.
type state uint8

const (
	deadState  state = 0
	startState state = 2
)

// transitions gives the next state by class and state.
var transitions = func() (table [chars.Classes][256]state) {
	states := map[places]state{0: deadState, atStart: startState}
	for queue := []places{atStart}; len(queue) > 0; queue = queue[1:] {
		for c := range chars.Class(chars.Classes) {
			to := queue[0].step(c)
			if _, known := states[to]; !known {
				states[to] = state(2*len(states)) | state(min(to&complete, 1))
				queue = append(queue, to)
			}
			table[c][states[queue[0]]] = states[to]
		}
	}
	return table
}()
