package mapping

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// clash records that no type holds all the values of an inferred field. The earlier values chose
// the type, and the others are rejected with a message that says where.
type clash struct {
	// form is set if there were both objects and scalars.
	form error
	// precision is set if there were both fractions and integers that a double cannot hold.
	precision error
	losers    sortSet
}

// HasClash reports whether no type held all values of some inferred field, so that the mapping
// rejects some of the records that it was inferred from.
func (m *Mapping) HasClash() bool { return len(m.clashes) > 0 }

// choose returns the narrowest shape that holds all of a field's values, or else those that came first.
func (m *Mapping) choose(path string, e *evidence) (shape, *clash) {
	var c *clash
	scalars := e.sorts & scalarSorts
	if scalars == 0 {
		return objectShape, nil
	}
	if e.sorts.has(objectSort) {
		first := e.earliest(e.sorts)
		if first == objectSort {
			return objectShape, &clash{form: fmt.Errorf("no type holds both this and the object at %v", e.first[first])}
		}
		c = &clash{form: fmt.Errorf("no type holds both an object and the single value at %v", e.first[first])}
	}
	if scalars == 1<<unsignedSort {
		return unsignedShape, c
	} else if scalars.has(unsignedSort) {
		scalars = scalars&^(1<<unsignedSort) | 1<<integerSort
	}
	switch format := bits.TrailingZeros64(^e.ruledOut); {
	case scalars == 1<<dateSort && format < len(m.dateFormats):
		return dateShape(m.dateFormats[format]), c
	case scalars == 1<<booleanSort:
		return booleanShape, c
	case scalars == 1<<floatSort:
		return floatShape, c
	case scalars.within(integerSorts):
		return longShape, c
	case !scalars.within(integerSorts | fractionSorts):
		return stringShape, c
	}
	if t := m.templateFor(path, doubleShape); !scalars.has(longOnlySort) || t != nil && !t.isOpenEnded() {
		return doubleShape, c
	}
	if c == nil {
		c = new(clash)
	}
	first := e.earliest(1<<longOnlySort | fractionSorts)
	if first == longOnlySort {
		c.losers, c.precision = fractionSorts, fmt.Errorf("no type holds both this fraction and the integer at %v, which a double would round", e.first[first])
		return longShape, c
	}
	c.losers, c.precision = 1<<longOnlySort, fmt.Errorf("no type holds both this integer, which a double would round, and the fraction at %v", e.first[first])
	return doubleShape, c
}

// checkClash rejects the values that lost a clash, whatever coerce and ignore_malformed say.
func (n *node) checkClash(v value) error {
	if v.kind == jsonscan.Object && !n.takesObjects() && n.clash.form != nil {
		return n.reject(v, n.clash.form)
	}
	if sort, ok := numberSort(v); ok && n.clash.losers.has(sort) {
		return n.reject(v, n.clash.precision)
	}
	return nil
}

// mismatch rejects an object where a scalar belongs, or the reverse.
func (n *node) mismatch(v value, cause string) error {
	if n.clash != nil && n.clash.form != nil {
		return n.reject(v, n.clash.form)
	}
	return n.reject(v, errors.New(cause))
}
