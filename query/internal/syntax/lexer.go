package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// symbol is the sort of a lexeme. That of a punctuation mark is the mark itself.
type symbol byte

const (
	endOfText symbol = iota
	word
	prefix
	wildcard
	quoted
	regexp
	bareSign // a sign with white space after it, which is searched for as a word
	and
	or
	boost
	distance
	interval
)

type lexeme struct {
	symbol      symbol
	at          int
	text, upper string // as written, without delimiters
	// An interval's brackets.
	opening, closing byte
}

// lexer cuts the text of a query_string into lexemes.
type lexer struct {
	text string
	at   int
}

func (l *lexer) fail(at int, format string, args ...any) {
	fault.Refuse(fault.QueryShard, "the query string %.100q is wrong at column %d: %s",
		l.text, utf8.RuneCountInString(l.text[:at])+1, fmt.Sprintf(format, args...))
}

const wideSpace = "\u3000"

// spaceAt returns the length of the white space character at an offset, or 0.
func (l *lexer) spaceAt(at int) int {
	switch {
	case at >= len(l.text):
		return 0
	case isSpace(l.text[at]):
		return 1
	case strings.HasPrefix(l.text[at:], wideSpace):
		return len(wideSpace)
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func (l *lexer) next() lexeme {
	for l.spaceAt(l.at) > 0 {
		l.at += l.spaceAt(l.at)
	}
	x := lexeme{at: l.at}
	if l.at == len(l.text) {
		return x
	}
	switch c := l.text[l.at]; c {
	case '+', '-', '!':
		if l.spaceAt(l.at+1) > 0 {
			l.at++
			return lexeme{symbol: bareSign, at: x.at, text: l.text[x.at:l.at]}
		}
		fallthrough
	case '(', ')', ':':
		l.at++
		x.symbol = symbol(c)
	case '^':
		l.at++
		x.symbol, x.text = boost, l.number()
	case '~':
		l.at++
		x.symbol = distance
		x.text, _ = l.run(false)
	case '"':
		x.symbol, x.text = quoted, l.phrase()
	case '/':
		end := l.closer(l.at, '/')
		if end < 0 {
			l.fail(l.at, "the regular expression has no closing /")
		}
		x.symbol, x.text, l.at = regexp, l.text[l.at+1:end], end+1
	case '[', '{':
		l.interval(&x)
	case ']', '}':
		l.fail(l.at, "%c closes no range", c)
	default:
		x.symbol, x.text = l.word()
	}
	return x
}

// run takes the characters that may continue a word, and counts the wildcards if it may take those.
func (l *lexer) run(takeWildcards bool) (text string, wildcards int) {
	start := l.at
	for ; l.at < len(l.text) && l.spaceAt(l.at) == 0; l.at++ {
		switch c := l.text[l.at]; {
		case c == '\\':
			if l.at+1 == len(l.text) {
				l.fail(l.at, `nothing follows the \`)
			}
			_, size := utf8.DecodeRuneInString(l.text[l.at+1:])
			l.at += size
		case takeWildcards && (c == '*' || c == '?'):
			wildcards++
		case strings.IndexByte(`!():^[]"{}~*?/`, c) >= 0:
			return l.text[start:l.at], wildcards
		}
	}
	return l.text[start:l.at], wildcards
}

func (l *lexer) word() (symbol, string) {
	text, wildcards := l.run(true)
	switch text {
	case "AND", "&&":
		return and, text
	case "OR", "||":
		return or, text
	case "NOT":
		return '!', text
	case "*":
		return '*', text
	}
	if wildcards == 0 {
		return word, text
	}
	if stem, starred := strings.CutSuffix(text, "*"); starred && wildcards == 1 {
		if backslashes := len(stem) - len(strings.TrimRight(stem, `\`)); backslashes%2 == 0 {
			return prefix, stem
		}
	}
	return wildcard, text
}

func (l *lexer) number() string {
	digitsEnd := func(at int) int { return len(l.text) - len(strings.TrimLeft(l.text[at:], "0123456789")) }
	start := l.at
	if l.at = digitsEnd(start); l.at == start {
		l.fail(start, "a number must follow the ^")
	}
	if strings.HasPrefix(l.text[l.at:], ".") && digitsEnd(l.at+1) > l.at+1 {
		l.at = digitsEnd(l.at + 1)
	}
	return l.text[start:l.at]
}

func (l *lexer) phrase() string {
	start := l.at
	for l.at++; l.at < len(l.text) && l.text[l.at] != '"'; l.at++ {
		if l.text[l.at] == '\\' {
			l.at++
		}
	}
	if l.at >= len(l.text) {
		l.fail(start, `the phrase has no closing "`)
	}
	l.at++
	return l.text[start+1 : l.at-1]
}

// closer finds the delimiter that closes the one at start: the first without a backslash before it,
// or else the last. It returns -1 if there is none.
func (l *lexer) closer(start int, delimiter byte) int {
	last := -1
	for at := start + 1; at < len(l.text); at++ {
		if l.text[at] == delimiter {
			if last = at; l.text[at-1] != '\\' {
				break
			}
		}
	}
	return last
}

// interval takes a whole range, such as [a TO b}.
func (l *lexer) interval(x *lexeme) {
	x.symbol, x.opening = interval, l.text[l.at]
	l.at++
	x.text = l.bound()
	if at, to := l.piece(); to != "TO" {
		l.fail(at, "TO must follow the lower bound of a range")
	}
	x.upper = l.bound()
	if at, rest := l.piece(); rest != "" || at == len(l.text) {
		l.fail(at, "] or } must follow the upper bound of a range")
	}
	x.closing = l.text[l.at]
	l.at++
}

func (l *lexer) bound() string {
	at, text := l.piece()
	if text == "" {
		l.fail(at, "the range lacks a bound")
	}
	if end := l.closer(at, '"'); text[0] == '"' && end > at+1 && end+1 >= l.at {
		text, l.at = l.text[at+1:end], end+1
	}
	return text
}

// piece takes the characters up to a blank or the end of a range. Other white space only counts alone.
func (l *lexer) piece() (at int, text string) {
	for {
		at = l.at
		length := strings.IndexAny(l.text[at:], " ]}")
		if length < 0 {
			length = len(l.text) - at
		}
		space := l.spaceAt(at)
		if space == 0 || length > space {
			l.at += length
			return at, l.text[at:l.at]
		}
		l.at += space
	}
}

// unescape resolves the backslashes in the text of the lexeme at an offset. \uXXXX is a UTF-16 unit.
func (l *lexer) unescape(at int, text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var units []uint16
	for text != "" {
		rest, escaped := strings.CutPrefix(text, `\`)
		if rest == "" {
			l.fail(at, `nothing follows the \`)
		}
		if escaped && rest[0] == 'u' {
			unit, err := strconv.ParseUint(rest[1:min(5, len(rest))], 16, 16)
			if err != nil || len(rest) < 5 {
				l.fail(at, `four hexadecimal digits must follow \u`)
			}
			units, text = append(units, uint16(unit)), rest[5:]
			continue
		}
		r, size := utf8.DecodeRuneInString(rest)
		units, text = utf16.AppendRune(units, r), rest[size:]
	}
	return string(utf16.Decode(units))
}
