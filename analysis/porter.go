package analysis

import "strings"

// This is the algorithm of M. F. Porter, "An algorithm for suffix stripping" (1980), with the
// amendments that the server has: -bli in place of -abli, -logi, and no change to words of two letters.

// unit is a byte of an ASCII word or a UTF-16 unit of another.
type unit interface{ byte | uint16 }

type suffixRule struct{ suffix, replacement string }

// suffixRules lists a step's rules by the last letter of their suffix, a longer before a shorter one.
type suffixRules [26][]suffixRule

func parseSuffixRules(list string) (rules suffixRules) {
	for rule := range strings.FieldsSeq(list) {
		suffix, replacement, _ := strings.Cut(rule, ">")
		last := suffix[len(suffix)-1] - 'a'
		rules[last] = append(rules[last], suffixRule{suffix, replacement})
	}
	return rules
}

var (
	porterStep2 = parseSuffixRules(`ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al
		entli>ent eli>e ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful
		ousness>ous aliti>al iviti>ive biliti>ble logi>log`)
	porterStep3 = parseSuffixRules(`icate>ic ative alize>al iciti>ic ical>ic ful ness`)
	porterStep4 = parseSuffixRules(`al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize`)
)

// porter returns the stem of w, which it overwrites.
func porter[U unit](w []U) []U {
	if len(w) <= 2 {
		return w
	}
	w = removeInflection(w)
	if last := len(w) - 1; w[last] == 'y' && hasVowel(w[:last]) {
		w[last] = 'i'
	}
	w = replaceSuffix(w, &porterStep2, 1)
	w = replaceSuffix(w, &porterStep3, 1)
	if !hasSuffix(w, "sion") && !hasSuffix(w, "tion") {
		w = replaceSuffix(w, &porterStep4, 2)
	} else if stem := w[:len(w)-len("ion")]; measure(stem) > 1 {
		w = stem
	}
	if stem := w[:len(w)-1]; hasSuffix(w, "e") {
		if m := measure(stem); m > 1 || m == 1 && !endsShort(stem) {
			w = stem
		}
	}
	if hasSuffix(w, "ll") && measure(w) > 1 {
		w = w[:len(w)-1]
	}
	return w
}

// removeInflection is steps 1a and 1b: plurals, -ed and -ing.
func removeInflection[U unit](w []U) []U {
	if hasSuffix(w, "sses") || hasSuffix(w, "ies") {
		w = w[:len(w)-2]
	} else if hasSuffix(w, "s") && !hasSuffix(w, "ss") {
		w = w[:len(w)-1]
	}

	var stem []U
	switch {
	case hasSuffix(w, "eed"):
		if measure(w[:len(w)-3]) > 0 {
			return w[:len(w)-1]
		}
	case hasSuffix(w, "ed"):
		stem = w[:len(w)-2]
	case hasSuffix(w, "ing"):
		stem = w[:len(w)-3]
	}
	switch last := len(stem) - 1; {
	case !hasVowel(stem):
		return w
	case hasSuffix(stem, "at") || hasSuffix(stem, "bl") || hasSuffix(stem, "iz"):
		return append(stem, 'e')
	case last > 0 && stem[last] == stem[last-1] && !endsInVowel(stem):
		if c := stem[last]; c != 'l' && c != 's' && c != 'z' {
			return stem[:last]
		}
	case measure(stem) == 1 && endsShort(stem):
		return append(stem, 'e')
	}
	return stem
}

// replaceSuffix applies the first rule that matches, if the rest of w has at least that measure.
func replaceSuffix[U unit](w []U, rules *suffixRules, minMeasure int) []U {
	last := w[len(w)-1] - 'a'
	if int(last) >= len(rules) {
		return w
	}
	for _, rule := range rules[last] {
		if !hasSuffix(w, rule.suffix) {
			continue
		}
		if stem := w[:len(w)-len(rule.suffix)]; measure(stem) >= minMeasure {
			w = stem
			for i := range len(rule.replacement) {
				w = append(w, U(rule.replacement[i]))
			}
		}
		break
	}
	return w
}

func hasSuffix[U unit](w []U, suffix string) bool {
	if len(w) < len(suffix) {
		return false
	}
	w = w[len(w)-len(suffix):]
	for i := len(suffix) - 1; i >= 0; i-- {
		if w[i] != U(suffix[i]) {
			return false
		}
	}
	return true
}

// vowelPattern returns which of the last 64 units of w are vowels, the last in the lowest bit, and
// how often a consonant follows a vowel. A y is a vowel after a consonant.
func vowelPattern[U unit](w []U) (vowels uint64, changes int) {
	const plainVowels uint64 = 1 | 1<<('e'-'a') | 1<<('i'-'a') | 1<<('o'-'a') | 1<<('u'-'a')
	for i, c := range w {
		vowel := plainVowels >> (c - 'a') & 1
		if c == 'y' && i > 0 {
			vowel = ^vowels & 1
		}
		changes += int(vowels &^ vowel & 1)
		vowels = vowels<<1 | vowel
	}
	return vowels, changes
}

// measure is Porter's m.
func measure[U unit](w []U) int {
	_, changes := vowelPattern(w)
	return changes
}

func hasVowel[U unit](w []U) bool {
	vowels, changes := vowelPattern(w)
	return vowels != 0 || changes > 0
}

func endsInVowel[U unit](w []U) bool {
	vowels, _ := vowelPattern(w)
	return vowels&1 != 0
}

// endsShort reports whether w ends in a consonant, a vowel, and a consonant other than w, x and y.
func endsShort[U unit](w []U) bool {
	vowels, _ := vowelPattern(w)
	return len(w) >= 3 && vowels&0b111 == 0b010 && (w[len(w)-1] < 'w' || w[len(w)-1] > 'y')
}
