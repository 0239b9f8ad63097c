package javaregex

import (
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// The limits on matching. MaxSteps take a second or two; Java's own stack overflows long before the notes are full.
const (
	// MaxSteps is allowed for any text, and StepsPerByte more for its length, up to maxExtraSteps.
	MaxSteps      = 1 << 28
	StepsPerByte  = 256
	maxExtraSteps = 1 << 31
	maxNotes      = 8 << 20
	// Loops remember where they have failed in so many units at the start of a text.
	maxRemembered = 1 << 22
)

// Matcher finds matches in one text after another, for one goroutine. Its offsets count UTF-16 units.
type Matcher struct {
	re    *Regexp
	text  []uint16
	next  int   // where the next search starts
	steps int64 // that are left
	extra int64 // that texts have brought
	err   error

	lastEnd   int
	registers []int // the start and end of each group, and then what the program needs
	notes     []note
	failures  []uint32 // for each place and memo, the last search in which a round failed there
	search    uint32
	out       []uint16
}

// Reset gives the matcher all its steps again, to be shared by the texts that it then starts on.
func (m *Matcher) Reset() { m.steps, m.extra, m.err = MaxSteps, 0, nil }

// Err reports whether matching has been given up since the last Reset.
func (m *Matcher) Err() error { return m.err }

// Start turns to a text, which is shorter than 2 GiB.
func (m *Matcher) Start(re *Regexp, text []byte) {
	units := slices.Grow(m.text[:0], len(text))[:len(text)]
	n := 0
	for at := 0; at < len(text); n++ {
		if b := text[at]; b < utf8.RuneSelf {
			units[n], at = uint16(b), at+1
			continue
		}
		c, size := utf8.DecodeRune(text[at:])
		n, at = len(utf16.AppendRune(units[:n], c))-1, at+size
	}
	m.re, m.text, m.next, m.lastEnd = re, units[:n], 0, 0
	more := min(StepsPerByte*int64(len(text)), maxExtraSteps-m.extra)
	m.steps, m.extra = m.steps+more-int64(len(text))-1, m.extra+more
	m.registers = slices.Grow(m.registers[:0], re.registers)[:re.registers]
	if size := re.memos * min(n+1, maxRemembered); size > len(m.failures) {
		m.failures = make([]uint32, size+size/4)
	}
}

// Len returns the length of the text.
func (m *Matcher) Len() int { return len(m.text) }

// Group returns where a group of the last match is, or -1 twice. Group 0 is the whole match.
func (m *Matcher) Group(n int) (start, end int) { return m.registers[2*n], m.registers[2*n+1] }

// Find moves to the next match.
func (m *Matcher) Find() bool {
	m.startSearch()
	re, text := m.re, m.text
	for at := m.next; at <= len(text) && m.steps >= 0 && (at == 0 || !re.anchored); at++ {
		if first := re.first; first != nil {
			for at < len(text) && text[at] < 0x100 && !first.hasLow(text[at]) {
				at++
			}
			if first.width(text, at) == 0 {
				continue
			}
		}
		if re.wide && at > m.next && withinPair(text, at) {
			continue
		}
		if end := m.run(0, at, -1); end >= 0 && m.steps >= 0 {
			m.registers[0], m.registers[1], m.lastEnd, m.next = at, end, end, max(end, at+1)
			return true
		}
	}
	m.next = len(text) + 1
	m.checkSteps()
	return false
}

// Matches reports whether the expression matches all of the text.
func (m *Matcher) Matches() bool {
	m.startSearch()
	matches := m.run(0, 0, m.Len()) >= 0
	m.checkSteps()
	return matches && m.err == nil
}

func (m *Matcher) startSearch() {
	for i := range 2 * (m.re.groups + 1) {
		m.registers[i] = -1
	}
	m.steps -= int64(m.re.groups)
	if m.notes, m.search = m.notes[:0], m.search+1; m.search == 0 {
		clear(m.failures)
		m.search++
	}
}

func (m *Matcher) checkSteps() {
	if m.steps < 0 && m.err == nil {
		m.err = fmt.Errorf("the regular expression %.100q backtracks more than the limit allows", m.re.pattern)
	}
}

// AppendText appends a part of the text as UTF-8. Half of a surrogate pair becomes U+FFFD, as it does in Lucene's terms.
func (m *Matcher) AppendText(dst []byte, start, end int) []byte {
	return appendUTF8(dst, m.text[start:end])
}

func appendUTF8(dst []byte, units []uint16) []byte {
	for at := 0; at < len(units); {
		if unit := units[at]; unit < utf8.RuneSelf {
			dst, at = append(dst, byte(unit)), at+1
			continue
		}
		c, width := charAt(units, at)
		dst, at = utf8.AppendRune(dst, c), at+width
	}
	return dst
}

// MatchesWhole reports whether the expression matches all of a text.
func (re *Regexp) MatchesWhole(text string) (bool, error) {
	var m Matcher
	m.Reset()
	m.Start(re, []byte(text))
	matches := m.Matches()
	return matches, m.err
}
