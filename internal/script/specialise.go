package script

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// A script that makes and changes no collections is run once on symbols in place of a document's
// values. What depends only on params is computed then and there. The rest becomes a [vector], whose
// instructions work on all rows and in both branches of each condition. Loops are unrolled.

// symbol is the value of an expression in all rows: a constant, a register, or a choice between two
// symbols of different kinds, since that of a def may depend on the row.
type symbol struct {
	value              // only its kind, unless it is a constant
	register           *register
	terms              *column // that a register of the kind String has ordinals of
	texts              []any   // or else the strings of such a register
	condition, yes, no *symbol
}

func (s *symbol) isConstant() bool { return s.register == nil && s.condition == nil }

var always, never = &symbol{value: boolOf(true)}, &symbol{value: boolOf(false)}

// maxEffort limits the instructions of a vector, and the work of finding them.
const maxEffort = 2000

type specialiser struct {
	*vector
	m      *Machine
	state                   // at the present place
	jumps  [returning]state // that have continued or left the innermost loop
	result *symbol
	effort int
}

// specialise returns nil if the script cannot be a vector, or would fail in a way that the source shows.
func (m *Machine) specialise(key vectorKey, turns int) *vector {
	s := specialiser{vector: &vector{turns: turns}, m: m, state: state{always, make([]*symbol, m.program.slots)}}
	for slot := range firstFreeSlot {
		s.slots[slot] = &symbol{value: m.slots[slot]}
	}
	if s.slots[scoreSlot] = s.scores(); key.input != nullKind {
		s.slots[valueSlot] = s.inputs(key.input)
	}
	m.reset()
	m.row = -1
	err := fault.Try(func() {
		require(len(s.slots) < maxEffort/10)
		s.exec(m.program.body)
		s.exec(&returnStatement{x: literal(value{kind: contexts[m.program.context].result.primitive})})
		s.path = always
		s.output = s.registerOf(s.spread(func(a ...*symbol) *symbol {
			if a[0].isConstant() {
				return &symbol{value: asNumber(a[0].value, key.output)}
			}
			if a[0].kind == Bool && key.output != Bool || a[0].kind == Date {
				return s.convert(&symbol{value: value{kind: Long}, register: a[0].register}, primitives[key.output], true)
			}
			require(a[0].kind != charKind)
			return s.convert(a[0], primitives[key.output], true)
		}, s.result))
	})
	if err != nil {
		return nil
	}
	return s.vector
}

func require(holds bool) {
	if !holds {
		fail("the script cannot be specialised")
	}
}

func (s *specialiser) work() {
	s.effort++
	require(s.effort < maxEffort)
}

// choose returns a where the condition holds, and else b. Either may be nil, if no row needs it.
func (s *specialiser) choose(condition, a, b *symbol) *symbol {
	switch {
	case a == b || b == nil || a != nil && condition.isConstant() && condition.truth():
		return a
	case a == nil || condition.isConstant():
		return b
	case a == always && b == never:
		return condition
	case a.condition == nil && b.condition == nil && a.kind == b.kind && primitives[a.kind] != nil:
		return s.selection(condition, a, b)
	}
	return &symbol{condition: condition, yes: a, no: b}
}

// spread applies an operation to each combination of its operands' choices.
func (s *specialiser) spread(operation func(...*symbol) *symbol, operands ...*symbol) *symbol {
	s.work()
	i := slices.IndexFunc(operands, func(operand *symbol) bool { return operand.condition != nil })
	if i < 0 {
		return operation(operands...)
	}
	with := func(choice *symbol) func() *symbol {
		return s.orStop(func() *symbol { return s.spread(operation, slices.Replace(slices.Clone(operands), i, i+1, choice)...) })
	}
	result := s.branch(operands[i].condition, with(operands[i].yes), with(operands[i].no))
	require(result != nil)
	return result
}

// orStop makes a branch that fails leave its rows to the interpreter. There may well be none, as where
// the script has tested for null.
func (s *specialiser) orStop(branch func() *symbol) func() *symbol {
	return func() (result *symbol) {
		before := s.state
		if fault.Try(func() { result = branch() }) != nil {
			s.state = before
			s.stop(new(bool))
		}
		return result
	}
}

func (s *specialiser) cast(x *symbol, to *typ, explicit bool) *symbol {
	return s.spread(func(a ...*symbol) *symbol { return s.convert(a[0], to, explicit) }, x)
}

func (s *specialiser) eval(x node) *symbol {
	switch x := x.(type) {
	case *constant:
		return &symbol{value: x.v}
	case *local:
		return s.slots[x.slot]
	case *docField:
		return &symbol{value: x.eval(s.m)}
	case *cast:
		return s.cast(s.eval(x.x), x.t, x.explicit)
	case *binary:
		return s.spread(func(a ...*symbol) *symbol { return s.apply(x.op, a[0], a[1]) }, s.eval(x.x), s.eval(x.y))
	case *conditional:
		return s.branch(s.eval(x.condition),
			func() *symbol { return s.cast(s.eval(x.yes), x.t, true) },
			func() *symbol { return s.cast(s.eval(x.no), x.t, true) })
	case *elvis:
		return s.spread(func(a ...*symbol) *symbol {
			if a[0].isNull() {
				return s.eval(x.fallback)
			}
			return a[0]
		}, s.eval(x.x))
	case *index:
		return s.spread(func(a ...*symbol) *symbol { return s.load(a[0], a[1]) }, s.eval(x.container), s.eval(x.key))
	case *member:
		return s.spread(func(a ...*symbol) *symbol {
			if getter := x.getters[a[0].kind]; getter != nil {
				return s.call(getter, a)
			}
			require(mapType.holds.has(a[0].kind))
			return s.load(a[0], &symbol{value: x.key})
		}, s.eval(x.receiver))
	case *call:
		var arguments []*symbol
		for _, argument := range x.arguments {
			arguments = append(arguments, s.eval(argument))
		}
		return s.spread(func(a ...*symbol) *symbol {
			if x.static == nil {
				return s.call(x.resolve(a[0].kind), a)
			}
			return s.call(x.static, a)
		}, arguments...)
	case *assignment:
		return s.assign(x)
	}
	require(false)
	return nil
}

