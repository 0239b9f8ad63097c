package mapping

import (
	"errors"
	"math"
	"time"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// This file holds the server's rules for the numbers in queries, which are not those for documents.
// Errors are of the type [*FieldError].

// Exact returns the value of a number's column that a term query asks for, if there can be one.
func (f *Field) Exact(given any) (column int64, possible bool, err error) {
	v, err := userValue(given)
	if err == nil {
		if number, _ := v.float(64); !isFinite(number) && !f.IsFloat() {
			return 0, false, nil
		}
		var side int
		if column, side, err = f.nearest(v); side != 0 && !f.IsFloat() {
			return 0, false, nil
		}
	}
	return column, err == nil, f.blame(v, err)
}

// Bound returns the first value of a column that a range query takes from a number or a time.Time on,
// or with upper the last one up to it, if there is one. See [Field.IsUnsigned] for what follows what.
func (f *Field) Bound(given any, upper, inclusive bool) (column int64, possible bool, err error) {
	v, err := userValue(given)
	side := 0
	if at, isTime := given.(time.Time); isTime && f.Kind == Date {
		if column, possible = f.node.instant(at); !possible {
			err = errNanosRange
		}
	} else if err == nil {
		column, side, err = f.nearest(v)
	}
	if errors.Is(err, errInfinite) {
		err = nil
	}
	step, last := int64(1), int64(math.MaxInt64)
	if f.IsUnsigned() {
		last = -1
	}
	if upper {
		step, last, side = -1, last+1, -side
	}
	if side > 0 || side == 0 && !inclusive {
		return column + step, err == nil && column != last, f.blame(v, err)
	}
	return column, err == nil, f.blame(v, err)
}

// errInfinite comes with a value that is good for the bound of a range.
var errInfinite = errors.New("is not finite")

// nearest returns the column's value for a number. side is 1 if the number counts as lying between that
// and the next, and -1 if between that and the one before.
func (f *Field) nearest(v value) (column int64, side int, err error) {
	if !v.kind.IsNumber() && v.kind != jsonscan.String {
		return 0, 0, errNotNumber
	}
	number, err := v.float(64)
	if err != nil || math.IsNaN(number) {
		return 0, 0, errNotNumber
	}
	switch n := f.node; n.typ.class {
	case doubleClass:
		if !isFinite(number) {
			err = errInfinite
		}
		return sortable.Of(number), 0, err
	case scaledFloatClass:
		return java.Round(float64(number * n.scalingFactor)), 0, nil
	case floatClass, halfFloatClass:
		column, _, err = n.number(v)
		single, _ := v.float(32)
		return column, sign(single - f.Float(column)), err
	case unsignedClass:
		var u uint64
		if u, err = n.unsigned(v); number < 0 {
			err = errOutOfRange
		}
		column = int64(u)
	default:
		column, err = queryInteger(v, number, n.typ.most)
	}
	return column, sign(number - math.Trunc(number)), err
}

// queryInteger cuts off a fraction. Types that are smaller than integer take its whole range.
func queryInteger(v value, number float64, most int64) (int64, error) {
	if most == math.MaxInt64 {
		return (&node{typ: &fieldType{most: most}}).integer(value{text: v.text, kind: jsonscan.String})
	}
	if number < math.MinInt32 || number > math.MaxInt32 {
		return 0, errOutOfRange
	}
	return int64(number), nil
}

func sign(f float64) int {
	switch {
	case f > 0:
		return 1
	case f < 0:
		return -1
	}
	return 0
}
