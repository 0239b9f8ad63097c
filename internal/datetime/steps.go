package datetime

import "slices"

// field is one component of a date.
type field uint8

const (
	year      field = iota // may be zero or negative
	yearOfEra              // from 1
	month
	day
	dayOfYear
	weekYear
	week
	weekday // Monday is 1
	halfDay // AM is 1
	hour
	hourFrom1
	halfDayHour
	halfDayHourFrom1
	minute
	second
	nano
	offset // seconds east of UTC
	fieldCount
)

type fieldSet uint32

func (s fieldSet) has(f field) bool { return s&(1<<f) != 0 }

// signRule says which signs a number may have.
type signRule uint8

const (
	unsigned   signRule = iota
	minusOnly           // "-" or none
	plusIfWide          // also "+", exactly when the number has more than its least digits
)

type stepKind uint8

const (
	literalStep stepKind = iota
	numberStep
	fractionStep
	nameStep
	offsetStep
	zoneStep
	optionalStep
)

// step reads one piece of a date. Steps never backtrack, except that an optional one is undone whole.
type step struct {
	kind        stepKind
	field       field
	sign        signRule
	least, most int      // digits of a number or fraction; most is also the length that names are cut to
	reserve     int      // digits that a number leaves to the fixed-width numbers right after it
	base        int      // the first year that two digits can mean
	text        string   // a literal, or an offset's way to write UTC
	names       []string // of a nameStep
	shape       offsetShape
	inner       steps // of an optionalStep
}

type steps []step

// anyWidth is the most digits of a number that has no width of its own.
const anyWidth = 19

func literal(text string) steps { return steps{{kind: literalStep, text: text}} }

func number(f field, least, most int, sign signRule) steps {
	return steps{{kind: numberStep, field: f, least: least, most: most, sign: sign}}
}

func fixed(f field, width int) steps { return number(f, width, width, unsigned) }
func upTo(f field, most int) steps   { return number(f, 1, most, unsigned) }
func free(f field) steps             { return number(f, 1, anyWidth, minusOnly) }

func fraction(least, most int) steps {
	return steps{{kind: fractionStep, field: nano, least: least, most: most}}
}

func utcOffset(shape offsetShape, utc string) steps {
	return steps{{kind: offsetStep, field: offset, shape: shape, text: utc}}
}

func optional(parts ...steps) steps { return steps{{kind: optionalStep, inner: join(parts...)}} }

// join puts parts in a row, and shares the digits out among numbers that have nothing between them.
func join(parts ...steps) steps {
	row := slices.Concat(parts...)
	reserve := 0 // the digits of the fixed-width run to the right; -1 if a number of varying width ends it
	for i := len(row) - 1; i >= 0; i-- {
		s := &row[i]
		isFixed := s.least == s.most && s.sign == unsigned
		switch {
		case s.kind != numberStep && (s.kind != fractionStep || !isFixed):
			reserve = 0
		case !isFixed:
			s.reserve, reserve = max(reserve, 0), -1
		case reserve >= 0:
			reserve += s.most
		}
	}
	return row
}

// fields returns the fields that the steps can set.
func (row steps) fields() (set fieldSet) {
	for _, s := range row {
		switch s.kind {
		case optionalStep:
			set |= s.inner.fields()
		case literalStep, zoneStep:
		default:
			set |= 1 << s.field
		}
	}
	return set
}