func (s *specialiser) assign(x *assignment) *symbol {
	variable, isLocal := x.target.(*local)
	require(isLocal)
	old := s.slots[variable.slot]
	v := s.eval(x.operand)
	if x.op != noOp {
		v = s.spread(func(a ...*symbol) *symbol { return s.convert(s.apply(x.op, a[0], a[1]), x.narrowed(a[0].kind), true) }, old, v)
	}
	if s.slots[variable.slot] = v; x.yieldsOld {
		return old
	}
	return v
}

func (s *specialiser) load(container, key *symbol) *symbol {
	if container.kind == mapKind && !key.isConstant() {
		return s.lookUp(container.dict(), key, new(symbol))
	}
	require(container.isConstant() && key.isConstant() && key.value != stringOf("_source"))
	if c, ok := container.ref.(*column); ok {
		require(key.kind == intKind && key.bits >= 0)
		return s.nth(c, int32(key.bits))
	}
	return &symbol{value: s.m.load(container.value, key.value)}
}

func (s *specialiser) size(x *symbol) *symbol {
	if c, ok := x.ref.(*column); ok {
		return s.count(c)
	}
	return &symbol{value: intOf(s.m.size(x.value))}
}

func (s *specialiser) call(f *function, arguments []*symbol) *symbol {
	require(f.pure)
	arguments = slices.Clone(arguments)
	given := arguments[len(arguments)-len(f.parameters):]
	for i, parameter := range f.parameters {
		given[i] = s.convert(given[i], parameter, false)
	}
	if f.name == "get" {
		require(!listKinds.has(arguments[0].kind) || arguments[1].bits >= 0)
		return s.load(arguments[0], arguments[1])
	}
	if f.name == "getOrDefault" && !arguments[1].isConstant() {
		return s.lookUp(arguments[0].dict(), arguments[1], arguments[2])
	}
	if c, ok := arguments[0].ref.(*column); ok {
		switch f.name {
		case "getValue":
			return s.nth(c, 0)
		case "size", "getLength":
			return s.count(c)
		case "isEmpty":
			return s.apply(equal, s.count(c), &symbol{value: intOf(0)})
		case "getLat", "getLon", "arcDistance", "planeDistance":
			arguments[0] = s.nth(c, 0)
			require(c.Kind == Point)
		}
	}
	values, varies := make([]value, len(arguments)), false
	for i, argument := range arguments {
		require(argument.kind != columnKind)
		values[i], varies = argument.value, varies || !argument.isConstant()
	}
	switch {
	case !varies:
		return &symbol{value: f.run(s.m, values)}
	case f.unary != nil:
		return s.unary(f.unary, arguments[0])
	}
	kind := f.result.holds.first()
	require(f.result.isPrimitive() || f.result == stringType || kind == instantKind && arguments[0].kind != String || kind == weekdayKind || kind == monthKind)
	return s.lift(kind, f.run, arguments...)
}

func (s *specialiser) convert(x *symbol, to *typ, explicit bool) *symbol {
	switch converted := convert(x.value, to, explicit); {
	case x.isConstant():
		return &symbol{value: converted}
	case converted.kind == x.kind:
		return x
	}
	require(x.kind.isNumeric() && to.isPrimitive())
	return s.number(x, to.primitive)
}

func (s *specialiser) apply(op operator, a, b *symbol) *symbol {
	require(a.kind != columnKind && b.kind != columnKind)
	if a.isConstant() && b.isConstant() {
		return &symbol{value: s.m.apply(op, a.value, b.value)}
	}
	if op == equal || op == notEqual {
		if b.terms != nil || a.isNull() {
			a, b = b, a
		}
		switch {
		case b.isNull():
			return &symbol{value: boolOf(op == notEqual)}
		case a.terms != nil && a.terms.Ordinal != nil && b.isConstant() && b.kind == String:
			return s.arithmetic(op, Long, a, &symbol{value: longOf(a.terms.Ordinal(b.text()))})
		}
	}
	if joins := op == add || op == concatenate; (joins || op == equal || op == notEqual) && (a.kind == String || b.kind == String) {
		run := func(m *Machine, x []value) value { return m.apply(op, x[0], x[1]) }
		if joins {
			return s.lift(String, run, a, b)
		}
		return s.lift(Bool, run, a, b)
	}
	kind := promote(op, a.kind, b.kind)
	require(kind != nullKind && op <= notEqual)
	if kind.isFloating() {
		a, b = s.convert(a, primitives[kind], true), s.convert(b, primitives[kind], true)
	}
	return s.arithmetic(op, kind, a, b)
}
