package script

import "math"

type operator uint8

const (
	noOp operator = iota
	add
	subtract
	multiply
	divide
	remainder
	shiftLeft
	shiftRight
	shiftUnsigned
	and
	or
	xor
	less
	lessOrEqual
	greater
	greaterOrEqual
	equal
	notEqual
	same
	notSame
	concatenate // + with an operand of the type String
)

var operatorNames = [...]string{"", "+", "-", "*", "/", "%", "<<", ">>", ">>>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "===", "!==", "+"}

func (op operator) String() string  { return operatorNames[op] }
func (op operator) isShift() bool   { return shiftLeft <= op && op <= shiftUnsigned }
func (op operator) isBitwise() bool { return and <= op && op <= xor }
func (op operator) compares() bool  { return less <= op && op <= notSame }
func (op operator) equates() bool   { return equal <= op && op <= notSame }

// promote returns the kind in which an operator works on two primitives, or nullKind if it does not apply.
func promote(op operator, a, b Kind) Kind {
	switch {
	case a == Bool && b == Bool && (op.isBitwise() || op.equates()):
		return Bool
	case !a.isNumeric() || !b.isNumeric(), (op.isShift() || op.isBitwise()) && (a.isFloating() || b.isFloating()):
		return nullKind
	case op.isShift():
		return max(a, intKind)
	}
	return max(a, b, intKind)
}

func (m *Machine) apply(op operator, a, b value) value {
	kind := a.kind
	if kind != b.kind || kind != Long && kind != intKind && (kind != Double || op > remainder) || op > notEqual {
		if kind = promote(op, a.kind, b.kind); kind == nullKind || op > notEqual {
			return m.applyToObjects(op, a, b)
		}
		if kind.isFloating() {
			a, b = castNumber(a, kind), castNumber(b, kind)
		}
	}
	if kind.isFloating() {
		return applyToFloats(op, kind, a.float(), b.float())
	}
	return applyToIntegers(op, kind, a.bits, b.bits)
}

func (m *Machine) applyToObjects(op operator, a, b value) value {
	switch {
	case op == concatenate || op == add && (a.kind == String || b.kind == String):
		return m.concatenate(a, b)
	case op == equal || op == notEqual:
		return boolOf(m.equals(a, b, 0) == (op == equal))
	case op == same || op == notSame:
		m.spendOn(a)
		return boolOf((a == b) == (op == same))
	}
	fail("cannot apply [%s] to %s and %s", op, a.kind, b.kind)
	return a
}

func applyToIntegers(op operator, kind Kind, a, b int64) value {
	if op.isShift() {
		if b &= 63; kind == intKind {
			b &= 31
		}
	}
	switch op {
	case add:
		a += b
	case subtract:
		a -= b
	case multiply:
		a *= b
	case divide:
		a /= nonZero(b)
	case remainder:
		a %= nonZero(b)
	case shiftLeft:
		a <<= b
	case shiftRight:
		a >>= b
	case shiftUnsigned:
		if kind == intKind {
			a = int64(uint32(a))
		}
		a = int64(uint64(a) >> b)
	case and:
		a &= b
	case or:
		a |= b
	case xor:
		a ^= b
	default:
		return boolOf(compare(op, a, b))
	}
	if kind == intKind {
		a = int64(int32(a))
	}
	return value{kind: kind, bits: a}
}

func nonZero(divisor int64) int64 {
	if divisor == 0 {
		fail("division by zero")
	}
	return divisor
}

// applyToFloats computes floats as doubles, which rounds to the same results.
func applyToFloats(op operator, kind Kind, a, b float64) value {
	switch op {
	case add:
		a += b
	case subtract:
		a -= b
	case multiply:
		a *= b
	case divide:
		a /= b
	case remainder:
		a = math.Mod(a, b)
	default:
		return boolOf(compare(op, a, b))
	}
	if kind == floatKind {
		return floatOf(float32(a))
	}
	return doubleOf(a)
}

func compare[T int64 | float64](op operator, a, b T) bool {
	switch op {
	case less:
		return a < b
	case lessOrEqual:
		return a <= b
	case greater:
		return a > b
	case greaterOrEqual:
		return a >= b
	case equal:
		return a == b
	}
	return a != b
}
