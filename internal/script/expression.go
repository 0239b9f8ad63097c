package script

import (
	"slices"
	"strings"
)

// precedence has the binary operators, from the loosest.
var precedence = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "===": 6, "!==": 6, "instanceof": 7,
	"<": 8, "<=": 8, ">": 8, ">=": 8, "<<": 9, ">>": 9, ">>>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}

func operatorNamed(text string) operator {
	return operator(max(slices.Index(operatorNames[:], text), 0))
}

func (p *parser) expression() node {
	defer p.descend()()
	x := p.elvis()
	if p.accept("?") {
		condition, yes := p.coerce(x, boolType, false), p.expression()
		p.expect(":")
		return p.newConditional(condition, yes, p.expression())
	}
	text, assigns := strings.CutSuffix(p.peek(0).text, "=")
	if !assigns {
		return x
	}
	at, operand := p.take().at, p.expression()
	p.at = at
	return p.newAssignment(x, operatorNamed(text), operand, false)
}

func (p *parser) elvis() node {
	x := p.binary(1)
	if !p.accept("?:") {
		return x
	}
	defer p.descend()()
	if x.typ().isPrimitive() {
		fail("the left side of [?:] is never null")
	}
	return p.newElvis(x, p.elvis())
}

func (p *parser) binary(loosest int) node {
	x := p.unary()
	for precedence[p.peek(0).text] >= loosest {
		t := p.take()
		if t.text == "instanceof" {
			x = &instanceOf{typed{boolType}, p.coerce(x, defType, false), p.typeName()}
			continue
		}
		y := p.binary(precedence[t.text] + 1)
		switch p.at = t.at; t.text {
		case "&&":
			x = p.newConditional(p.coerce(x, boolType, false), p.coerce(y, boolType, false), literal(boolOf(false)))
		case "||":
			x = p.newConditional(p.coerce(x, boolType, false), literal(boolOf(true)), p.coerce(y, boolType, false))
		default:
			x = p.newBinary(operatorNamed(t.text), x, y)
		}
	}
	return x
}

func (p *parser) unary() node {
	defer p.descend()()
	// In Java's arithmetic, each of the signs has the effect of a binary operator.
	switch t, length := p.typeAhead(1); {
	case p.accept("-"):
		if p.peek(0).class == numberToken {
			return p.postfix(literal(numberLiteral("-", p.take().text)))
		}
		return p.newBinary(multiply, p.unary(), literal(intOf(-1)))
	case p.accept("+"):
		return p.newBinary(multiply, p.unary(), literal(intOf(1)))
	case p.accept("~"):
		return p.newBinary(xor, p.unary(), literal(intOf(-1)))
	case p.accept("!"):
		return p.newBinary(xor, p.coerce(p.unary(), boolType, false), literal(boolOf(true)))
	case p.accept("++"):
		return p.newIncrement(p.unary(), -1, false)
	case p.accept("--"):
		return p.newIncrement(p.unary(), 1, false)
	case t != nil && p.peek(length+1).text == ")" && p.accept("("):
		p.typeName()
		p.take()
		return p.coerce(p.unary(), t, true)
	}
	x := p.postfix(p.primary())
	switch {
	case p.accept("++"):
		return p.newIncrement(x, -1, true)
	case p.accept("--"):
		return p.newIncrement(x, 1, true)
	}
	return x
}

func (p *parser) postfix(x node) node {
	for {
		switch nullSafe := p.peek(0).text == "?."; {
		case p.accept("["):
			x = p.newIndex(x, p.expression())
			p.expect("]")
		case p.accept(".") || p.accept("?."):
			if p.peek(0).class != wordToken {
				p.unexpected("a name")
			}
			if name := p.take(); p.peek(0).text == "(" {
				x = p.newMethodCall(x, name, p.arguments(), nullSafe)
			} else {
				x = p.newMember(x, name.text, nullSafe)
			}
		default:
			return x
		}
	}
}

func (p *parser) primary() node {
	switch t := p.peek(0); {
	case t.class == numberToken:
		return literal(numberLiteral("", p.take().text))
	case t.class == stringToken:
		return literal(stringLiteral(p.take().text))
	case p.accept("true") || p.accept("false"):
		return literal(boolOf(t.text == "true"))
	case p.accept("null"):
		return literal(value{})
	case p.accept("("):
		x := p.expression()
		p.expect(")")
		return x
	case p.accept("["):
		return p.collection()
	case p.accept("new"):
		if t = p.take(); p.peek(0).text == "[" {
			fail("arrays are not supported: use a list")
		}
		t.text = "new " + t.text
		return p.newCall(t, p.arguments())
	case t.class != wordToken || slices.Contains(keywords, t.text):
		p.unexpected("an expression")
	}
	return p.named(p.take())
}

// named reads what starts with a name: a variable, or a static field or method.
func (p *parser) named(name token) node {
	if variable := p.variables[name.text]; variable != nil {
		p.usesScore = p.usesScore || variable.slot == scoreSlot
		return variable
	}
	if p.peek(0).text == "::" {
		p.unexpected("")
	}
	if p.peek(0).text == "." && 'A' <= name.text[0] && name.text[0] <= 'Z' {
		name.text += p.take().text + p.take().text
	}
	if p.peek(0).text == "(" {
		return p.newCall(name, p.arguments())
	}
	v, found := library().constants[name.text]
	if p.at = name.at; !found {
		fail("[%.80s] is not defined here, or not supported", name.text)
	}
	return literal(v)
}

func (p *parser) collection() node {
	c := &collection{typed: typed{types["ArrayList"]}}
	if p.accept(":") {
		c.t = types["HashMap"]
	}
	for more := c.t.holds.has(listKind) && p.peek(0).text != "]"; more; more = p.accept(",") {
		c.items = append(c.items, p.coerce(p.expression(), defType, false))
		if len(c.items) == 1 && p.peek(0).text == ":" {
			c.t = types["HashMap"]
		}
		if c.t.holds.has(mapKind) {
			p.expect(":")
			c.items = append(c.items, p.coerce(p.expression(), defType, false))
		}
	}
	p.expect("]")
	return c
}

func (p *parser) arguments() (args []node) {
	p.expect("(")
	for more := p.peek(0).text != ")"; more; more = p.accept(",") {
		if p.atLambda() {
			args = append(args, p.lambda())
		} else {
			args = append(args, p.expression())
		}
	}
	p.expect(")")
	return args
}

func (p *parser) atLambda() bool {
	last := 0
	if p.peek(0).text == "(" {
		for last++; p.peek(last).class == wordToken || p.peek(last).text == "," || p.peek(last).text == "."; {
			last++
		}
	}
	return p.peek(last+1).text == "->"
}

func (p *parser) lambda() node {
	defer p.scope()()
	outer, start, l := p.function, p.next, &lambda{}
	p.function = enclosing{result: defType, firstSlot: p.slots}
	if p.accept("(") {
		for more := p.peek(0).text != ")"; more; more = p.accept(",") {
			t := defType
			if p.atDeclaration() {
				t = p.typeName()
			}
			l.parameters = append(l.parameters, p.declare(p.name(), t))
		}
		p.expect(")")
	} else {
		l.parameters = append(l.parameters, p.declare(p.name(), defType))
	}
	if p.expect("->"); p.peek(0).text == "{" {
		l.body = p.block()
	} else {
		l.body = block{&evaluation{place(p.peek(0).at), p.expression()}}
	}
	p.finish(l.body, true)
	p.function, l.cost = outer, p.next-start
	return &constant{typed{lambdaType}, value{kind: lambdaKind, ref: l}}
}
