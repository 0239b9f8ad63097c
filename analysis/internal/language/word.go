// Package language answers: what is the stem, or the normal spelling, of a word in one language?
//
// Each algorithm is a function that edits a [Word], mostly by the tables of rules that step.go describes.
// Its output is the server's, whose oddities it therefore has too. CREDITS.md in the folder above names the authors.
package language

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
)

// Word is a term under change. It counts UTF-16 units, as the server does. One serves many terms, in one goroutine.
type Word struct {
	units  []uint16
	starts [regions]int // of each region, as marked before any suffix went
	last   *rule        // the latest that was applied

	spare   []uint16
	text    []byte
	library snowballstem.Env
}

// An Algorithm edits a word.
type Algorithm func(*Word)

// Append appends what an algorithm makes of term to out.
func (w *Word) Append(out, term []byte, algorithm Algorithm) []byte {
	w.load(term)
	algorithm(w)
	return w.appendText(out)
}

func (w *Word) load(text []byte) {
	w.units = w.units[:0]
	for _, r := range string(text) {
		w.units = utf16.AppendRune(w.units, r)
	}
}

// appendText writes half a surrogate pair as U+FFFD, which is what the server indexes for it.
func (w *Word) appendText(out []byte) []byte {
	for i := 0; i < len(w.units); {
		r := w.runeAt(i)
		out, i = utf8.AppendRune(out, r), i+utf16.RuneLen(r)
	}
	return out
}

// runeAt returns the code point that starts at unit i.
func (w *Word) runeAt(i int) rune {
	r := rune(w.units[i])
	if utf16.IsSurrogate(r) {
		return utf16.DecodeRune(r, w.at(i+1))
	}
	return r
}

func (w *Word) size() int { return len(w.units) }

// at returns unit i, or -1 outside the word.
func (w *Word) at(i int) rune {
	if uint(i) >= uint(len(w.units)) {
		return -1
	}
	return rune(w.units[i])
}

// back returns the nth unit from the end, or -1.
func (w *Word) back(n int) rune { return w.at(len(w.units) - n) }

// in reports whether a set has a unit, which may be -1.
func in(set string, unit rune) bool { return strings.ContainsRune(set, unit) }

func isLetter(unit rune) bool { return unit >= 0 && chars.Of(unit)&chars.IsLetter != 0 }

func (w *Word) allLetters() bool {
	return !slices.ContainsFunc(w.units, func(unit uint16) bool { return !isLetter(rune(unit)) })
}

func (w *Word) count(set string) (n int) {
	for _, unit := range w.units {
		if in(set, rune(unit)) {
			n++
		}
	}
	return n
}

// has reports whether text is at unit i.
func (w *Word) has(i int, text string) bool {
	for _, r := range text {
		if w.at(i) != r {
			return false
		}
		i++
	}
	return true
}

func (w *Word) endsIn(suffix string) bool {
	return w.has(w.size()-utf8.RuneCountInString(suffix), suffix)
}

func (w *Word) equals(text string) bool {
	return w.size() == utf8.RuneCountInString(text) && w.has(0, text)
}

// doubled reports whether the nth unit from the end repeats the one before it.
func (w *Word) doubled(n int) bool { return w.size() > n && w.back(n) == w.back(n+1) }

func (w *Word) cut(n int) { w.units = w.units[:len(w.units)-n] }

func (w *Word) remove(i, n int) { w.units = slices.Delete(w.units, i, i+n) }

func (w *Word) add(text string) {
	for _, r := range text {
		w.units = utf16.AppendRune(w.units, r)
	}
}

func (w *Word) set(text string) {
	w.units = w.units[:0]
	w.add(text)
}

// swap replaces a suffix, if the word has it.
func (w *Word) swap(suffix, replacement string) bool {
	if !w.endsIn(suffix) {
		return false
	}
	w.cut(utf8.RuneCountInString(suffix))
	w.add(replacement)
	return true
}

// restart empties the word and returns what it held, so that it can be written anew.
func (w *Word) restart() []uint16 {
	w.units, w.spare = w.spare[:0], w.units
	return w.spare
}

// squeeze leaves one of each run of a unit that may not repeat.
func (w *Word) squeeze(single func(unit rune) bool) {
	w.units = slices.CompactFunc(w.units, func(a, b uint16) bool { return a == b && single(rune(a)) })
}

// A region is a part of a word, from its marked start to the end, in which suffixes may go.
type region int

// The Snowball algorithms define R1, R2 and RV.
const (
	whole region = iota
	r1
	r2
	rv
	regions
)

// past returns the place after the first unit from i on that is a vowel, or that is none. It is the end if there is no such unit.
func (w *Word) past(i int, vowels string, vowel bool) int {
	for ; i < w.size(); i++ {
		if in(vowels, w.at(i)) == vowel {
			return i + 1
		}
	}
	return w.size()
}

// markRegions starts R1 after the first consonant that follows a vowel, R2 after the next, and RV after the first vowel.
func (w *Word) markRegions(vowels string) {
	w.starts[rv] = w.past(0, vowels, true)
	w.starts[r1] = w.past(w.starts[rv], vowels, false)
	w.starts[r2] = w.past(w.past(w.starts[r1], vowels, true), vowels, false)
}

// markGermanicRegions leaves at least three units before R1.
func (w *Word) markGermanicRegions(vowels string) {
	w.markRegions(vowels)
	w.starts[r1] = max(w.starts[r1], 3)
}

// shield turns unit i into upper case, in which it counts as a consonant.
func (w *Word) shield(i int) { w.units[i] -= 'a' - 'A' }

// shieldSemivowels shields each letter of one set after a vowel, and of another between two.
func (w *Word) shieldSemivowels(vowels, after, between string) {
	for i := 1; i < w.size(); i++ {
		w.shieldSemivowel(i, vowels, after, between)
	}
}

func (w *Word) shieldSemivowel(i int, vowels, after, between string) {
	if (in(after, w.at(i)) || in(between, w.at(i)) && in(vowels, w.at(i+1))) && in(vowels, w.at(i-1)) {
		w.shield(i)
	}
}
