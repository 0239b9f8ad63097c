package language

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// kstemWords has a word on each line. Some are followed by their stem, and some by "!": they are no stem of a verb.
//
//go:embed kstem.txt
var kstemWords string

var kstemDictionary = sync.OnceValue(func() map[string]string {
	entries := make(map[string]string, strings.Count(kstemWords, "\n"))
	for line := range strings.Lines(kstemWords) {
		word, note, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		entries[word] = note
	}
	return entries
})

const (
	noVerb       = "!"
	longestKstem = 49
)

// krovetz is a word in lower-case ASCII, from which suffixes go until it is in the dictionary.
type krovetz struct {
	dictionary map[string]string
	letters    [longestKstem + 8]byte
	size       int
	stem       int // the length before the suffix that was last found
}

// kstem is by Robert Krovetz.
func kstem(w *Word) {
	if w.size() < 3 || w.size() > longestKstem {
		return
	}
	k := krovetz{dictionary: kstemDictionary()}
	if w.text = w.appendText(w.text[:0]); k.isKnown(w.text) {
		k.size = copy(k.letters[:], w.text)
	} else if slices.ContainsFunc(w.text, func(b byte) bool { return b < 'a' || b > 'z' }) {
		return
	} else if k.size = copy(k.letters[:], w.text); !k.inflection() && !k.derivation() {
		w.load(k.word())
		return
	}
	if note := k.dictionary[string(k.word())]; note != "" && note != noVerb {
		w.set(note)
	} else {
		w.load(k.word())
	}
}

func (k *krovetz) word() []byte { return k.letters[:k.size] }

func (k *krovetz) isKnown(word []byte) bool {
	_, known := k.dictionary[string(word)]
	return known
}

// ends reports whether the word is a stem and this suffix.
func (k *krovetz) ends(suffix string) bool {
	k.stem = k.size - len(suffix)
	return k.stem > 0 && string(k.letters[k.stem:k.size]) == suffix
}

func (k *krovetz) stemEnds(letters string) bool {
	return bytes.HasSuffix(k.letters[:k.stem], []byte(letters))
}

// become gives the first n letters an ending, and reports whether that is a known word.
func (k *krovetz) become(n int, ending string) bool {
	k.size = n + copy(k.letters[n:], ending)
	return k.isKnown(k.word())
}

// guess is like become, but leaves the search to go on.
func (k *krovetz) guess(n int, ending string) bool {
	k.become(n, ending)
	return false
}

// try makes the word the first n letters with the first of the endings that gives a known word, if any does.
func (k *krovetz) try(n int, endings ...string) bool {
	for _, ending := range endings {
		if candidate := *k; candidate.become(n, ending) {
			*k = candidate
			return true
		}
	}
	return false
}

// tryUndoubled tries the first n letters, also without a doubled consonant, and then with endings.
func (k *krovetz) tryUndoubled(n int, endings ...string) bool {
	return k.try(n, "") || k.doubles(n) && k.try(n-1, "") || k.try(n, endings...)
}

func (k *krovetz) consonant(i int) bool {
	if k.letters[i] == 'y' {
		return i == 0 || !k.consonant(i-1)
	}
	return strings.IndexByte("aeiou", k.letters[i]) < 0
}

// doubles reports whether the first n letters end in a doubled consonant.
func (k *krovetz) doubles(n int) bool {
	return n > 1 && k.letters[n-1] == k.letters[n-2] && k.consonant(n-1)
}

func (k *krovetz) stemHasVowel() bool {
	for i := range k.stem {
		if !k.consonant(i) {
			return true
		}
	}
	return false
}

// Each method below edits the word, and reports whether the search is over.

func (k *krovetz) inflection() bool { return k.plural() || k.past() || k.progressive() }

func (k *krovetz) plural() bool {
	switch {
	case k.ends("ies"):
		return k.try(k.stem, "ie") || k.become(k.stem, "y")
	case k.ends("es"):
		return k.stem > 1 && !k.stemEnds("ss") && k.try(k.stem, "e") || k.try(k.stem, "") || k.become(k.stem, "e")
	}
	return k.size > 3 && !k.ends("ss") && !k.ends("ous") && k.ends("s") && k.become(k.stem, "")
}

// tryVerb tries the stem of a verb with and without an e.
func (k *krovetz) tryVerb() bool {
	if withE := *k; withE.become(k.stem, "e") && k.dictionary[string(withE.word())] != noVerb {
		return k.become(k.stem, "e")
	}
	return k.tryUndoubled(k.stem)
}

