// Package breaks answers: where do sentences and words end?
//
// Its answers are those of java.text.BreakIterator in the root locale, whose rules are not Unicode's.
// The machines here were found by experiment, and the conformance tests hold them to a real server.
// Offsets count UTF-16 units.
package breaks

import (
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// Text finds the boundaries of one text, no further than it is asked to. Its zero value is ready for [Text.Reset].
type Text struct {
	classes          []class // of each unit
	bytes            []int32 // the byte offset of each unit and of the end, or nothing if they are the same
	sentences, words []int32 // the boundaries found so far, from 0
}

// Reset starts on a text.
func (t *Text) Reset(text string) {
	t.sentences, t.words, t.bytes = append(t.sentences[:0], 0), append(t.words[:0], 0), t.bytes[:0]
	classes, all := slices.Grow(t.classes[:0], len(text))[:len(text)], byte(0)
	for i := range classes {
		classes[i], all = latin1[text[i]], all|text[i]
	}
	if t.classes = classes; all < utf8.RuneSelf {
		return
	}
	t.classes = classes[:0]
	for i, r := range text {
		t.classes, t.bytes = append(t.classes, classOf(r)), append(t.bytes, int32(i))
		if utf16.RuneLen(r) == 2 {
			t.classes, t.bytes = append(t.classes, trail), append(t.bytes, int32(i+utf8.RuneLen(r)))
		}
	}
	t.bytes = append(t.bytes, int32(len(text)))
}

// Len returns the length of the text.
func (t *Text) Len() int { return len(t.classes) }

// Byte returns the byte offset of an offset, rounded up to a whole character.
func (t *Text) Byte(offset int) int {
	if len(t.bytes) == 0 {
		return offset
	}
	return int(t.bytes[offset])
}

// Offset returns the offset of a byte offset.
func (t *Text) Offset(byteOffset int) int {
	if len(t.bytes) == 0 {
		return byteOffset
	}
	after, _ := slices.BinarySearch(t.bytes, int32(byteOffset+1))
	return after - 1
}

// Sentence returns the sentence that holds a unit.
func (t *Text) Sentence(unit int) (start, end int) { return t.around(unit, &t.sentences, sentenceEnd) }

// Word returns the word, number, run of spaces or other character that holds a unit.
func (t *Text) Word(unit int) (start, end int) {
	// A letter after a space always starts a word, and in most texts one is near.
	const near = 32
	for end = unit; end > max(unit-near, 0); end-- {
		if t.classes[end].word == alphabetic && t.classes[end-1].word == space {
			for end <= unit {
				start, end = end, end+wordEnd(t.classes[end:])
			}
			return start, end
		}
	}
	return t.around(unit, &t.words, wordEnd)
}

func (t *Text) around(unit int, known *[]int32, length func([]class) int) (start, end int) {
	for last := int((*known)[len(*known)-1]); last <= unit; {
		last += length(t.classes[last:])
		*known = append(*known, int32(last))
	}
	after, _ := slices.BinarySearch(*known, int32(unit+1))
	return int((*known)[after-1]), int((*known)[after])
}

// Cut returns the whole characters among the first units of a text.
func Cut(text string, units int) string {
	if len(text) <= units {
		return text
	}
	for i, r := range text {
		if units -= utf16.RuneLen(r); units < 0 {
			return text[:i]
		}
	}
	return text
}
