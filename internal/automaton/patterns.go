package automaton

import (
	"strings"

	"github.com/shardsmith/shardsmith/internal/regular"
)

// In these patterns but a regular expression, fold ignores the case of ASCII letters.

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

// Wildcard accepts the terms that [regular.Wildcard] does.
func Wildcard(pattern string, fold bool) *Automaton {
	return newTable(regular.Wildcard(pattern, fold)).automaton().madeOf("", pattern, "", int(bit(fold)))
}

// Regexp accepts the terms that [regular.Regexp] does.
func Regexp(pattern string, syntax regular.Syntax, fold bool, states int) *Automaton {
	return newTable(regular.Regexp(pattern, syntax, fold, states)).automaton().madeOf("/", pattern, "/", int(syntax), int(bit(fold)))
}
