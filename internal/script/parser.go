package script

import "slices"

// parser reads statements here, and expressions in expression.go. It gives each its type as it goes.
type parser struct {
	*Program
	tokens []token
	next   int
	at     int // the place to blame
	depth  int

	variables map[string]*local
	declared  []string // in order, so that a scope can end
	function  enclosing
}

// enclosing describes the script, or the lambda, that is being read.
type enclosing struct {
	result    *typ
	loops     int
	firstSlot int // those below it are read-only
}

var keywords = []string{
	"if", "in", "else", "while", "do", "for", "continue", "break", "return", "new", "try", "catch", "throw",
	"this", "instanceof", "true", "false", "null",
}

func parse(source string, context Context) *Program {
	p := parser{
		Program:   &Program{source: source, context: context, slots: firstFreeSlot},
		variables: map[string]*local{},
		function:  enclosing{result: contexts[context].result, firstSlot: firstFreeSlot},
	}
	for _, name := range contexts[context].variables {
		p.variables[name] = provided[name]
	}
	locate(source, &p.at, func() {
		if p.scan(); len(p.tokens) == 1 {
			fail("the script is empty")
		}
		for p.peek(0).class != endToken {
			p.body = append(p.body, p.statement())
		}
		p.finish(p.body, true)
	})
	return p.Program
}

