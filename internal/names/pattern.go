package names

import "strings"

// Fits reports whether text fits a pattern in which * stands for any characters.
func Fits(pattern, text string) bool {
	prefix, rest, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, prefix)
	if !ok || !wild {
		return ok && text == ""
	}
	for {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
}
