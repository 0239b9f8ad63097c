package script

// node is an expression. Its value always suits its type.
type node interface {
	typ() *typ
	eval(*Machine) value
}

type typed struct{ t *typ }

func (x typed) typ() *typ { return x.t }

type constant struct {
	typed
	v value
}

func (x *constant) eval(*Machine) value { return x.v }

type local struct {
	typed
	slot int
}

func (x *local) eval(m *Machine) value { return m.slots[x.slot] }

// docField is doc[name], for one of [Program.fields].
type docField struct {
	typed
	number int
}

func (x *docField) eval(m *Machine) value {
	return value{kind: columnKind, ref: m.namedColumn(x.number)}
}

type cast struct {
	typed
	x        node
	explicit bool
}

func (x *cast) eval(m *Machine) value {
	v := x.x.eval(m)
	if x.t.holds.has(v.kind) {
		return v
	}
	return convert(v, x.t, x.explicit)
}

type binary struct {
	typed
	op   operator
	x, y node
}

func (x *binary) eval(m *Machine) value { return m.apply(x.op, x.x.eval(m), x.y.eval(m)) }

// conditional also stands for && and ||.
type conditional struct {
	typed
	condition, yes, no node
	// settled says that both branches have the type, for good.
	settled bool
}

func (x *conditional) eval(m *Machine) value {
	branch := x.no
	if x.condition.eval(m).truth() {
		branch = x.yes
	}
	if x.settled {
		return branch.eval(m)
	}
	return convert(branch.eval(m), x.t, true)
}

type elvis struct {
	typed
	x, fallback node
}

func (x *elvis) eval(m *Machine) value {
	if v := x.x.eval(m); !v.isNull() {
		return v
	}
	return x.fallback.eval(m)
}

type instanceOf struct {
	typed
	x  node
	of *typ
}

func (x *instanceOf) eval(m *Machine) value {
	v := x.x.eval(m)
	return boolOf(!v.isNull() && x.of.holds.has(v.kind))
}

// collection is the literal of a list, or of a map whose keys and values alternate.
type collection struct {
	typed
	items []node
}

func (x *collection) eval(m *Machine) value {
	if x.t.holds.has(listKind) {
		items := make([]value, len(x.items))
		for i, item := range x.items {
			items[i] = item.eval(m)
		}
		return m.newList(items)
	}
	d := m.newDict()
	for i := 0; i < len(x.items); i += 2 {
		m.put(d, x.items[i].eval(m), x.items[i+1].eval(m))
	}
	return value{kind: mapKind, ref: d}
}

type index struct {
	typed
	container, key node
}

func (x *index) eval(m *Machine) value { return m.load(x.container.eval(m), x.key.eval(m)) }

// member is a getter without its parentheses, or else a key of a map.
type member struct {
	typed
	receiver node
	key      value
	getters  *methods
	nullSafe bool
}

func (x *member) eval(m *Machine) value {
	v := x.receiver.eval(m)
	switch getter := x.getters[v.kind]; {
	case getter != nil:
		height := len(m.stack)
		m.stack = append(m.stack, v)
		v = getter.run(m, m.stack[height:])
		m.stack = m.stack[:height]
	case mapType.holds.has(v.kind):
		return m.load(v, x.key)
	case !v.isNull() || !x.nullSafe:
		fail("%s has no member [%s] that is supported", v.kind, x.key.text())
	}
	return v
}

// call calls a static function, or else a method of its first argument.
type call struct {
	typed
	name      string
	static    *function
	methods   *methods
	arguments []node
	nullSafe  bool
}

// resolve returns the function for a first argument of a kind.
func (x *call) resolve(receiver Kind) *function {
	if x.methods[receiver] == nil {
		fail("%s has no method [%s] with %d arguments that is supported", receiver, x.name, len(x.arguments)-1)
	}
	return x.methods[receiver]
}

func (x *call) eval(m *Machine) value {
	f, arguments, height := x.static, x.arguments, len(m.stack)
	if f == nil {
		receiver := arguments[0].eval(m)
		if receiver.isNull() && x.nullSafe {
			return receiver
		}
		f, arguments, m.stack = x.resolve(receiver.kind), arguments[1:], append(m.stack, receiver)
	}
	for i, argument := range arguments {
		v := convert(argument.eval(m), f.parameters[i], false)
		m.stack = append(m.stack, v)
	}
	result := f.run(m, m.stack[height:])
	m.stack = m.stack[:height]
	return result
}

// assignment sets a *local or an *index, to the operand or to what op makes of the two.
type assignment struct {
	typed
	target, operand node
	op              operator
	yieldsOld       bool
}

func (x *assignment) eval(m *Machine) value {
	var container, key, old value
	variable, isLocal := x.target.(*local)
	if isLocal {
		old = m.slots[variable.slot]
	} else {
		element := x.target.(*index)
		if container, key = element.container.eval(m), element.key.eval(m); x.op != noOp {
			old = m.load(container, key)
		}
	}
	v := x.operand.eval(m)
	if x.op != noOp {
		if v = m.apply(x.op, old, v); v.kind != old.kind {
			v = convert(v, x.narrowed(old.kind), true)
		}
	}
	if isLocal {
		m.slots[variable.slot] = v
	} else {
		m.store(container, key, v)
	}
	if x.yieldsOld {
		return old
	}
	return v
}

// narrowed returns the type that a compound assignment casts to. Even a def keeps its kind of number.
func (x *assignment) narrowed(old Kind) *typ {
	if x.t == defType && old.isNumeric() {
		return primitives[old]
	}
	return x.t
}

// lambda shares the slots of the script, since it can neither recurse nor outlive the call that takes it.
type lambda struct {
	parameters []*local
	body       block
	cost       int
}

func (m *Machine) invoke(f value, arguments ...value) value {
	l, ok := f.ref.(*lambda)
	if !ok || len(l.parameters) != len(arguments) {
		fail("the method needs a lambda of %d parameters", len(arguments))
	}
	m.spend(l.cost)
	for i, parameter := range l.parameters {
		m.slots[parameter.slot] = convert(arguments[i], parameter.t, false)
	}
	if l.body.exec(m) == returning {
		return m.result
	}
	return value{}
}
