package subwords

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/shardsmith/shardsmith/internal/java"
)

// kind is a set of the ways in which a character can count.
type kind uint8

const (
	lower kind = 1 << iota
	upper
	digit
	delimiter
	letter = lower | upper
)

var kindNames = map[string]kind{
	"LOWER": lower, "UPPER": upper, "ALPHA": letter, "DIGIT": digit, "ALPHANUM": letter | digit, "SUBWORD_DELIM": delimiter,
}

func kindOf(r rune) kind {
	switch {
	case r > 0xFFFF:
		return letter | digit
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLower(r):
		return lower
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return letter
	case unicode.IsNumber(r):
		return digit
	}
	return delimiter
}

// Table gives the kind of each character.
type Table struct {
	latin  [256]kind
	others map[rune]kind
}

// NewTable reads rules such as "$ => DIGIT" or "\u002C => ALPHA".
func NewTable(rules []string) (*Table, error) {
	t := &Table{others: map[rune]kind{}}
	for r := range rune(len(t.latin)) {
		t.latin[r] = kindOf(r)
	}
	if len(rules) == 0 { // Without rules, the server classes a few characters differently.
		t.latin['ª'], t.latin['º'] = lower, lower
		for _, r := range "²³¹¼½¾" {
			t.latin[r] = delimiter
		}
	}
	for _, rule := range rules {
		arrow := strings.LastIndex(rule, "=>")
		if arrow < 0 {
			return t, fmt.Errorf("the rule %q has no =>", rule)
		}
		r, k := character(java.Trim(rule[:arrow])), kindNames[java.Trim(rule[arrow+2:])]
		switch {
		case r < 0 || r > 0xFFFF || utf16.IsSurrogate(r):
			return t, fmt.Errorf("the rule %q must start with one character below U+10000", rule)
		case k == 0:
			return t, fmt.Errorf("the rule %q must end in LOWER, UPPER, ALPHA, DIGIT, ALPHANUM or SUBWORD_DELIM", rule)
		case int(r) < len(t.latin):
			t.latin[r] = k
		default:
			t.others[r] = k
		}
	}
	return t, nil
}

// character returns the one that a text is or escapes, or else -1.
func character(text string) rune {
	runes := []rune(text)
	switch {
	case len(runes) == 1 && text != `\`:
		return runes[0]
	case len(runes) == 2 && runes[0] == '\\' && runes[1] != 'u':
		if i := strings.IndexRune("ntrbf", runes[1]); i >= 0 {
			return rune("\n\t\r\b\f"[i])
		}
		return runes[1]
	case len(runes) == 6 && strings.HasPrefix(text, `\u`):
		if n, err := strconv.ParseUint(text[2:], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}

func (t *Table) of(r rune) kind {
	if int(r) < len(t.latin) {
		return t.latin[r]
	}
	if k, ruled := t.others[r]; ruled {
		return k
	}
	return kindOf(r)
}
