package script

import (
	"slices"
	"strings"
)

// The functions here make the nodes of expressions, by Painless's rules for types.

func literal(v value) *constant {
	t := primitives[v.kind]
	switch {
	case v.isNull():
		t = nullType
	case t == nil:
		t = types[v.kind.String()]
	}
	return &constant{typed{t}, v}
}

// coerce returns an expression as one of a type.
func (p *parser) coerce(x node, to *typ, explicit bool) node {
	switch x := x.(type) {
	case *conditional:
		// Where a type is expected, each branch converts to that, and not to their common type.
		if !x.settled && (x.t != to || x.yes.typ() != x.no.typ()) {
			return &conditional{typed{to}, x.condition, p.coerce(x.yes, to, explicit), p.coerce(x.no, to, explicit), true}
		}
	case *constant:
		if x.t == intType && to.primitive.isIntegral() && castNumber(x.v, to.primitive).bits == x.v.bits {
			explicit = true
		}
		if x.t.isPrimitive() && to.isPrimitive() && mayConvert(x.t, to, explicit) {
			return literal(convert(x.v, to, explicit))
		}
	}
	if x.typ() == to && to != voidType {
		return x
	}
	if !mayConvert(x.typ(), to, explicit) {
		fail("cannot convert %s to %s", x.typ().name, to.name)
	}
	return &cast{typed{to}, x, explicit}
}

func commonType(a, b *typ) *typ {
	switch {
	case a == voidType || b == voidType:
		fail("the method has no result")
	case a == b || b == nullType && !a.isPrimitive():
		return a
	case a == nullType && !b.isPrimitive():
		return b
	case a.primitive.isNumeric() && b.primitive.isNumeric():
		if kind := max(a.primitive, b.primitive); widens(min(a.primitive, b.primitive), kind) {
			return primitives[kind]
		}
		return intType
	}
	return defType
}

func (p *parser) newConditional(condition, yes, no node) node {
	t := commonType(yes.typ(), no.typ())
	return &conditional{typed{t}, condition, yes, no, yes.typ() == t && no.typ() == t && isSettled(yes) && isSettled(no) && !t.primitive.isNumeric()}
}

func isSettled(x node) bool {
	c, ok := x.(*conditional)
	return !ok || c.settled
}

func (p *parser) newElvis(x, fallback node) node {
	t := commonType(x.typ(), fallback.typ())
	return &elvis{typed{t}, x, p.coerce(fallback, t, false)}
}

// resultType returns the type of a binary operator's result, and the operator that its symbol means.
func resultType(op operator, a, b *typ) (*typ, operator) {
	kindOf := func(t *typ) Kind { // as far as the source tells
		if t.holds == 1<<t.holds.first() {
			return t.holds.first()
		}
		return nullKind
	}
	kind := promote(op, kindOf(a), kindOf(b))
	switch {
	case a == voidType || b == voidType:
	case op == add && (a == stringType || b == stringType):
		return stringType, concatenate
	case op >= same && a.isPrimitive() && b.isPrimitive() && kind != nullKind:
		return boolType, op - same + equal
	case op.equates() && (!a.isPrimitive() || !b.isPrimitive()), op.compares() && (kind != nullKind || a == defType || b == defType):
		return boolType, op
	case a == defType || b == defType:
		return defType, op
	case kind != nullKind:
		return primitives[kind], op
	}
	fail("cannot apply [%s] to %s and %s", op, a.name, b.name)
	return nil, op
}

func (p *parser) newBinary(op operator, x, y node) node {
	t, op := resultType(op, x.typ(), y.typ())
	return &binary{typed{t}, op, x, y}
}

// newIncrement subtracts, since that does not apply to strings.
func (p *parser) newIncrement(x node, less int, yieldsOld bool) node {
	return p.newAssignment(x, subtract, literal(intOf(less)), yieldsOld)
}

