package language

import (
	"unicode"
	"unicode/utf8"
)

// Rules are written with escapes, because editors reorder the signs between letters of this script.
const arabicMarks = "\u0640 \u064b \u064c \u064d \u064e \u064f \u0650 \u0651 \u0652"

var (
	arabicLetters  = spell("\u0622,\u0623,\u0625>\u0627 \u0649>\u064a \u0629>\u0647 " + arabicMarks)
	persianLetters = spell("\u06cc,\u06d2>\u064a \u06a9>\u0643 \u06c0,\u06c1>\u0647 \u0654")
	soraniLetters  = spell("\u064a,\u0649>\u06cc \u0643>\u06a9 \u0629>\u06d5 \u06be>\u0647 \u0692>\u0695 " + arabicMarks)
)

// NormalArabic drops vowel marks, and unites the forms of alef, yeh and heh.
func NormalArabic(w *Word) { w.respell(arabicLetters) }

// NormalPersian writes Arabic's letters in place of Persian's variants.
func NormalPersian(w *Word) { w.respell(persianLetters) }

// NormalSorani unites the spellings of Central Kurdish.
func NormalSorani(w *Word) {
	const heh, ae, reh, trilledReh, nonJoiner = '\u0647', '\u06d5', '\u0631', '\u0695', '\u200c'
	for rest := w.restart(); len(rest) > 0; {
		switch unit := rune(rest[0]); {
		case unit == heh && len(rest) == 1:
			w.units = append(w.units, ae)
		case unit == reh && w.size() == 0:
			w.units = append(w.units, trilledReh)
		case unit == nonJoiner && w.back(1) == heh:
			w.units[w.size()-1] = ae
		case !unicode.Is(unicode.Cf, unit):
			w.respellNext(soraniLetters, rest)
		}
		rest = rest[1:]
	}
}

var (
	arabicArticles  = []string{"ال", "وال", "بال", "كال", "فال", "لل"}
	arabicSuffixes  = []string{"ها", "ان", "ات", "ون", "ين", "يه", "ية", "ه", "ة", "ي"}
	persianSuffixes = []string{"ات", "ان", "ترين", "تر", "يي", "ي", "ها", "\u200c"}
)

// arabic is light10, by Leah Larkey, Lisa Ballesteros and Margaret Connell.
func arabic(w *Word) {
	prefix := 0
	if w.size() > 3 && w.at(0) == '\u0648' { // "and"
		prefix = 1
	}
	for _, article := range arabicArticles {
		if n := utf8.RuneCountInString(article); w.size() >= n+2 && w.has(0, article) {
			prefix = n
		}
	}
	w.remove(0, prefix)
	stripEach(w, arabicSuffixes)
}

func persian(w *Word) { stripEach(w, persianSuffixes) }

// stripEach removes each suffix in turn, if that leaves two units.
func stripEach(w *Word, suffixes []string) {
	for _, suffix := range suffixes {
		if w.size() >= utf8.RuneCountInString(suffix)+2 {
			w.swap(suffix, "")
		}
	}
}

var (
	soraniPostposition = firstOf("5: \u062f\u0627 4: \u0646|\u0627 6: \u06d5\u0648\u06d5")
	soraniPossessive   = firstOf("6: \u0645\u0627\u0646 \u06cc\u0627\u0646 \u062a\u0627\u0646")
	soraniEnding       = firstOf("+4: \u06ce\u06a9\u06cc \u06cc\u06d5\u06a9\u06cc \u06ce\u06a9 \u06cc\u06d5\u06a9 \u06d5\u06a9\u06d5 \u06a9\u06d5 \u06d5\u06a9\u0627\u0646 \u06a9\u0627\u0646 \u06cc\u0627\u0646\u06cc \u0627\u0646\u06cc \u06cc\u0627\u0646 \u0627\u0646 \u06cc\u0627\u0646\u06d5 \u0627\u0646\u06d5" +
		" 5: \u0627,\u06d5|\u06cc\u06d5 4: \u06d5 \u06cc")
)
