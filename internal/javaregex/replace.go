package javaregex

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxResult limits the units of a text after its replacements.
const maxResult = 1 << 27

// Replacement is what takes the place of a pattern's matches.
type Replacement struct {
	*Regexp
	pieces []piece
}

// piece is text, and then a group unless that is -1.
type piece struct {
	text  []uint16
	group int
}

// Replacement reads a text in which $1 and ${name} are groups, and a backslash escapes.
func (re *Regexp) Replacement(text string) (*Replacement, error) {
	r, literal := &Replacement{Regexp: re}, []uint16(nil)
	for rest := text; rest != ""; {
		if after, isGroup := strings.CutPrefix(rest, "$"); isGroup {
			group, length := re.groupAt(after)
			if group < 0 {
				return nil, fmt.Errorf("%.20q in the replacement %.100q is no group of the regular expression %.100q", rest, text, re.pattern)
			}
			r.pieces, literal, rest = append(r.pieces, piece{literal, group}), nil, after[length:]
			continue
		}
		if rest = strings.TrimPrefix(rest, `\`); rest == "" {
			return nil, fmt.Errorf("the replacement %.100q ends with a backslash", text)
		}
		c, size := utf8.DecodeRuneInString(rest)
		literal, rest = utf16.AppendRune(literal, c), rest[size:]
	}
	r.pieces = append(r.pieces, piece{literal, -1})
	return r, nil
}

// groupAt returns the group that text starts by naming, or -1. A number has as many digits as still make a group.
func (re *Regexp) groupAt(text string) (group, length int) {
	if name, _, closed := strings.Cut(text, "}"); closed && strings.HasPrefix(name, "{") && re.names[name[1:]] > 0 {
		return re.names[name[1:]], len(name) + 1
	}
	for ; length < len(text) && text[length]-'0' <= 9 && group*10+int(text[length]-'0') <= re.groups; length++ {
		group = group*10 + int(text[length]-'0')
	}
	if length == 0 {
		return -1, 0
	}
	return group, length
}

// Replace appends text to dst with its first match or all replaced, unless there is none. It tells replaced,
// which may be nil, where each replacement starts in the result, the match's length, and its own.
func (m *Matcher) Replace(dst []byte, r *Replacement, text []byte, all bool, replaced func(at, was, is int)) (result []byte, found bool) {
	m.Start(r.Regexp, text)
	out, copied := m.out[:0], 0
	for (all || !found) && m.Find() {
		start, end := m.Group(0)
		out, copied, found = append(out, m.text[copied:start]...), end, true
		at := len(out)
		for _, p := range r.pieces {
			if out = append(out, p.text...); p.group >= 0 && m.registers[2*p.group] >= 0 {
				from, to := m.Group(p.group)
				out = append(out, m.text[from:to]...)
			}
			if len(out) > maxResult {
				m.err = fmt.Errorf("replacing the regular expression %.100q gives more than the limit of %d characters", r.pattern, maxResult)
				return dst, false
			}
		}
		if m.steps -= int64(len(r.pieces)); replaced != nil {
			replaced(at, end-start, len(out)-at)
		}
	}
	if !found {
		return dst, false
	}
	m.out = append(out, m.text[copied:]...)
	return appendUTF8(dst, m.out), true
}

// ReplaceAll returns text with each match replaced.
func (r *Replacement) ReplaceAll(text string) (string, error) {
	var m Matcher
	m.Reset()
	if result, found := m.Replace(nil, r, []byte(text), true, nil); found {
		return string(result), m.err
	}
	return text, m.err
}