func (k *krovetz) past() bool {
	switch {
	case k.size < 5:
		return false
	case k.ends("ied"):
		return k.try(k.stem, "ie") || k.become(k.stem, "y")
	case !k.ends("ed") || !k.stemHasVowel():
		return false
	case k.tryVerb():
		return true
	case k.doubles(k.stem):
		return k.guess(k.stem, "")
	}
	return string(k.letters[:2]) != "un" && k.guess(k.stem, "e")
}

func (k *krovetz) progressive() bool {
	switch {
	case k.size < 6 || !k.ends("ing") || !k.stemHasVowel():
		return false
	case k.tryVerb():
		return true
	case k.doubles(k.stem) || k.consonant(k.stem-1) && k.consonant(k.stem-2):
		return k.guess(k.stem, "")
	}
	return k.guess(k.stem, "e")
}

func (k *krovetz) derivation() bool {
	if k.ity() || k.ness() || k.ion() || k.agent() || k.adverb() || k.al() {
		return true
	}
	if k.ends("ive") {
		if k.try(k.stem, "", "e") || k.stemEnds("at") && k.try(k.stem-2, "e", "") || k.try(k.stem, "ion") {
			return true
		}
	} else if k.isKnown(k.word()) && k.dictionary[string(k.word())] != noVerb {
		return true
	}
	return k.ends("ize") && k.tryUndoubled(k.stem, "e") ||
		k.ends("ment") && k.try(k.stem, "") ||
		k.ends("ble") && (k.stemEnds("a") || k.stemEnds("i")) && k.tryUndoubled(k.stem-1, "e", "ate") ||
		k.ends("ism") && k.become(k.stem, "") ||
		k.ends("ic") && k.try(k.stem, "ical", "y", "e", "") ||
		k.ends("ncy") && (k.stemEnds("e") || k.stemEnds("a")) && (k.try(k.stem, "nt") || k.become(k.stem, "nce")) ||
		k.ends("nce") && (k.stemEnds("e") || k.stemEnds("a")) && k.try(k.stem-1, "e", "")
}

func (k *krovetz) ity() bool {
	switch {
	case !k.ends("ity"):
		return false
	case k.try(k.stem, "", "e"):
		return true
	case k.stemEnds("il"):
		return k.become(k.stem-2, "le")
	case k.stemEnds("iv"):
		return k.become(k.stem, "e")
	}
	return !k.stemEnds("al") && k.isKnown(k.word()) || k.become(k.stem, "")
}

func (k *krovetz) ness() bool {
	if !k.ends("ness") {
		return false
	} else if k.stemEnds("i") {
		return k.become(k.stem-1, "y")
	}
	return k.become(k.stem, "")
}

func (k *krovetz) ion() bool {
	if k.ends("ization") {
		return k.become(k.stem, "ize")
	}
	return k.ends("ition") && k.try(k.stem, "e") || k.ends("ation") && k.try(k.stem, "ate", "e", "") ||
		k.ends("ication") && k.try(k.stem, "y") || k.ends("ion") && k.try(k.stem, "e", "")
}

func (k *krovetz) agent() bool {
	switch {
	case k.ends("izer"):
		return k.become(k.stem, "ize")
	case !k.ends("er") && !k.ends("or"):
		return false
	case k.stemEnds("i"):
		return k.try(k.stem-1, "y", "ie", "i")
	}
	return (k.doubles(k.stem) || k.stemEnds("e")) && k.try(k.stem-1, "") || k.try(k.stem+1, "") || k.try(k.stem, "", "e")
}

func (k *krovetz) adverb() bool {
	switch {
	case !k.ends("ly"):
		return false
	case k.try(k.stem, "le", "") || k.stemEnds("i") && k.try(k.stem-1, "y"):
		return true
	case k.stemEnds("ab"):
		return k.guess(k.stem, "le")
	}
	return k.guess(k.stem, "")
}

func (k *krovetz) al() bool {
	switch {
	case k.size < 4 || !k.ends("al"):
		return false
	case k.tryUndoubled(k.stem, "e", "um"):
		return true
	case k.stemEnds("ic"):
		return k.try(k.stem-2, "", "y") || k.become(k.stem, "")
	}
	return k.stemEnds("i") && (k.try(k.stem-1, "") || k.isKnown(k.word()))
}
