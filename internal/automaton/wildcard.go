package automaton

import "strings"

// In these patterns, fold ignores the case of ASCII letters.

// Prefix accepts the terms that start with prefix.
func Prefix(prefix string, fold bool) *Automaton {
	if !fold {
		return (&Automaton{prefix: []byte(prefix)}).madeOf("", prefix, "*")
	}
	return Wildcard(quote.Replace(prefix)+"*", true)
}

// Folded accepts a text in any case.
func Folded(text string) *Automaton { return Wildcard(quote.Replace(text), true) }

var quote = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// Quote returns the wildcard pattern that only a text fits.
func Quote(text string) string { return quote.Replace(text) }

// Wildcard accepts the terms that fit a pattern in which * stands for any characters, ? for one, and
// \ takes the next exactly as it is.
func Wildcard(pattern string, fold bool) *Automaton {
	b := newBuilder(pattern, DefaultStates)
	var parts []expr
	escaped := false
	for i, c := range pattern {
		switch lower := c | 0x20; {
		case escaped:
			parts, escaped = append(parts, b.char(c)), false
		case c == '\\' && i+1 < len(pattern):
			escaped = true
		case c == '*':
			parts = append(parts, anyText)
		case c == '?':
			parts = append(parts, anyChar)
		case fold && 'a' <= lower && lower <= 'z':
			parts = append(parts, b.or(b.char(c), b.char(c^0x20)))
		default:
			parts = append(parts, b.char(c))
		}
	}
	return newTable(b, b.sequence(parts...)).automaton().madeOf("", pattern, "", int(bit(fold)))
}
