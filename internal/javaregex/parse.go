package javaregex

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
)

type kind uint8

const (
	oneOf     kind = iota // a character of set
	sequence              // all parts
	choice                // one of the parts
	group                 // the part, captured if number is above 0
	repeat                // the part, from least to most times
	assertion             // no text, where the place is right
	reference             // what the group with this number has captured
	atomic                // the part's first match
	ahead                 // no text, where the part matches
	behind                // no text, where the part ends
)

type greed uint8

const (
	greedy greed = iota
	lazy
	possessive
)

const unbounded = math.MaxInt32

type node struct {
	kind        kind
	parts       []*node
	set         set
	number      int
	least, most int // of repeats, or of a lookbehind's length
	greed       greed
	place       place
	flags       Flags
	negated     bool
	byPairs     bool // a lookbehind's length counts code points
	char        rune // of a literal, or else 0
}

func wrap(kind kind, parts ...*node) *node { return &node{kind: kind, parts: parts} }

const end = -1

type parser struct {
	*Regexp
	text          []rune
	at            int
	flags         Flags
	depth, ranges int
	hasReferences bool
}

func (p *parser) fail(format string, args ...any) {
	fault.Raise(fmt.Errorf("the regular expression %.100q, before %.20q: %s", p.pattern, string(p.text[min(p.at, len(p.text)):]), fmt.Sprintf(format, args...)))
}

func (p *parser) has(flags Flags) bool { return p.flags&flags == flags }

// raw returns a character further on, even one of a comment.
func (p *parser) raw(ahead int) rune {
	if p.at+ahead >= len(p.text) {
		return end
	}
	return p.text[p.at+ahead]
}

// peek returns the next character that counts.
func (p *parser) peek() rune {
	for p.has(Comments) {
		if p.raw(0) == '#' {
			for p.raw(0) != end && !endsLine(p.raw(0), p.flags) {
				p.at++
			}
		} else if asciiSpace.has(p.raw(0)) {
			p.at++
		} else {
			break
		}
	}
	return p.raw(0)
}

func (p *parser) next() rune {
	c := p.peek()
	if c == end {
		p.fail("it ends too soon")
	}
	p.at++
	return c
}

func (p *parser) skip(c rune) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(c rune) {
	if !p.skip(c) {
		p.fail("expected %c", c)
	}
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		p.fail("it nests deeper than the limit of %d", maxDepth)
	}
}

func (p *parser) parse() *node {
	if p.has(Literal) {
		p.text, p.flags = appendQuoted(nil, p.pattern), p.flags&^Comments
	} else {
		p.text = unquote(p.pattern)
	}
	root := p.choice()
	if p.peek() != end {
		p.fail("this ) closes no group")
	}
	return root
}

