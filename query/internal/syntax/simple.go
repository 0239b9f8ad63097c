package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Operators is a set of the operators of a simple_query_string.
type Operators uint16

// The operators of a simple_query_string.
const (
	AndOperator        Operators = 1 << iota // +
	OrOperator                               // |
	NotOperator                              // -
	PrefixOperator                           // *
	PhraseOperator                           // "
	PrecedenceOperator                       // ( and )
	EscapeOperator                           // \
	WhitespaceOperator
	FuzzyOperator // ~ after a word
	NearOperator  // ~ after a phrase

	AllOperators Operators = 1<<iota - 1
)

// ParseSimple reads the text of a simple_query_string, and passes over whatever makes no sense.
// Distances are numbers that are not negative.
func ParseSimple(text string, on Operators, maxDepth int) []Clause {
	p := simpleParser{text, on, maxDepth}
	return p.clauses()
}

type simpleParser struct {
	rest     string
	on       Operators
	maxDepth int
}

// operator returns what a character means, if that is switched on, or else 0.
func (p *simpleParser) operator(c byte) Operators {
	switch c {
	case '+':
		return p.on & AndOperator
	case '|':
		return p.on & OrOperator
	case '-':
		return p.on & NotOperator
	case '"':
		return p.on & PhraseOperator
	case '(', ')':
		return p.on & PrecedenceOperator
	case '\\':
		return p.on & EscapeOperator
	case ' ', '\t', '\n', '\r':
		return p.on & WhitespaceOperator
	}
	return 0
}

func (p *simpleParser) endsWord(c byte) bool { return p.operator(c)&^(NotOperator|EscapeOperator) != 0 }

func (p *simpleParser) clauses() (clauses []Clause) {
	next := Clause{Boost: 1}
	for p.rest != "" {
		c, found := p.rest[0], false
		operator := p.operator(c)
		if operator != 0 && operator != EscapeOperator {
			p.rest = p.rest[1:]
		}
		switch operator {
		case NotOperator:
			next.Mark ^= Excluded
			continue
		case AndOperator, OrOperator:
			if next.Join == Adjacent {
				next.Join = joinOf(operator)
			}
		case PrecedenceOperator:
			found = c == '(' && p.group(&next)
		case PhraseOperator:
			found = p.phrase(&next)
		case 0, EscapeOperator:
			found = p.word(&next)
		}
		if found {
			clauses, next = append(clauses, next), Clause{Boost: 1}
		}
		next.Mark = Unmarked
	}
	return clauses
}

func joinOf(operator Operators) Join {
	if operator == AndOperator {
		return And
	}
	return Or
}

// group reads from after an opening parenthesis, unless that is never closed.
func (p *simpleParser) group(c *Clause) (found bool) {
	for at, depth := 0, 1; at < len(p.rest); at++ {
		switch char := p.rest[at]; {
		case p.operator(char) == EscapeOperator:
			at++
		case char == '(':
			depth++
			checkDepth(depth, p.maxDepth)
		case char == ')':
			if depth--; depth > 0 {
				continue
			}
			inner := simpleParser{p.rest[:at], p.on, p.maxDepth}
			c.Kind, c.Clauses, p.rest = Group, inner.clauses(), p.rest[at+1:]
			if at == 0 {
				c.Kind = Void
			}
			return true
		}
	}
	return false
}

// phrase reads from after an opening quote, unless that is never closed.
func (p *simpleParser) phrase(c *Clause) (found bool) {
	text, end := p.until(func(at int) bool { return p.rest[at] == '"' })
	if end == len(p.rest) {
		return false
	}
	c.Kind, c.Text, p.rest = Phrase, text, p.rest[end+1:]
	if rest, near := strings.CutPrefix(p.rest, "~"); near && p.on&NearOperator != 0 {
		if p.rest = rest; rest != "" {
			c.Distance = p.distance()
			p.rest = p.rest[min(1, len(p.rest)):] // The server swallows what ends the number.
		}
	} else if end == 0 {
		c.Kind = Void
	}
	return true
}

func (p *simpleParser) word(c *Clause) (found bool) {
	lastPlain := -1
	text, end := p.until(func(at int) bool {
		if char := p.rest[at]; p.endsWord(char) || char == '~' && at > 0 && p.on&FuzzyOperator != 0 {
			return true
		}
		lastPlain = at
		return false
	})
	starred := lastPlain == end-1 && end > 1 && p.rest[end-1] == '*' && p.on&PrefixOperator != 0
	c.Kind, c.Text, p.rest = Word, text, p.rest[end:]
	if rest, isFuzzy := strings.CutPrefix(p.rest, "~"); isFuzzy {
		p.rest = rest
		if c.Distance = p.distance(); c.Distance != "0" {
			c.Kind = Fuzzy
		}
	} else if starred {
		c.Kind, c.Text = Prefix, text[:len(text)-1]
	}
	return text != ""
}

// until returns the text, without its escapes, up to the first unescaped offset that stops.
func (p *simpleParser) until(stops func(at int) bool) (text string, end int) {
	var unescaped []byte
	from := 0
	for end < len(p.rest) {
		if p.operator(p.rest[end]) == EscapeOperator {
			unescaped, from = append(unescaped, p.rest[from:end]...), end+1
			_, size := utf8.DecodeRuneInString(p.rest[from:])
			end += size
		} else if stops(end) {
			break
		}
		end++
	}
	if from == 0 {
		return p.rest[:end], end
	}
	return string(append(unescaped, p.rest[from:end]...)), end
}

// distance reads from after a ~. Nothing means 2, and nonsense 0.
func (p *simpleParser) distance() string {
	end := 0
	for end < len(p.rest) && !p.endsWord(p.rest[end]) {
		end++
	}
	written := p.rest[:end]
	if p.rest = p.rest[end:]; written == "" {
		return "2"
	}
	if n, err := strconv.ParseInt(written, 10, 32); err == nil && n > 0 {
		return strconv.Itoa(int(n))
	}
	return "0"
}
