package script

// lift calls one of the interpreter's functions for each row that is reached.
func (s *specialiser) lift(kind Kind, run body, operands ...*symbol) *symbol {
	m, arguments := s.m, make([]value, len(operands))
	var varying []*symbol
	var places []*value // of those, among the arguments
	for i, operand := range operands {
		if arguments[i] = operand.value; !operand.isConstant() {
			varying, places = append(varying, operand), append(places, &arguments[i])
		}
	}
	call := func(lane int) value {
		for i, operand := range varying {
			*places[i] = operand.in(lane)
		}
		return run(m, arguments)
	}
	if len(varying) == 1 && varying[0].terms != nil {
		call = remembering(call, varying[0].register)
	}
	var texts []any
	if kind == String {
		texts, s.makesStrings = make([]any, lanes), true
	}
	x := s.define(kind, func(out, reached, _, _ []int64) bool {
		clear(texts)
		for lane := range out {
			if out[lane] = 0; reached[lane] == 0 {
				continue
			}
			result := call(lane)
			if out[lane] = result.bits; texts != nil {
				texts[lane] = result.ref
			}
		}
		return true
	}, append([]*symbol{s.path}, varying...)...)
	s.registerOf(x)
	x.texts = texts
	return x
}

// in returns what a register has in a lane.
func (x *symbol) in(lane int) value {
	switch {
	case x.terms != nil:
		return x.terms.value(x.register.lanes[lane])
	case x.texts != nil:
		return value{kind: String, ref: x.texts[lane]}
	}
	return value{kind: x.kind, bits: x.register.lanes[lane]}
}

// remembering spares a function of one string the calls for recent ordinals.
func remembering(call func(lane int) value, ordinals *register) func(lane int) value {
	var recent [256]struct {
		key    int64
		result value
	}
	return func(lane int) value {
		key := ordinals.lanes[lane] + 1
		known := &recent[uint8(key)]
		if known.key == key {
			return known.result
		}
		result := call(lane)
		if isKeepable(result) {
			known.key, known.result = key, result
		}
		return result
	}
}

// lookUp returns what a constant map has for each row's key, or else fallback.
func (s *specialiser) lookUp(d *dict, key, fallback *symbol) *symbol {
	require(d != s.m.params) // in which a key may be _source
	var held kinds
	for _, e := range d.entries {
		held |= 1 << e.value.kind
	}
	s.m.spend(len(d.entries))
	found := s.lift(intKind, func(m *Machine, a []value) value {
		if e := m.find(d, a[0]); e != nil {
			return intOf(int(e.value.kind))
		}
		return intOf(-1)
	}, key)
	for kind := range kindCount {
		if !held.has(kind) {
			continue
		}
		require(kind <= String)
		otherwise := fallback
		fallback = s.branch(s.apply(equal, found, &symbol{value: intOf(int(kind))}), func() *symbol {
			if kind == nullKind {
				return new(symbol)
			}
			return s.lift(kind, func(m *Machine, a []value) value { return m.find(d, a[0]).value }, key)
		}, func() *symbol { return otherwise })
	}
	return fallback
}
