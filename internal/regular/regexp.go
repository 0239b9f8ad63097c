package regular

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// Syntax is a set of optional operators.
type Syntax int

// The optional operators, with the values that "flags_value" gives them.
const (
	Intersection Syntax = 0x1     // a&b
	Empty        Syntax = 0x4     // # accepts nothing
	AnyString    Syntax = 0x8     // @
	Interval     Syntax = 0x20    // <1-100>
	Complement   Syntax = 0x10000 // ~a
)

// Regexp accepts the texts that fit, as a whole, a regular expression in Lucene's syntax. fold ignores
// the case of single characters, but not of ranges. states limits its complexity.
func Regexp(pattern string, syntax Syntax, fold bool, states int) *DFA {
	p := parser{builder: newBuilder(pattern, states), rest: pattern, syntax: syntax, fold: fold}
	e := emptyText
	if pattern != "" {
		e = p.union()
	}
	if p.rest != "" {
		p.fail("this ) closes no group")
	}
	return p.dfa(e)
}

type parser struct {
	*builder
	rest   string
	syntax Syntax
	fold   bool
}

func (p *parser) fail(format string, args ...any) {
	fault.Refuse(fault.QueryShard, "the regular expression %.100q is wrong at position %d: %s",
		p.pattern, utf8.RuneCountInString(p.pattern[:len(p.pattern)-len(p.rest)]), fmt.Sprintf(format, args...))
}

func (p *parser) at(text string) bool { return strings.HasPrefix(p.rest, text) }

func (p *parser) skip(text string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, text)
	return found
}

func (p *parser) operator(text string, needs Syntax) bool { return p.syntax&needs != 0 && p.skip(text) }

func (p *parser) expect(text string) {
	if !p.skip(text) {
		p.fail("expected %s", text)
	}
}

func (p *parser) next() rune {
	c, size := utf8.DecodeRuneInString(p.rest)
	if size == 0 {
		p.fail("it ends too soon")
	}
	p.rest = p.rest[size:]
	return c
}

// until returns the text before a delimiter, and moves past both.
func (p *parser) until(delimiter string) (text string) {
	var found bool
	if text, p.rest, found = strings.Cut(p.rest, delimiter); !found {
		p.fail("expected %s", delimiter)
	}
	return text
}

func (p *parser) union() expr {
	choices := []expr{p.intersection()}
	for p.skip("|") {
		choices = append(choices, p.intersection())
	}
	return p.or(choices...)
}

func (p *parser) intersection() expr {
	e := p.concatenation()
	for p.operator("&", Intersection) {
		e = p.and(e, p.concatenation())
	}
	return e
}

// concatenation takes its first character literally if that is an operator with nothing to work on.
func (p *parser) concatenation() expr {
	parts := []expr{p.repeated()}
	for p.rest != "" && !p.at(")") && !p.at("|") && (p.syntax&Intersection == 0 || !p.at("&")) {
		parts = append(parts, p.repeated())
	}
	return p.sequence(parts...)
}

func (p *parser) repeated() expr {
	for e := p.atom(); ; {
		least, most := int32(0), int32(unbounded)
		switch {
		case p.skip("*"):
		case p.skip("?"):
			most = 1
		case p.skip("+"):
			least = 1
		case p.skip("{"):
			if least = p.count(); !p.skip(",") {
				most = least
			} else if !p.at("}") {
				most = p.count()
			}
			if p.expect("}"); most != unbounded && most < least {
				p.fail("%d repeats are more than %d", least, most)
			}
		default:
			return e
		}
		e = p.repeat(e, least, most)
	}
}

func (p *parser) count() int32 {
	rest := strings.TrimLeft(p.rest, "0123456789")
	n, err := strconv.ParseInt(p.rest[:len(p.rest)-len(rest)], 10, 32)
	if err != nil {
		p.fail("expected a number of repeats")
	}
	p.rest = rest
	return int32(n)
}