// unquote writes what is between \Q and \E as escapes.
func unquote(pattern string) (text []rune) {
	for {
		plain, rest, found := strings.Cut(pattern, `\`)
		text = append(text, []rune(plain)...)
		switch {
		case !found:
			return text
		case strings.HasPrefix(rest, "Q"):
			plain, pattern, _ = strings.Cut(rest[1:], `\E`)
			text = appendQuoted(text, plain)
		case strings.HasPrefix(rest, `\`):
			text, pattern = append(text, '\\', '\\'), rest[1:]
		default:
			text, pattern = append(text, '\\'), rest
		}
	}
}

func appendQuoted(text []rune, literal string) []rune {
	for _, c := range literal {
		if c < 0x80 {
			text = append(text, []rune(fmt.Sprintf(`\x%02x`, c))...)
		} else {
			text = append(text, c)
		}
	}
	return text
}

func (p *parser) choice() *node {
	n := wrap(choice, p.sequence())
	for p.skip('|') {
		n.parts = append(n.parts, p.sequence())
	}
	if len(n.parts) == 1 {
		return n.parts[0]
	}
	return n
}

func (p *parser) sequence() *node {
	n := wrap(sequence)
	for c := p.peek(); c != end && c != '|' && c != ')'; c = p.peek() {
		if atom := p.atom(); atom != nil {
			n.parts = append(n.parts, p.repeated(atom))
		}
	}
	for i, part := range n.parts { // Java lets ß match its capital only in a row of literals.
		inRow := i > 0 && n.parts[i-1].char != 0 || i+1 < len(n.parts) && n.parts[i+1].char != 0
		if part.char == 'ß' && inRow && part.flags&CaseInsensitive != 0 && part.flags&UnicodeCase != 0 {
			part.set = part.set.union(single('ẞ'))
		}
	}
	return n
}

// atom returns nil for flags alone.
func (p *parser) atom() *node {
	switch c := p.next(); c {
	case '(':
		return p.group()
	case '[':
		return &node{set: p.class()}
	case '\\':
		return p.escape()
	case '.':
		if p.has(DotAll) {
			return &node{set: everything}
		} else if p.has(UnixLines) {
			return &node{set: single('\n').negate()}
		}
		return &node{set: lineEnds.negate()}
	case '^':
		return p.assertion(textStart, lineStart)
	case '$':
		return p.assertion(lastLineEnd, lineEnd)
	case '?', '*', '+':
		p.fail("%c has nothing to repeat", c)
	case '{': // Java repeats the empty text.
		p.at--
		return wrap(sequence)
	}
	return p.literal(p.raw(-1))
}

func (p *parser) literal(c rune) *node { return &node{set: p.char(c), char: c, flags: p.flags} }

func (p *parser) assertion(usual, multiline place) *node {
	if p.has(Multiline) {
		usual = multiline
	}
	return &node{kind: assertion, place: usual, flags: p.flags}
}

func (p *parser) repeated(atom *node) *node {
	n := &node{kind: repeat, parts: []*node{atom}, most: unbounded}
	switch {
	case p.skip('*'):
	case p.skip('+'):
		n.least = 1
	case p.skip('?'):
		n.most = 1
	case p.skip('{'):
		if n.least = p.count(); !p.skip(',') {
			n.most = n.least
		} else if p.peek() != '}' {
			n.most = p.count()
		}
		if p.expect('}'); n.most < n.least {
			p.fail("%d repeats are more than %d", n.least, n.most)
		}
	default:
		return atom
	}
	if p.skip('?') {
		n.greed = lazy
	} else if p.skip('+') {
		n.greed = possessive
	}
	return n
}

func (p *parser) count() int {
	n, digits := p.digits(10, 11)
	if digits == 0 || n > unbounded {
		p.fail("expected a number of repeats")
	}
	return int(n)
}

// digits reads a number of so many digits at most.
func (p *parser) digits(base, most int) (n int64, digits int) {
	for ; digits < most; digits++ {
		c := p.peek()
		if 'A' <= c && c <= 'F' {
			c += 'a' - 'A'
		}
		value := strings.IndexRune("0123456789abcdef"[:base], c)
		if value < 0 {
			break
		}
		n, p.at = n*int64(base)+int64(value), p.at+1
	}
	return n, digits
}

func (p *parser) group() *node {
	n, outer := wrap(group), p.flags
	switch {
	case !p.skip('?'):
		p.groups++
		n.number = p.groups
	case p.skip('>'):
		n.kind = atomic
	case p.peek() == '=' || p.peek() == '!':
		n.kind, n.negated = ahead, p.next() == '!'
	case !p.skip('<'):
		if p.readFlags(); p.skip(')') {
			return nil
		}
		p.expect(':')
	case p.peek() == '=' || p.peek() == '!':
		n.kind, n.negated = behind, p.next() == '!'
		n.byPairs = slices.ContainsFunc(p.text[p.at:], func(c rune) bool { return c > 0xFFFF })
	default:
		name := p.name()
		if p.groups++; p.names[name] != 0 {
			p.fail("two groups are named %s", name)
		}
		n.number, p.names[name] = p.groups, p.groups
	}
	p.descend()
	n.parts = []*node{p.choice()}
	p.expect(')')
	if p.flags, p.depth = outer, p.depth-1; n.kind == behind {
		if n.least, n.most = n.parts[0].lengths(); n.most >= unbounded {
			p.fail("a lookbehind without a greatest length is not supported")
		}
	}
	return n
}

var flagLetters = map[rune]Flags{
	'i': CaseInsensitive, 'm': Multiline, 's': DotAll, 'd': UnixLines, 'u': UnicodeCase, 'x': Comments, 'U': UnicodeClasses | UnicodeCase,
}

func (p *parser) readFlags() {
	for ; flagLetters[p.peek()] != 0; p.at++ {
		p.flags |= flagLetters[p.peek()]
	}
	if p.skip('-') {
		for ; flagLetters[p.peek()] != 0; p.at++ {
			p.flags &^= flagLetters[p.peek()]
		}
	}
	if p.peek() == 'c' {
		p.fail("the flag c (CANON_EQ) is not supported")
	}
}

// name reads a group's name, and the > after it.
func (p *parser) name() (name string) {
	for asciiLetter.has(p.peek()) || name != "" && asciiDigit.has(p.peek()) {
		name += string(p.next())
	}
	if name == "" {
		p.fail("expected a name that starts with a Latin letter")
	}
	p.expect('>')
	return name
}
