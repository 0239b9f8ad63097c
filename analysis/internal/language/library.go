package language

import (
	"unicode/utf16"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	englishLibrary "github.com/blevesearch/snowballstem/english"
	italianLibrary "github.com/blevesearch/snowballstem/italian"
	romanianLibrary "github.com/blevesearch/snowballstem/romanian"
)

// The library has Snowball's stemmers as they were in 2017. It serves for those that have changed little or not at all.

// standIns is where a unit is moved that the library would not count as one letter: half a pair, or U+FFFD.
const standIns = 0xF0000

func (w *Word) stemWith(stem func(*snowballstem.Env) bool) {
	w.text = w.text[:0]
	for _, unit := range w.units {
		r := rune(unit)
		if utf16.IsSurrogate(r) || r == utf8.RuneError {
			r += standIns
		}
		w.text = utf8.AppendRune(w.text, r)
	}
	w.library.SetCurrent(string(w.text))
	stem(&w.library)
	w.units = w.units[:0]
	for _, r := range w.library.Current() {
		w.units = append(w.units, uint16(r))
	}
}

func fromLibrary(stem func(*snowballstem.Env) bool) Algorithm {
	return func(w *Word) { w.stemWith(stem) }
}

// english10 keeps the doubled consonant of add, egg and off.
func english10(w *Word) {
	start := 0
	if w.at(0) == '\'' {
		start = 1
	}
	short := in("aeo", w.at(start)) && in("bdfgmnprt", w.at(start+1)) && w.at(start+1) == w.at(start+2)
	if w.stemWith(englishLibrary.Stem); short && w.size() == 2 {
		w.units = append(w.units, w.units[1])
	}
}

// italian10 keeps divano apart from diva.
func italian10(w *Word) {
	if w.equals("divano") {
		w.cut(1)
	} else {
		w.stemWith(italianLibrary.Stem)
	}
}

var (
	smallCedillas = spell(`ș>ş ț>ţ`)
	smallCommas   = spell(`ş>ș ţ>ț`)
)

// romanian10 reads commas and cedillas alike, and writes commas.
func romanian10(w *Word) {
	w.respell(smallCedillas)
	w.stemWith(romanianLibrary.Stem)
	w.respell(smallCommas)
}
