package script

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

type class uint8

const (
	endToken class = iota
	wordToken
	numberToken
	stringToken
	symbolToken
)

type token struct {
	class class
	text  string // as written
	at    int
}

// symbols has the longer before their prefixes.
var symbols = strings.Fields(`>>>= ==~ === !== >>> <<= >>= ?. ?: :: -> ++ -- && || == != <= >= << >> += -= *= /= %= &= |= ^= =~
	{ } [ ] ( ) . , ; ! ~ * / % + - < > & ^ | ? : =`)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isWord(c byte) bool  { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// scan cuts the source into tokens.
func (p *parser) scan() {
	for p.at < len(p.source) {
		rest := p.source[p.at:]
		class, length := endToken, 1
		switch c := rest[0]; {
		case strings.IndexByte(" \t\r\n", c) >= 0:
		case strings.HasPrefix(rest, "//"):
			if length = strings.IndexAny(rest, "\r\n"); length < 0 {
				length = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			if length = strings.Index(rest[2:], "*/") + 4; length < 4 {
				fail("the comment does not end")
			}
		case c == '/' && !p.afterOperand():
			fail("regular expressions are not supported")
		case c == '\'' || c == '"':
			class, length = stringToken, stringLength(rest)
		case isDigit(c):
			class, length = numberToken, numberLength(rest)
		case isWord(c):
			for class = wordToken; length < len(rest) && isWord(rest[length]); {
				length++
			}
		default:
			class, length = symbolToken, symbolLength(rest)
		}
		if class != endToken {
			p.tokens = append(p.tokens, token{class, rest[:length], p.at})
		}
		p.at += length
	}
	p.tokens = append(p.tokens, token{at: len(p.source)})
}

func (p *parser) afterOperand() bool {
	if len(p.tokens) == 0 {
		return false
	}
	last := p.tokens[len(p.tokens)-1]
	return last.class != symbolToken && last.text != "return" || last.text == ")" || last.text == "]" || last.text == "++" || last.text == "--"
}

func symbolLength(text string) int {
	for _, symbol := range symbols {
		if strings.HasPrefix(text, symbol) {
			return len(symbol)
		}
	}
	r, _ := utf8.DecodeRuneInString(text)
	fail("unexpected character %q", r)
	return 0
}

func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return i + 1
		case '\\':
			if i++; i < len(text) && text[i] != '\\' && text[i] != text[0] {
				fail(`the only escapes in this string are \\ and \%c`, text[0])
			}
		}
	}
	fail("the string does not end")
	return 0
}

func stringLiteral(text string) value {
	quote := text[:1]
	return stringOf(strings.NewReplacer(`\\`, `\`, `\`+quote, quote).Replace(strings.ToValidUTF8(text[1:len(text)-1], "\uFFFD")))
}

func isHex(text string) bool { return len(text) > 1 && text[0] == '0' && text[1]|0x20 == 'x' }

func numberLength(text string) (n int) {
	for ; n < len(text); n++ {
		c, beforeDigit := text[n], n+1 < len(text) && isDigit(text[n+1])
		exponentSign := (c == '+' || c == '-') && text[n-1]|0x20 == 'e' && !isHex(text)
		if joins := beforeDigit && (c == '.' || exponentSign); !isWord(c) && !joins {
			break
		}
	}
	return n
}

// numberLiteral reads a number with its sign, so that the least int and long can be written.
func numberLiteral(sign, text string) value {
	digits, kind, base := strings.ToLower(text), intKind, 10
	switch last := digits[len(digits)-1]; {
	case last == 'l':
		digits, kind = digits[:len(digits)-1], Long
	case isHex(digits):
	case last == 'f':
		digits, kind = digits[:len(digits)-1], floatKind
	case last == 'd':
		digits, kind = digits[:len(digits)-1], Double
	case strings.ContainsAny(digits, ".e"):
		kind = Double
	}
	if isHex(digits) {
		digits, base = digits[2:], 16
	} else if digits[0] == '0' {
		base = 8
	}
	size := 64
	if kind == intKind || kind == floatKind {
		size = 32
	}
	n, err := strconv.ParseInt(sign+digits, base, size)
	if kind.isFloating() {
		var f float64
		if f, err = strconv.ParseFloat(sign+digits, size); math.IsInf(f, 0) {
			err = nil
		}
		n = toBits(f)
	}
	if err != nil || strings.Contains(digits, "_") {
		fail("[%.40s] is not a valid %s", text, kind)
	}
	return value{kind: kind, bits: n}
}
