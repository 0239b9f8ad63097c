package script

// The loops of a vector. What is rare goes through the interpreter's own functions: see lift.

func (s *specialiser) selection(condition, yes, no *symbol) *symbol {
	return s.define(yes.kind, func(out, mask, a, b []int64) bool {
		mask, a, b = mask[:len(out)], a[:len(out)], b[:len(out)]
		for i := range out {
			out[i] = b[i] ^ (a[i]^b[i])&-mask[i]
		}
		return true
	}, condition, yes, no)
}

func (s *specialiser) unary(f func(float64) float64, x *symbol) *symbol {
	return s.define(Double, func(out, a, _, _ []int64) bool {
		for i, bits := range a[:len(out)] {
			out[i] = toBits(f(fromBits(bits)))
		}
		return true
	}, x)
}

// number casts a number to another kind.
func (s *specialiser) number(x *symbol, to Kind) *symbol {
	from := x.kind
	if widens(from, to) && from.isFloating() == to.isFloating() {
		return &symbol{value: value{kind: to}, register: x.register}
	}
	return s.cut(x, from, to)
}

func (s *specialiser) cut(x *symbol, from, to Kind) *symbol {
	return s.define(to, func(out, a, _, _ []int64) bool {
		switch a = a[:len(out)]; {
		case to == Double:
			for i, n := range a {
				out[i] = toBits(float64(n))
			}
		case from == Long && to == intKind:
			for i, n := range a {
				out[i] = int64(int32(n))
			}
		default:
			for i, bits := range a {
				out[i] = castNumber(value{kind: from, bits: bits}, to).bits
			}
		}
		return true
	}, x)
}

// arithmetic applies an operator in a kind, to operands whose bits suit that.
func (s *specialiser) arithmetic(op operator, kind Kind, a, b *symbol) *symbol {
	switch op {
	case greater:
		return s.arithmetic(less, kind, b, a)
	case greaterOrEqual:
		return s.arithmetic(lessOrEqual, kind, b, a)
	case notEqual:
		return s.arithmetic(xor, Bool, s.arithmetic(equal, kind, a, b), always)
	}
	kernel, wide := integerKernel, Long
	if kind.isFloating() {
		kernel, wide = floatKernel, Double
	}
	if op.isShift() || op == remainder && wide == Double {
		return s.lift(kind, func(m *Machine, x []value) value { return m.apply(op, x[0], x[1]) }, a, b)
	}
	operands := []*symbol{a, b}
	divides := wide == Long && (op == divide || op == remainder)
	if divides {
		operands = append(operands, s.path)
	}
	x := s.define(kind, func(out, a, b, reached []int64) bool { return kernel(op, out, a, b, reached) }, operands...)
	if divides {
		s.registerOf(x)
	}
	switch {
	case op.compares():
		x.kind = Bool
	case kind != wide && !op.isBitwise():
		return s.cut(x, wide, kind)
	}
	return x
}

func integerKernel(op operator, out, a, b, reached []int64) bool {
	switch a, b = a[:len(out)], b[:len(out)]; op {
	case add:
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case subtract:
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case multiply:
		for i := range out {
			out[i] = a[i] * b[i]
		}
	case divide, remainder:
		for i, divisor := range b {
			switch {
			case divisor == 0 && reached[i] != 0:
				return false
			case divisor == 0:
				out[i] = 0
			case uint64(a[i]|divisor) < 1<<32 && op == divide: // which many processors divide much faster
				out[i] = int64(uint32(a[i]) / uint32(divisor))
			case uint64(a[i]|divisor) < 1<<32:
				out[i] = int64(uint32(a[i]) % uint32(divisor))
			case op == divide:
				out[i] = a[i] / divisor
			default:
				out[i] = a[i] % divisor
			}
		}
	case and:
		for i := range out {
			out[i] = a[i] & b[i]
		}
	case or:
		for i := range out {
			out[i] = a[i] | b[i]
		}
	case xor:
		for i := range out {
			out[i] = a[i] ^ b[i]
		}
	case less:
		for i := range out {
			out[i] = bit(a[i] < b[i])
		}
	case lessOrEqual:
		for i := range out {
			out[i] = bit(a[i] <= b[i])
		}
	case equal:
		for i := range out {
			out[i] = bit(a[i] == b[i])
		}
	}
	return true
}

func floatKernel(op operator, out, a, b, _ []int64) bool {
	switch a, b = a[:len(out)], b[:len(out)]; op {
	case add:
		for i := range out {
			out[i] = toBits(fromBits(a[i]) + fromBits(b[i]))
		}
	case subtract:
		for i := range out {
			out[i] = toBits(fromBits(a[i]) - fromBits(b[i]))
		}
	case multiply:
		for i := range out {
			out[i] = toBits(fromBits(a[i]) * fromBits(b[i]))
		}
	case divide:
		for i := range out {
			out[i] = toBits(fromBits(a[i]) / fromBits(b[i]))
		}
	case less:
		for i := range out {
			out[i] = bit(fromBits(a[i]) < fromBits(b[i]))
		}
	case lessOrEqual:
		for i := range out {
			out[i] = bit(fromBits(a[i]) <= fromBits(b[i]))
		}
	case equal:
		for i := range out {
			out[i] = bit(fromBits(a[i]) == fromBits(b[i]))
		}
	}
	return true
}