func (p *parser) newAssignment(x node, op operator, operand node, yieldsOld bool) node {
	a := &assignment{typed: typed{x.typ()}, target: x, operand: operand, yieldsOld: yieldsOld}
	var container *typ
	switch x := x.(type) {
	case *local:
		if x.slot < p.function.firstSlot {
			fail("the variable is read-only here")
		}
	case *index:
		container = x.container.typ()
	case *member:
		if container = x.receiver.typ(); x.nullSafe {
			fail("cannot assign through [?.]")
		}
		a.t, a.target = defType, &index{typed{defType}, x.receiver, literal(x.key)}
	default:
		fail("cannot assign to this expression")
	}
	switch {
	case op != noOp:
		_, a.op = resultType(op, a.t, operand.typ())
	case container == defType && operand.typ() != voidType:
		a.t = operand.typ()
	default:
		a.operand = p.coerce(operand, a.t, false)
	}
	return a
}

// field returns the node of doc[name] if x is doc, and else nil.
func (p *parser) field(x node, name value) node {
	if x != node(provided["doc"]) || name.kind != String {
		return nil
	}
	number := slices.Index(p.fields, name.text())
	if number < 0 {
		number, p.fields = len(p.fields), append(p.fields, name.text())
	}
	return &docField{typed{defType}, number}
}

func (p *parser) newIndex(container, key node) node {
	if c, ok := key.(*constant); ok {
		if field := p.field(container, c.v); field != nil {
			return field
		}
	}
	switch t := container.typ(); {
	case t == defType && key.typ() != voidType:
	case t.holds&^listKinds == 0:
		key = p.coerce(key, intType, false)
	case t.holds&^mapType.holds == 0 || t == defType:
		key = p.coerce(key, defType, false)
	default:
		fail("cannot index %s", t.name)
	}
	return &index{typed{defType}, container, key}
}

func (p *parser) newMember(receiver node, name string, nullSafe bool) node {
	title := strings.ToUpper(name[:1]) + name[1:]
	x := &member{typed{defType}, receiver, stringOf(name), library().methods[signature{"get" + title, 0}], nullSafe}
	if x.getters == nil {
		x.getters = library().methods[signature{"is" + title, 0}]
	}
	if x.getters == nil {
		x.getters = &noMethods
	}
	switch t := receiver.typ(); {
	case t == defType:
	case x.getters.of(t) != nil:
		x.t = nullable(x.getters.of(t).result, nullSafe)
	case t.holds&^mapType.holds != 0 || t == voidType:
		fail("%s has no member [%s] that is supported", t.name, name)
	default:
		if field := p.field(receiver, x.key); field != nil {
			return field
		}
	}
	return x
}

func nullable(t *typ, nullSafe bool) *typ {
	if nullSafe && t.isPrimitive() {
		return defType
	}
	return t
}

func (p *parser) newMethodCall(receiver node, name token, args []node, nullSafe bool) node {
	p.at = name.at
	c := &call{typed: typed{defType}, name: name.text, methods: library().methods[signature{name.text, len(args)}], nullSafe: nullSafe}
	t := receiver.typ()
	switch {
	case c.methods == nil:
		fail("the method [%s] with %d arguments is unknown or not supported", name.text, len(args))
	case t != defType:
		f := c.methods.of(t)
		if f == nil {
			fail("%s has no method [%s] with %d arguments that is supported", t.name, name.text, len(args))
		}
		c.t, args = nullable(f.result, nullSafe), p.coerceAll(args, f.parameters)
	case slices.ContainsFunc(args, func(x node) bool { return x.typ() == voidType }):
		fail("an argument has no value")
	}
	c.arguments = append([]node{receiver}, args...)
	return c
}

func (p *parser) newCall(name token, args []node) node {
	p.at = name.at
	f := library().statics[signature{name.text, len(args)}]
	if f == nil || !strings.ContainsAny(name.text, ". ") && p.context != Score || name.text == clock && p.context != Update {
		fail("[%.80s] with %d arguments is unknown or not supported here", name.text, len(args))
	}
	return &call{typed: typed{f.result}, name: name.text, static: f, arguments: p.coerceAll(args, f.parameters)}
}

func (p *parser) coerceAll(args []node, to []*typ) []node {
	for i, x := range args {
		args[i] = p.coerce(x, to[i], false)
	}
	return args
}
