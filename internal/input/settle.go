package input

import (
	"errors"
	"math/bits"
	"regexp"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// conventions word the readings among which a flag chooses.
var conventions = map[reading]struct{ phrase, flag string }{
	decimalPoint: {"a decimal point", "--decimal point"},
	decimalComma: {"a decimal comma", "--decimal comma"},
	dayFirst:     {"the day first", "--date-order dmy"},
	monthFirst:   {"the month first", "--date-order mdy"},
	yearFirst:    {"the year first", "--date-order ymd"},
}

// rival returns the reading with which r is confused.
func (r reading) rival() reading { return r ^ r.class()&^yearFirst }

// settle gives each column its reading, and reports all that stay ambiguous.
func settle(columns []*column, opts *settings) error {
	proven := map[byte]reading{} // by some column with that delimiter
	for _, c := range columns {
		if left := c.candidates(); bits.OnesCount8(uint8(left)) == 1 && !c.doubtful(0) {
			proven[c.delimiter] |= left
		}
	}
	// Tables with different delimiters have their own conventions, but a name has one type.
	types := map[string]reading{}
	for _, c := range columns {
		types[c.name] |= c.class(opts.readings)
	}
	var faults []error
	for _, c := range columns {
		remark, fatal := c.settle(opts.readings, proven[c.delimiter])
		if c.kind == mapping.Unmapped && types[c.name].class() == 0 && (c.reading != 0 || fatal) {
			c.reading, remark, fatal = 0, c.say(c.first, "stays a string, as the column has other values in another table"), false
		}
		if fatal {
			faults = append(faults, remark)
		} else if remark != nil {
			opts.Note(remark.Error())
		}
		faults = append(faults, c.settleCompact(opts.Note), c.judgeAccepted(opts.readings&anyDate, opts.Note))
		if c.reading&anyDate != 0 && c.traits&shortYear != 0 {
			opts.Note(c.say(c.firstShortYear, "has a two-digit year, read as one from %d to %d, with %s; --date-order changes the order",
				1900+centuryPivot, 1999+centuryPivot, c.orderPhrase()).Error())
		}
	}
	return errors.Join(faults...)
}

func (c *column) orderPhrase() string {
	if c.reading == yearFirst {
		return conventions[yearFirst].phrase
	}
	return "the year last"
}

// settle sets the column's reading, given those that the user chose and those that other columns
// prove. It returns what the user should know, and whether that has to stop the build.
func (c *column) settle(chosen, proven reading) (remark error, fatal bool) {
	left := c.candidates()
	if left == 0 {
		return c.whyStrings(), false
	}
	lowest := left & -left
	switch chosen &= left.class(); {
	case c.kind == mapping.Unmapped && chosen != 0 && c.open&chosen == 0:
		return c.say(c.tellingCell(), "does not fit %s, so the column stays strings", conventions[chosen].flag), false
	case c.doubtful(chosen):
		remedy := "map the field"
		if !c.doubtful(lowest) {
			remedy += " or pass " + conventions[lowest].flag
		}
		return c.say(c.tellingCell(), "may be a list or a code, so the column stays strings; if it is not, %s", remedy), false
	case chosen != 0:
		c.reading = chosen
	case c.traits&ambiguous == 0 || left == lowest && !c.objection.found():
		c.reading = lowest
		if c.objection.found() && left&anyNumber != 0 && c.delimiter != ';' {
			c.reading = decimalPoint
		}
	default:
		return c.settleAmbiguous(left.class()&^yearFirst, proven)
	}
	return nil, false
}

// tellingCell returns the cell that shows best how the column is written.
func (c *column) tellingCell() witness {
	if c.proof.found() {
		return c.proof
	}
	return c.first
}

// settleAmbiguous decides for a column in which both readings of a pair fit, with different values.
func (c *column) settleAmbiguous(pair, proven reading) (remark error, fatal bool) {
	cell := c.firstAmbiguous
	dotted := c.traits&undotted == 0
	var why string
	switch proven &= pair; {
	case c.objection.found():
	case pair == anyNumber && dotted && c.delimiter == ',' && proven&decimalComma == 0:
		c.reading = decimalPoint // It is the same number in JSON.
		return nil, false
	case dotted && proven == decimalComma:
		// Programs write coordinates with a point even where people write amounts with a comma.
		return c.say(cell, "may have a decimal point, or a point between thousands, as other columns have a decimal comma: "+
			"pass --decimal comma for thousands, or --decimal point"), true
	case proven != 0 && proven != pair:
		c.reading, why = proven, "as in other columns"
	case proven == 0 && dotted && pair != anyNumber:
		c.reading, why = dayFirst, "as is usual with dots"
	case proven == 0 && dotted && c.delimiter != ';':
		c.reading, why = decimalPoint, "as in JSON"
	}
	if c.reading != 0 {
		return c.say(cell, "is read with %s, %s; if that is wrong, pass %s",
			conventions[c.reading].phrase, why, conventions[c.reading.rival()].flag), false
	}
	one := pair & -pair
	return c.say(cell, "can be read with %s or %s: pass %s or %s, or map the field as a keyword",
		conventions[one].phrase, conventions[one.rival()].phrase, conventions[one].flag, conventions[one.rival()].flag), true
}

var amountPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-?(\p{Sc}\p{Zs}?-?\d[\d.,]*|\d[\d.,]*\p{Zs}?[\p{Sc}%])$`)
})

// whyStrings names the cell that keeps a column of values from being typed, unless it is plain to see.
func (c *column) whyStrings() error {
	const outcome = "so the whole column is strings"
	switch {
	case c.kind != mapping.Unmapped:
	case c.values == 0 && amountPattern().MatchString(c.firstText.text):
		return c.say(c.firstText, "has a unit, %s; remove the units to get numbers", outcome)
	case c.values == 0:
	case c.texts == 0 && c.objection.found():
		return c.say(c.objection, "does not agree with %q at %v, %s", c.tellingCell().text, c.tellingCell().place, outcome)
	case c.texts > 0 && c.texts <= c.values/2 && countDigits([]byte(c.firstText.text)) < len(c.firstText.text):
		return c.say(c.firstText, "is not a value like %q, %s", c.first.text, outcome)
	}
	return nil
}
