package syntax

import (
	"strconv"
	"strings"
)

// Parse reads the text of a query_string, in which groups may be nested maxDepth deep:
//
//	query  = clause { [ AND | && | OR | "||" ] clause }
//	clause = [ + | - | ! | NOT ] [ field ":" ] ( value | range | "(" query ")" ) [ "^" number ]
//	value  = ( word | pattern | "/" regexp "/" | '"' phrase '"' ) [ "~" [ number ] ]
//	range  = ( "[" | "{" ) bound TO bound ( "]" | "}" )
func Parse(text string, maxDepth int) []Clause {
	p := parser{lexer: lexer{text: text}, maxDepth: maxDepth}
	for i := range p.ahead {
		p.ahead[i] = p.next()
	}
	clauses := p.query(0)
	if x := p.ahead[0]; x.symbol != endOfText {
		p.fail(x.at, ") closes no group")
	}
	return clauses
}

// Escape returns a text in which no punctuation has a meaning.
func Escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`\+-!():^[]"{}~*?|&/`, text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

type parser struct {
	lexer
	ahead    [3]lexeme
	maxDepth int
}

func (p *parser) take() lexeme {
	x := p.ahead[0]
	p.ahead[0], p.ahead[1], p.ahead[2] = p.ahead[1], p.ahead[2], p.next()
	return x
}

// skip takes the next lexeme if it is of that sort.
func (p *parser) skip(s symbol) (text string, found bool) {
	if p.ahead[0].symbol != s {
		return "", false
	}
	return p.take().text, true
}

// query reads up to the end of the text or of a group.
func (p *parser) query(depth int) []Clause {
	checkDepth(depth, p.maxDepth)
	clauses := make([]Clause, 0, 2)
	for {
		clauses = append(clauses, Clause{Boost: 1})
		c := &clauses[len(clauses)-1]
		if p.ahead[0].symbol == word && p.isPlainWord(1) {
			p.words(c)
		} else {
			if len(clauses) > 1 {
				c.Join = p.join()
			}
			c.Mark = p.mark()
			p.clause(c, depth)
		}
		if next := p.ahead[0].symbol; next == endOfText || next == ')' {
			return clauses
		}
	}
}

// isPlainWord reports whether a lexeme ahead is a word on which what follows has no claim.
func (p *parser) isPlainWord(i int) bool {
	switch p.ahead[i+1].symbol {
	case ':', '*', distance, boost, and, or:
		return false
	}
	return p.ahead[i].symbol == word
}

func (p *parser) words(c *Clause) {
	var text strings.Builder
	for first := true; first || p.isPlainWord(0); first = false {
		if !first {
			text.WriteByte(' ')
		}
		x := p.take()
		text.WriteString(p.unescape(x.at, x.text))
	}
	c.Kind, c.Text = Words, text.String()
}

func (p *parser) join() Join {
	switch p.ahead[0].symbol {
	case and:
		p.take()
		return And
	case or:
		p.take()
		return Or
	}
	return Adjacent
}

func (p *parser) mark() Mark {
	switch p.ahead[0].symbol {
	case '+':
		p.take()
		return Required
	case '-', '!':
		p.take()
		return Excluded
	}
	return Unmarked
}

func (p *parser) clause(c *Clause, depth int) {
	x := p.take()
	if (x.symbol == word || x.symbol == '*') && p.ahead[0].symbol == ':' {
		c.Field = p.unescape(x.at, x.text)
		p.take()
		x = p.take()
	}
	switch x.symbol {
	case '(':
		c.Kind, c.Clauses = Group, p.query(depth+1)
		if _, closed := p.skip(')'); !closed {
			p.fail(x.at, "the group has no closing )")
		}
		p.boost(c)
	case interval:
		c.Kind, c.Text, c.Upper = Range, p.unescape(x.at, x.text), p.unescape(x.at, x.upper)
		c.WithLower, c.WithUpper = x.opening == '[', x.closing == ']'
		p.boost(c)
	case word, bareSign, prefix, quoted, wildcard, '*', regexp:
		p.value(c, x)
	case endOfText:
		p.fail(x.at, "the text ends where a word, phrase, range or group must follow")
	case and, or:
		p.fail(x.at, "%s must stand between two clauses", x.text)
	default:
		p.fail(x.at, `%c is out of place; to search for it, put a \ before it`, p.text[x.at])
	}
}

func (p *parser) value(c *Clause, x lexeme) {
	boosted := p.boost(c)
	var isFuzzy bool
	if c.Distance, isFuzzy = p.skip(distance); !boosted {
		p.boost(c)
	}
	c.Text = p.unescape(x.at, x.text)
	switch {
	case x.symbol == quoted:
		c.Kind = Phrase
	case x.symbol == prefix:
		c.Kind = Prefix
	case x.symbol == regexp:
		c.Kind, c.Text = Regexp, x.text
	case x.symbol == wildcard || x.symbol == '*':
		c.Kind, c.Text = Wildcard, x.text
	case isFuzzy:
		c.Kind = Fuzzy
	}
}

func (p *parser) boost(c *Clause) (found bool) {
	at := p.ahead[0].at
	number, found := p.skip(boost)
	if found {
		factor, err := strconv.ParseFloat(number, 32)
		if err != nil {
			p.fail(at, "the boost is too large")
		}
		c.Boost = float32(factor)
	}
	return found
}
