package script

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/java"
)

// The functions here are those of every Java object: equals, hashCode, compareTo and toString.

func deeper(depth int) int {
	if depth >= MaxNesting {
		fail("a list or map contains itself, or nests more than %d levels deep", MaxNesting)
	}
	return depth + 1
}

func (m *Machine) equals(a, b value, depth int) bool {
	m.spendOn(a)
	switch {
	case a == b:
		return true
	case listKinds.has(a.kind) && listKinds.has(b.kind):
		return slices.EqualFunc(m.elements(a), m.elements(b), func(x, y value) bool { return m.equals(x, y, deeper(depth)) })
	case a.kind != b.kind:
		return false
	case a.kind.isFloating():
		return math.IsNaN(a.float()) && math.IsNaN(b.float())
	case a.kind == entryKind:
		x, y := a.ref.(*entry), b.ref.(*entry)
		return x.key == y.key && m.equals(x.value, y.value, deeper(depth))
	case a.kind == mapKind || setKinds.has(a.kind):
		return m.size(a) == m.size(b) && !slices.ContainsFunc(m.ordered(a.dict()), func(x *entry) bool {
			y := m.find(b.dict(), x.key)
			return y == nil || a.kind != setKind && !m.equals(x.value, y.value, deeper(depth))
		})
	}
	return false
}

func hashCode(v value) int32 {
	switch v.kind {
	case nullKind, charKind, byteKind, shortKind, intKind:
		return int32(v.bits)
	case Bool:
		return 1237 - 6*int32(v.bits)
	case floatKind:
		return int32(math.Float32bits(float32(v.float())))
	case Long, Double:
		return java.HashLong(v.bits)
	case String:
		return java.HashString(v.text())
	}
	fail("only strings, numbers and booleans are supported as keys and for hashCode(), not %s", v.kind)
	return 0
}

func (m *Machine) compareTo(a, b value) int {
	switch {
	case a.kind != b.kind:
	case a.kind == Bool || a.kind == intKind || a.kind == Long || a.kind == Date || a.kind == instantKind:
		return cmp.Or(cmp.Compare(a.bits, b.bits), cmp.Compare(a.nanos, b.nanos))
	case a.kind.isIntegral():
		return int(a.bits - b.bits)
	case a.kind.isFloating():
		x, y := a.float(), b.float()
		if math.IsNaN(x) || math.IsNaN(y) {
			return cmp.Compare(y, x) // Go has NaN first, and Java last
		}
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.bits, b.bits))
	case a.kind == String:
		m.spendOn(b)
		m.spendOn(a)
		return java.CompareStrings(a.text(), b.text())
	}
	fail("cannot compare %s with %s", a.kind, b.kind)
	return 0
}

func (m *Machine) newString(s string) value {
	m.allocate(16 + len(s))
	return stringOf(s)
}

func (m *Machine) toString(v value) string {
	if v.kind == String {
		return v.text()
	}
	m.buffer = m.appendText(m.buffer[:0], v, 0)
	return string(m.buffer)
}

func (m *Machine) concatenate(a, b value) value {
	m.buffer = m.appendText(m.appendText(m.buffer[:0], a, 0), b, 0)
	return m.newString(string(m.buffer))
}

func (m *Machine) appendText(dst []byte, v value, depth int) []byte {
	m.checkRoom(len(dst))
	switch v.kind {
	case nullKind:
		return append(dst, "null"...)
	case Bool:
		return strconv.AppendBool(dst, v.truth())
	case charKind:
		return utf8.AppendRune(dst, rune(v.bits))
	case byteKind, shortKind, intKind, Long:
		return strconv.AppendInt(dst, v.bits, 10)
	case floatKind:
		return java.AppendFloat(dst, float32(v.float()))
	case Double:
		return java.AppendDouble(dst, v.float())
	case String, hugeKind:
		return append(dst, v.text()...)
	case Date, instantKind:
		return appendTime(dst, v)
	case zoneKind:
		return append(dst, v.zone().String()...)
	case weekdayKind:
		return append(dst, strings.ToUpper(time.Weekday(v.bits%7).String())...)
	case monthKind:
		return append(dst, strings.ToUpper(time.Month(v.bits).String())...)
	case Point:
		lat, lon := geo.Decode(v.bits)
		return java.AppendDouble(append(java.AppendDouble(dst, lat), ", "...), lon)
	case entryKind:
		e := v.ref.(*entry)
		return m.appendText(append(m.appendText(dst, e.key, depth), '='), e.value, deeper(depth))
	case termKind:
		return append(dst, v.ref.(*Token).Term...)
	case docKind, tokenKind:
		fail("%s has no text", v.kind)
	}
	brackets := "[]"
	if v.kind == mapKind {
		brackets, depth = "{}", depth-1 // its entries count the level
	}
	dst = append(dst, brackets[0])
	for i, element := range m.elements(v) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = m.appendText(dst, element, deeper(depth))
	}
	return append(dst, brackets[1])
}
