package input

import "github.com/shardsmith/shardsmith/snapshot"

// compactDates gathers the cells of a date field that are written like 20240131 or 20240131090500,
// which the default format takes for milliseconds since 1970.
type compactDates struct {
	dates, others         int
	firstDate, firstOther witness
	convert               bool // the result
}

func isCompact(cell []byte) bool {
	return (len(cell) == len("yyyyMMdd") || len(cell) == len("yyyyMMddHHmmss")) && countDigits(cell) == len(cell)
}

// parseCompact reports whether cell is a valid date without separators.
func (d *date) parseCompact(cell []byte) bool {
	if !isCompact(cell) {
		return false
	}
	*d = date{parts: [3]int{atoi(cell[:4]), atoi(cell[4:6]), atoi(cell[6:8])}, digits: [3]int{4, 2, 2}}
	if clock := cell[8:]; len(clock) > 0 {
		d.clock, d.clockLen = [3]int{atoi(clock[:2]), atoi(clock[2:4]), atoi(clock[4:])}, 3
	}
	_, ok := d.day(yearFirst)
	return ok && d.clock[0] < 24 && d.clock[1] < 60 && d.clock[2] < 60
}

func (c *compactDates) observe(cell []byte, place *snapshot.Place) {
	var d date
	if d.parseCompact(cell) {
		c.dates++
		c.firstDate.offer(place, cell)
	} else if isCompact(cell) {
		c.others++
		c.firstOther.offer(place, cell)
	}
}

// settleCompact decides whether the column's compact dates are converted. They are numbers if most
// are no dates, or if the field's format does not take both numbers and ISO 8601.
func (c *column) settleCompact(note func(string)) error {
	accepts := func(text string) bool { return c.fields.AcceptsDate(c.name, []byte(text)) }
	switch seen := &c.compact; {
	case seen.dates == 0 || seen.dates < seen.others || !accepts("99999999") || !accepts("2024-01-31"):
	case seen.others > 0:
		return c.say(seen.firstOther, "is not a date like %q, so both would be read as times since 1970: "+
			"mend the cell, or give the field a format such as yyyyMMdd or epoch_millis", seen.firstDate.text)
	default:
		seen.convert = true
		note(c.say(seen.firstDate, "is read as year, month and day; if it is a time since 1970, give the field a format such as epoch_millis").Error())
	}
	return nil
}
