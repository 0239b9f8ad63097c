package javaregex

import "unicode"

// place is what an assertion asks for.
type place uint8

const (
	textStart place = iota + 1
	textEnd
	lineStart
	lineEnd
	lastLineEnd
	wordEdge
	noWordEdge
	lastMatchEnd
)

func endsLine(c rune, flags Flags) bool { return c == '\n' || flags&UnixLines == 0 && lineEnds.has(c) }

func (m *Matcher) isAt(place place, flags Flags, at int) bool {
	text := m.text
	withinBreak := func(at int) bool {
		return flags&UnixLines == 0 && at > 0 && at < len(text) && text[at-1] == '\r' && text[at] == '\n'
	}
	switch place {
	case textStart:
		return at == 0
	case textEnd:
		return at == len(text)
	case lastMatchEnd:
		return at == m.lastEnd
	case lineStart:
		return at < len(text) && (at == 0 || endsLine(rune(text[at-1]), flags) && !withinBreak(at))
	case lastLineEnd:
		if rest := len(text) - at; rest > 2 || rest == 2 && !withinBreak(at+1) {
			return false
		}
		fallthrough
	case lineEnd:
		return at == len(text) || endsLine(rune(text[at]), flags) && !withinBreak(at)
	}
	var before, after bool
	if at > 0 {
		c := rune(text[at-1])
		if withinPair(text, at-1) {
			c, _ = charAt(text, at-2)
		}
		before = m.isInWord(c, at-1, flags)
	}
	if at < len(text) {
		c, _ := charAt(text, at)
		after = m.isInWord(c, at, flags)
	}
	return (before != after) == (place == wordEdge)
}

// isInWord reports whether c, which is at text[at], counts for \b. A mark does after any letter or digit.
func (m *Matcher) isInWord(c rune, at int, flags Flags) bool {
	if c >= 0x80 && flags&UnicodeClasses != 0 {
		return unicodeClasses()["WORD"].has(c)
	} else if c < 0x300 || !unicode.Is(unicode.Mn, c) {
		return asciiWord.has(c)
	}
	for ; at >= 0; at, m.steps = at-1, m.steps-1 {
		if c, _ = charAt(m.text, at); !unicode.Is(unicode.Mn, c) {
			return unicode.IsLetter(c) || unicode.IsDigit(c)
		}
	}
	return false
}
