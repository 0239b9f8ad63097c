package mapping

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// valueSort is as much as inference needs to know of one value.
type valueSort uint8

const (
	objectSort valueSort = iota
	stringSort
	dateSort
	booleanSort
	integerSort
	longOnlySort   // an integer that a double cannot hold
	floatSort      // a fraction that survives 32 bits
	doubleOnlySort // any other fraction
	unsignedSort   // an integer that its writer declares unsigned
	sorts
)

var sortShapes = [sorts]shape{objectShape, stringShape, {}, booleanShape, longShape, longShape, floatShape, doubleShape, unsignedShape}

// sortSet has a bit for each sort.
type sortSet uint16

const (
	integerSorts  sortSet = 1<<integerSort | 1<<longOnlySort
	fractionSorts sortSet = 1<<floatSort | 1<<doubleOnlySort
	scalarSorts           = ^sortSet(1 << objectSort)
)

func (s sortSet) has(sort valueSort) bool   { return s&(1<<sort) != 0 }
func (s sortSet) within(other sortSet) bool { return s&^other == 0 }

// classify returns the sort of a scalar, and a bit for each dynamic date format that it does not rule out.
func (m *Mapping) classify(path string, v value) (sort valueSort, formats uint64) {
	const all = ^uint64(0)
	if v.kind == jsonscan.True || v.kind == jsonscan.False {
		return booleanSort, all
	}
	if v.kind == jsonscan.String && !m.numericDetection {
		return m.classifyText(v.text)
	}
	sort, ok := numberSort(v)
	switch {
	case sort == floatSort && m.exactNumbers:
		return doubleOnlySort, all
	case ok:
		return sort, all
	case v.kind == jsonscan.String:
		return m.classifyText(v.text)
	case v.kind == jsonscan.Fraction:
		return doubleOnlySort, all // whose stand-in rejects it
	}
	// Only text holds an integer of more than 64 bits, unless a template has other plans.
	if t := m.templateFor(path, longShape); t != nil && !t.isOpenEnded() {
		return longOnlySort, all
	}
	return stringSort, all
}

func (m *Mapping) classifyText(text []byte) (sort valueSort, formats uint64) {
	for i, format := range m.dateFormats {
		if _, ok := format.Match(text); ok {
			formats |= 1 << i
		}
	}
	if formats != 0 {
		if _, err := parseJavaFloat(text, 64); err != nil { // a number is never taken for a date
			return dateSort, formats
		}
	}
	return stringSort, ^uint64(0)
}

// numberSort fails unless a long or a double holds the value.
func numberSort(v value) (valueSort, bool) {
	if i, ok := parseInt(v.text); ok {
		if f := float64(i); f == math.MaxInt64 || int64(f) != i {
			return longOnlySort, true
		}
		return integerSort, true
	}
	_, unsigned := cutSign(view(v.text))
	f, err := v.float(64)
	if _, rest := cutDigits(unsigned); rest == "" || err != nil || !isFinite(f) {
		return 0, false
	}
	if survivesFloat32(v.text, f) {
		return floatSort, true
	}
	return doubleOnlySort, true
}

// survivesFloat32 reports whether the shortest decimal form of a number's float32 is that number.
func survivesFloat32(text []byte, f float64) bool {
	if magnitude := math.Abs(f); len(text) <= len("1.23456") && magnitude < 1e6 && magnitude > 1e-6 {
		return true // six digits always do
	}
	var buffer [32]byte
	back, _ := strconv.ParseFloat(view(strconv.AppendFloat(buffer[:0], float64(float32(f)), 'e', -1, 32)), 64)
	return back == f
}

// Place is where a record came from.
type Place struct {
	// Ordinal is the record's rank in the whole input.
	Ordinal int64
	Input   string
	Line    int64
}

// String returns the place as "input:line".
func (p Place) String() string {
	switch {
	case p.Input == "" && p.Line == 0:
		return fmt.Sprintf("record %d", p.Ordinal)
	case p.Line == 0:
		return p.Input
	}
	return fmt.Sprintf("%s:%d", p.Input, p.Line)
}

// evidence sums up the values of an unmapped field. Sums do not depend on their order.
type evidence struct {
	sorts    sortSet
	ruledOut uint64       // the dynamic date formats that some date does not fit
	first    [sorts]Place // of each sort that has been seen
}

func (e *evidence) add(seen sortSet, ruledOut uint64, at Place) {
	for rest := seen; rest != 0; rest &= rest - 1 {
		if sort := valueSort(bits.TrailingZeros16(uint16(rest))); !e.sorts.has(sort) || at.Ordinal < e.first[sort].Ordinal {
			e.first[sort] = at
		}
	}
	e.sorts, e.ruledOut = e.sorts|seen, e.ruledOut|ruledOut
}

// join adds some of the sorts of other.
func (e *evidence) join(other *evidence, among sortSet) {
	for sort := range sorts {
		if (other.sorts & among).has(sort) {
			e.add(1<<sort, other.ruledOut, other.first[sort])
		}
	}
}

// earliest returns the sort that was seen first among some, of which at least one has been seen.
func (e *evidence) earliest(among sortSet) valueSort {
	best := sorts
	for sort := range sorts {
		if (e.sorts & among).has(sort) && (best == sorts || e.first[sort].Ordinal < e.first[best].Ordinal) {
			best = sort
		}
	}
	return best
}

// start returns the place where the field was first seen.
func (e *evidence) start() Place { return e.first[e.earliest(e.sorts)] }

// firstOnly returns the evidence of the first value alone. A date in it is of the first format.
func (e *evidence) firstOnly() *evidence {
	first := new(evidence)
	first.add(1<<e.earliest(e.sorts), 0, e.start())
	return first
}
