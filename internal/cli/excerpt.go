package cli

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/shardsmith/shardsmith/query/highlight"
)

// marked is text in which some characters match a query.
type marked []markedRune

type markedRune struct {
	r       rune
	matches bool
}

func (c markedRune) isMatch() bool { return c.matches }
func (c markedRune) isSpace() bool { return c.r == ' ' }

func (m marked) add(text string, spans []highlight.Span) marked {
	for at, r := range text {
		for len(spans) > 0 && spans[0].End <= at {
			spans = spans[1:]
		}
		m = append(m, markedRune{inLine(r), len(spans) > 0 && spans[0].Start <= at})
	}
	return m
}

// markValues joins a field's values, and marks those that are fragments. If none is, the fragments stand in.
func markValues(values []string, fragments []highlight.Fragment) (m marked) {
	spans := map[string][]highlight.Span{}
	for _, f := range slices.Backward(fragments) {
		spans[f.Text] = f.Matches
	}
	separator := ", "
	if len(fragments) > 0 && !slices.ContainsFunc(values, func(value string) bool { return spans[value] != nil }) {
		values, separator = nil, " … "
		for _, f := range fragments {
			values = append(values, f.Text)
		}
	}
	for i, value := range values {
		if i > 0 {
			m = m.add(separator, nil)
		}
		m = m.add(value, spans[value])
	}
	return m
}

// excerpts returns lines of up to so many columns: the text's start, or else the places that match.
func (m marked) excerpts(columns int, color bool) (lines []string) {
	columns -= 2 // for an ellipsis at each end
	for from := 0; len(lines) < maxExcerpts; {
		next := slices.IndexFunc(m[from:], markedRune.isMatch)
		if next < 0 && lines != nil {
			break
		}
		match := from + max(next, 0)
		if fitting := m[from:].fit(columns); next > fitting*3/4 && from+fitting < len(m) || next >= fitting {
			from = match - columns/5
			from += 1 + slices.IndexFunc(m[from:match], markedRune.isSpace)
		}
		to := from + m[from:].fit(columns)
		for end := to; to < len(m) && end > max(match, to-columns/4); end-- {
			if m[end].isSpace() {
				to = end
				break
			}
		}
		lines, from = append(lines, m.line(from, to, color)), to
	}
	return lines
}

// fit returns how many characters fit into so many columns.
func (m marked) fit(columns int) int {
	for i, c := range m {
		if kind := width.LookupRune(c.r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns--
		}
		if columns--; columns < 0 {
			return i
		}
	}
	return len(m)
}

func (m marked) line(from, to int, color bool) string {
	toggles := map[bool]string{true: "\x1b[1m", false: "\x1b[0m"}
	if color {
		toggles[true] = "\x1b[1;31m"
	}
	var line strings.Builder
	if from > 0 {
		line.WriteString("…")
	}
	inMatch := false
	for _, c := range m[from:to] {
		if c.matches != inMatch {
			inMatch = c.matches
			line.WriteString(toggles[inMatch])
		}
		line.WriteRune(c.r)
	}
	if inMatch {
		line.WriteString(toggles[false])
	}
	if to < len(m) {
		line.WriteString("…")
	}
	return line.String()
}

// oneLine is like printable, but also keeps text from starting a line or turning its direction.
func oneLine(s string) string { return strings.Map(inLine, s) }

func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func inLine(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case steers(r):
		return unicode.ReplacementChar
	}
	return r
}
