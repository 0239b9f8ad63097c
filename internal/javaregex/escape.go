package javaregex

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

var escapedPlaces = map[rune]place{'A': textStart, 'z': textEnd, 'Z': lastLineEnd, 'b': wordEdge, 'B': noWordEdge, 'G': lastMatchEnd}

// escape reads what follows a backslash outside a class.
func (p *parser) escape() *node {
	c := p.raw(0)
	if place, is := escapedPlaces[c]; is {
		if p.at++; c == 'b' && p.raw(0) == '{' && p.raw(1) == 'g' {
			p.fail(`\b{g} is not supported`)
		}
		return p.assertion(place, place)
	}
	switch {
	case c == 'R':
		p.at++
		return &node{kind: choice, number: lineBreak, parts: []*node{wrap(sequence, &node{set: single('\r')}, &node{set: single('\n')}), {set: verticalSpace}}}
	case c == 'k':
		p.at++
		p.expect('<')
		name := p.name()
		if p.names[name] == 0 {
			p.fail("no group before is named %s", name)
		}
		return p.reference(p.names[name])
	case '1' <= c && c <= '9':
		number := int(p.next() - '0')
		for asciiDigit.has(p.peek()) && number*10+int(p.peek()-'0') <= p.groups {
			number = number*10 + int(p.next()-'0')
		}
		return p.reference(number)
	}
	if s, is := p.escapedClass(); is {
		return &node{set: s}
	}
	return p.literal(p.escapedChar())
}

// lineBreak is the number of the choice that \R stands for.
const lineBreak = 1

func (p *parser) reference(number int) *node {
	p.hasReferences = true
	return &node{kind: reference, number: number, flags: p.flags}
}

// escapedClass reads what follows a backslash, if that names a class.
func (p *parser) escapedClass() (s set, is bool) {
	c := p.raw(0)
	if c == end || !strings.ContainsRune("dDsSwWhHvVpP", c) {
		return nil, false
	}
	p.at++
	switch c | 0x20 {
	case 'd':
		s = p.property("Digit")
	case 's':
		s = p.property("Space")
	case 'w':
		if s = asciiWord; p.has(UnicodeClasses) {
			s = p.property("IsWord")
		}
	case 'h':
		s = horizontalSpace
	case 'v':
		s = verticalSpace
	case 'p':
		s = p.property(p.propertyName())
	}
	if c < 'a' {
		s, p.wide = s.negate(), true
	}
	return p.charge(s), true
}

func (p *parser) propertyName() string {
	if !p.skip('{') {
		return string(p.next())
	}
	var name []rune
	for !p.skip('}') {
		name = append(name, p.next())
	}
	return string(name)
}

func (p *parser) charge(s set) set {
	if p.ranges += len(s); p.ranges > maxRanges {
		p.fail("its classes have more than the limit of %d ranges", maxRanges)
	}
	return s
}

// escapedChar reads what follows a backslash and stands for one character.
func (p *parser) escapedChar() rune {
	c := p.raw(0)
	p.at++
	if i := strings.IndexRune("aefnrt", c); i >= 0 {
		return rune("\a\x1b\f\n\r\t"[i])
	}
	switch {
	case c == 'c':
		return p.next() ^ 64
	case c == '0' && p.peek() <= '3':
		return p.code(8, 1, 3)
	case c == '0':
		return p.code(8, 1, 2)
	case c == 'x' && p.skip('{'):
		c = p.code(16, 1, 12)
		p.expect('}')
	case c == 'x':
		return p.code(16, 2, 2)
	case c == 'u':
		if c = p.code(16, 4, 4); p.raw(0) == '\\' && p.raw(1) == 'u' {
			p.at += 2
			if pair := utf16.DecodeRune(c, p.code(16, 4, 4)); pair != unicode.ReplacementChar {
				return pair
			}
			p.at -= len(`\u0000`)
		}
	case c == end:
		p.fail("it ends with a backslash")
	case c == 'X' || c == 'N':
		p.fail(`\%c is not supported`, c)
	case asciiLetter.has(c) || asciiDigit.has(c):
		p.fail(`\%c means nothing here`, c)
	}
	return c
}

func (p *parser) code(base, least, most int) rune {
	n, digits := p.digits(base, most)
	if digits < least || n > unicode.MaxRune {
		p.fail("expected the number of a character")
	}
	return rune(n)
}

// char returns a character in the cases that count as equal.
func (p *parser) char(c rune) set {
	if p.has(CaseInsensitive|UnicodeCase) && unicode.ToUpper(c) != fold(c) {
		p.wide = true
		return single(c).union(casesOf(single(fold(c)), false))
	}
	if p.wide = p.wide || c > 0xFFFF || utf16.IsSurrogate(c); p.has(CaseInsensitive) && asciiLetter.has(c) {
		return single(c).union(single(c ^ 0x20))
	}
	return single(c)
}

func (p *parser) charRange(first, last rune) set {
	s := set{{first, last}}
	p.wide = p.wide || p.has(CaseInsensitive) || last >= 0xD800 && (first <= 0xDFFF || last > 0xFFFF)
	if p.has(CaseInsensitive | UnicodeCase) {
		return casesOf(s, true)
	} else if p.has(CaseInsensitive) {
		for _, letters := range s.intersect(asciiLetter) {
			s = s.union(set{{letters.first ^ 0x20, letters.last ^ 0x20}})
		}
	}
	return s
}

// class reads what follows an opening bracket.
func (p *parser) class() set {
	p.descend()
	negated := p.raw(0) == '^'
	if negated {
		p.at++
	}
	s := p.members(true)
	for p.skip('&') {
		p.expect('&')
		if c := p.peek(); c == ']' || c == '&' {
			p.fail("an intersection with nothing on one side is not supported")
		}
		s = p.charge(s.intersect(p.members(false)))
	}
	p.expect(']')
	if p.depth--; negated {
		s, p.wide = s.negate(), true
	}
	return s
}

// members reads a class up to its end or to an intersection.
func (p *parser) members(isLeft bool) set {
	var s set
	for n, nested := 0, true; ; n++ {
		switch c := p.peek(); {
		case c == '&' && p.raw(1) == '&' && n == 0:
			p.fail("an intersection with nothing on one side is not supported")
		case c == '&' && p.raw(1) == '&', c == ']' && n > 0:
			return p.charge(s.tidy())
		case c == '&' && nested && !isLeft:
			p.fail("an & after the classes of an intersection is not supported")
		case p.skip('['):
			s = append(s, p.class()...)
		default:
			s, nested = append(s, p.member()...), false
		}
	}
}

func (p *parser) member() set {
	first := p.next()
	if first == '\\' {
		if p.raw(0) == 'v' && p.raw(1) == '-' {
			p.fail(`\v as the start of a range is not supported`)
		} else if s, is := p.escapedClass(); is {
			return s
		}
		first = p.escapedChar()
	}
	if p.peek() != '-' || p.raw(1) == '[' || p.raw(1) == ']' {
		return p.char(first)
	}
	p.at++
	last := p.next()
	if last == '\\' {
		last = p.escapedChar()
	}
	if last < first {
		p.fail("the range %c-%c runs backwards", first, last)
	}
	return p.charge(p.charRange(first, last))
}