func (p *parser) peek(ahead int) token { return p.tokens[min(p.next+ahead, len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.peek(0)
	p.next, p.at = p.next+1, t.at
	return t
}

func (p *parser) accept(text string) bool {
	found := p.peek(0).text == text
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("[" + text + "]")
	}
}

func (p *parser) unexpected(wanted string) {
	switch t := p.take(); t.text {
	case "":
		fail("the script ends where %s should be", wanted)
	case "try", "catch", "this":
		fail("[%s] is not supported", t.text)
	case "=~", "==~":
		fail("regular expressions are not supported")
	case "::":
		fail("method references are not supported")
	default:
		fail("found [%.40s] where %s should be", t.text, wanted)
	}
}

func (p *parser) name() string {
	if t := p.peek(0); t.class != wordToken || slices.Contains(keywords, t.text) || types[t.text] != nil {
		p.unexpected("a name")
	}
	return p.take().text
}

// descend counts a level of nesting, which the result ends.
func (p *parser) descend() (ascend func()) {
	if p.depth++; p.depth > MaxNesting {
		fail("the script nests more than %d levels deep", MaxNesting)
	}
	return func() { p.depth-- }
}

// scope starts a scope of variables, which the result ends.
func (p *parser) scope() (end func()) {
	height := len(p.declared)
	return func() {
		for _, name := range p.declared[height:] {
			delete(p.variables, name)
		}
		p.declared = p.declared[:height]
	}
}

func (p *parser) declare(name string, t *typ) *local {
	if p.variables[name] != nil {
		fail("the variable [%s] is already defined", name)
	}
	p.variables[name], p.declared = &local{typed{t}, p.slots}, append(p.declared, name)
	p.slots++
	return p.variables[name]
}

// typeAhead returns the type whose name starts so many tokens ahead, if any, and the number of its tokens.
func (p *parser) typeAhead(ahead int) (t *typ, length int) {
	t, length = types[p.peek(ahead).text], 1
	if t == mapType && p.peek(ahead+1).text == "." && p.peek(ahead+2).text == "Entry" {
		t, length = types["Map.Entry"], 3
	}
	if p.peek(ahead).class == wordToken && p.peek(ahead+length).text == "[" && p.peek(ahead+length+1).text == "]" {
		p.at = p.peek(ahead).at
		fail("arrays are not supported: use a list")
	}
	return t, length
}

func (p *parser) typeName() *typ {
	t, length := p.typeAhead(0)
	if t == nil {
		fail("the type [%.40s] is unknown or not supported", p.take().text)
	}
	for range length {
		p.take()
	}
	return t
}

func (p *parser) atDeclaration() bool {
	_, length := p.typeAhead(0)
	first, second := p.peek(0), p.peek(length)
	return first.class == wordToken && second.class == wordToken &&
		!slices.Contains(keywords, first.text) && !slices.Contains(keywords, second.text)
}

func (p *parser) statement() (s statement) {
	defer p.descend()()
	at, start := place(p.peek(0).at), p.next
	switch {
	case p.accept("if"):
		branch := &ifStatement{place: at, condition: p.condition(), yes: p.block()}
		if p.accept("else") {
			branch.no = p.block()
		}
		return branch
	case p.accept("while"):
		return p.finishLoop(&loop{place: at, condition: p.condition()}, start)
	case p.accept("for"):
		return p.forLoop(at, start)
	case p.accept("do"):
		l := p.finishLoop(&loop{place: at, bodyFirst: true}, start)
		p.expect("while")
		l.condition = p.condition()
		s, l.cost = l, p.next-start
	case p.accept("break"):
		s = p.jump(breaking)
	case p.accept("continue"):
		s = p.jump(continuing)
	case p.accept("return"):
		result := node(&constant{typed{nullType}, value{}})
		if !p.atTerminator() {
			result = p.expression()
		}
		s = &returnStatement{at, p.coerce(result, p.function.result, false)}
	case p.accept("throw"):
		s = p.throw(at)
	case p.atDeclaration():
		s = p.declaration()
	default:
		s = &evaluation{at, p.expression()}
	}
	if !p.atTerminator() {
		p.unexpected("[;]")
	}
	p.accept(";")
	return s
}

func (p *parser) atTerminator() bool {
	t := p.peek(0)
	return t.class == endToken || t.text == ";" || t.text == "}"
}

func (p *parser) jump(to flow) statement {
	if p.function.loops == 0 {
		fail("there is no loop to leave or continue")
	}
	return jump(to)
}

func (p *parser) condition() node {
	p.expect("(")
	x := p.coerce(p.expression(), boolType, false)
	p.expect(")")
	return x
}

// block reads statements in braces, or a single one.
func (p *parser) block() (body block) {
	defer p.scope()()
	if !p.accept("{") {
		return block{p.statement()}
	}
	for !p.accept("}") {
		body = append(body, p.statement())
	}
	return body
}

func (p *parser) declaration() (assignments block) {
	if p.peek(2).text == "(" {
		p.take()
		fail("functions are not supported")
	}
	for t, more := p.typeName(), true; more; more = p.accept(",") {
		name, at := p.name(), place(p.at)
		initial := node(&constant{typed{t}, value{kind: t.primitive}})
		if p.accept("=") {
			initial = p.coerce(p.expression(), t, false)
		}
		assignments = append(assignments, &evaluation{at, &assignment{typed: typed{t}, target: p.declare(name, t), operand: initial}})
	}
	return assignments
}

func (p *parser) forLoop(at place, start int) statement {
	defer p.scope()()
	p.expect("(")
	l := &loop{place: at}
	if t, length := p.typeAhead(0); p.peek(1).text == "in" || t != nil && p.peek(length+1).text == ":" {
		if t == nil {
			t = defType
		} else {
			p.typeName()
		}
		name := p.name()
		p.take()
		l.over = p.coerce(p.expression(), types["Collection"], false)
		l.element = p.declare(name, t)
		p.expect(")")
		return p.finishLoop(l, start)
	}
	var setUp block
	if p.atDeclaration() {
		setUp = p.declaration()
	} else if p.peek(0).text != ";" {
		setUp = block{&evaluation{at, p.expression()}}
	}
	if p.expect(";"); p.peek(0).text != ";" {
		l.condition = p.coerce(p.expression(), boolType, false)
	}
	if p.expect(";"); p.peek(0).text != ")" {
		l.step = p.expression()
	}
	p.expect(")")
	return append(setUp, p.finishLoop(l, start))
}

func (p *parser) finishLoop(l *loop, start int) *loop {
	if p.function.loops++; !p.accept(";") {
		l.body = p.block()
	}
	p.function.loops--
	l.cost = p.next - start
	return l
}

// finish has the last expression of a script or a lambda return its value, and refuses others that do nothing.
func (p *parser) finish(body block, last bool) {
	for i, s := range body {
		last := last && i == len(body)-1
		switch s := s.(type) {
		case block:
			p.finish(s, false)
		case *loop:
			p.finish(s.body, false)
		case *ifStatement:
			p.finish(s.yes, last)
			p.finish(s.no, last)
		case *evaluation:
			_, assigns := s.x.(*assignment)
			_, calls := s.x.(*call)
			if p.at = int(s.place); last && s.x.typ() != voidType {
				body[i] = &returnStatement{s.place, p.coerce(s.x, p.function.result, false)}
			} else if !assigns && !calls {
				fail("the value of this expression is not used")
			}
		}
	}
}