func (p *parser) atom() expr {
	switch {
	case p.operator("~", Complement):
		return p.not(p.atom())
	case p.operator("#", Empty):
		return nothing
	case p.operator("@", AnyString):
		return anyText
	case p.operator("<", Interval):
		return p.interval(p.until(">"))
	case p.skip("."):
		return anyChar
	case p.skip("[^"):
		return p.and(anyChar, p.not(p.class()))
	case p.skip("["):
		return p.class()
	case p.skip("()"):
		return emptyText
	case p.skip("("):
		e := p.union()
		p.expect(")")
		return e
	case p.skip(`"`):
		var parts []expr
		for _, c := range p.until(`"`) {
			parts = append(parts, p.letter(c))
		}
		return p.sequence(parts...)
	case p.skip(`\`):
		if e, named := p.namedClass(); named {
			return e
		}
	}
	return p.letter(p.next())
}

// letter returns a character in the cases that count as equal.
func (p *parser) letter(c rune) expr {
	if !p.fold {
		return p.char(c)
	}
	cases := []expr{p.char(c), p.char(unicode.ToUpper(c)), p.char(unicode.ToLower(c))}
	for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
		cases = append(cases, p.char(other))
	}
	return p.or(cases...)
}

// namedClass reads the letter after a backslash, if one follows.
func (p *parser) namedClass() (e expr, named bool) {
	if p.rest == "" || p.rest[0]|0x20 < 'a' || p.rest[0]|0x20 > 'z' {
		return nothing, false
	}
	name := p.next()
	switch name | 0x20 {
	case 'd':
		e = p.chars('0', '9')
	case 's':
		e = p.or(p.chars('\t', '\n'), p.char('\r'), p.char(' '))
	case 'w':
		e = p.or(p.chars('0', '9'), p.chars('A', 'Z'), p.char('_'), p.chars('a', 'z'))
	default:
		p.fail(`\%c is not a class of characters`, name)
	}
	if name < 'a' {
		e = p.and(anyChar, p.not(e))
	}
	return e, true
}

// class reads what is between brackets.
func (p *parser) class() expr {
	var members []expr
	for len(members) == 0 || p.rest != "" && !p.at("]") {
		members = append(members, p.member())
	}
	p.expect("]")
	if n := p.nodes[members[0]]; len(members) == 1 && n.op == chars && n.least == n.most {
		return p.letter(n.least)
	}
	return p.or(members...)
}

func (p *parser) member() expr {
	if p.skip(`\`) {
		if e, named := p.namedClass(); named {
			return e
		}
		return p.char(p.next())
	}
	least := p.next()
	if !p.skip("-") {
		return p.letter(least)
	}
	p.skip(`\`)
	most := p.next()
	if most < least {
		p.fail("the range %c-%c runs backwards", least, most)
	}
	return p.chars(least, most)
}

// interval accepts the decimal numbers between two. If those are written equally long, so must the
// numbers be. If not, they may have any leading zeroes.
func (p *parser) interval(text string) expr {
	from, to, _ := strings.Cut(text, "-")
	x, errFrom := strconv.ParseUint(strings.TrimPrefix(from, "+"), 10, 31)
	y, errTo := strconv.ParseUint(strings.TrimPrefix(to, "+"), 10, 31)
	if errFrom != nil || errTo != nil {
		p.fail("<%.30s> is not an interval such as <1-100>", text)
	}
	least, most := min(x, y), max(x, y)
	if len(from) == len(to) {
		return p.digits(fmt.Sprintf("%0*d", len(from), least), fmt.Sprintf("%0*d", len(from), most))
	}
	var widths []expr
	for width, top := 1, uint64(9); least <= most; width, top = width+1, top*10+9 {
		if least <= top {
			widths = append(widths, p.digits(fmt.Sprintf("%0*d", width, least), fmt.Sprintf("%0*d", width, min(most, top))))
			least = top + 1
		}
	}
	return p.then(p.repeat(p.char('0'), 0, unbounded), p.or(widths...))
}

// digits accepts the rows of digits from least to most, which are equally long.
func (p *parser) digits(least, most string) expr {
	if least == "" {
		return emptyText
	}
	low, high, width := rune(least[0]), rune(most[0]), len(least)-1
	if low == high {
		return p.then(p.char(low), p.digits(least[1:], most[1:]))
	}
	zeroes, nines, free := strings.Repeat("0", width), strings.Repeat("9", width), p.repeat(p.chars('0', '9'), int32(width), int32(width))
	if least[1:] == zeroes && most[1:] == nines {
		return p.then(p.chars(low, high), free)
	}
	edges := p.or(p.then(p.char(low), p.digits(least[1:], nines)), p.then(p.char(high), p.digits(zeroes, most[1:])))
	if low+1 == high {
		return edges
	}
	return p.or(edges, p.then(p.chars(low+1, high-1), free))
}
