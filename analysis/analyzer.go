// Package analysis answers: which terms does a text hold?
package analysis

// Analyzer turns text into tokens. It is immutable and safe for concurrent use.
type Analyzer struct{}

// Analyze replaces the content of t with the tokens of text, which is valid UTF-8.
func (a *Analyzer) Analyze(t *Tokens, text []byte) { panic("not written yet") }
