package input

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// centuryPivot is the first two-digit year that falls in the 1900s, as in spreadsheets.
const centuryPivot = 30

// date is a cell cut into the parts of a date, whose order may still be open.
type date struct {
	parts     [3]int
	digits    [3]int // of each part, 0 for the name of a month
	separator byte   // between numeric parts

	clock    [3]int // hour, minute and second
	clockLen int    // 0, 2 or 3
	fraction []byte
	zone     []byte // nothing, "Z" or an offset
}

var (
	monthNames   = strings.Fields("january february march april may june july august september october november december")
	weekdayNames = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// parse reports whether cell has the form of a date: three numbers, or two and an English month,
// and perhaps a weekday before them and a time of day after.
func (d *date) parse(cell []byte) bool {
	*d = date{}
	if len(cell) < len("1/2/24") || len(cell) > 64 {
		return false
	}
	if !isDigit(cell[0]) {
		if _, rest, ok := cutName(cell, weekdayNames); ok {
			cell = bytes.TrimLeft(rest, "., ")
		}
	}
	named := false
	var gaps [2][]byte
	for i := range d.parts {
		if d.digits[i] = countDigits(cell); d.digits[i] > 0 {
			d.parts[i], cell = atoi(cell[:min(d.digits[i], 5)]), cell[d.digits[i]:]
		} else if month, rest, ok := cutName(cell, monthNames); ok && !named && i < 2 {
			d.parts[i], cell, named = month+1, rest, true
		} else {
			return false
		}
		if i < len(gaps) {
			gaps[i], cell = cutGap(cell)
		}
	}
	if !named {
		if len(gaps[0]) != 1 || !bytes.Equal(gaps[0], gaps[1]) || gaps[0][0] == ' ' || gaps[0][0] == ',' {
			return false
		}
		d.separator = gaps[0][0]
	}
	return len(cell) == 0 || d.parseClock(cell)
}

// cutName cuts a name, or its first three or more letters, in any case, from the start of text.
func cutName(text []byte, names []string) (index int, rest []byte, ok bool) {
	n := 0
	for n < len(text) && text[n]|0x20-'a' < 26 {
		n++
	}
	if n < 3 {
		return 0, text, false
	}
	index = slices.IndexFunc(names, func(name string) bool {
		return len(name) >= n && name[0] == text[0]|0x20 && strings.EqualFold(name[:n], string(text[:n]))
	})
	return index, text[n:], index >= 0
}

// cutGap cuts what may stand between two parts of a date, as in "2nd, " or "/".
func cutGap(text []byte) (gap, rest []byte) {
	n := 0
	if hasPrefix(text, "st") || hasPrefix(text, "nd") || hasPrefix(text, "rd") || hasPrefix(text, "th") {
		n = 2
	}
	for n < len(text) && (text[n] == ' ' || ',' <= text[n] && text[n] <= '/') {
		n++
	}
	return text[:n], text[n:]
}

func (d *date) parseClock(text []byte) bool {
	switch {
	case text[0] == 'T' || text[0] == ' ':
		text = trimStart(text[1:])
	case hasPrefix(text, ", "):
		text = text[2:]
	default:
		return false
	}
	for {
		n := countDigits(text)
		if n != 2 && (n != 1 || d.clockLen > 0) {
			return false
		}
		d.clock[d.clockLen], text = atoi(text[:n]), text[n:]
		if d.clockLen++; d.clockLen == 3 || !hasPrefix(text, ":") {
			break
		}
		text = text[1:]
	}
	if d.clockLen == 3 && (hasPrefix(text, ".") || hasPrefix(text, ",")) {
		n := countDigits(text[1:])
		if d.fraction, text = text[1:1+n], text[1+n:]; n == 0 || n > 9 {
			return false
		}
	}
	if text = trimCell(text); len(text) >= 2 && text[1]|0x20 == 'm' && (text[0]|0x20 == 'a' || text[0]|0x20 == 'p') {
		if d.clock[0] < 1 || d.clock[0] > 12 {
			return false
		}
		if d.clock[0] %= 12; text[0]|0x20 == 'p' {
			d.clock[0] += 12
		}
		text = trimStart(text[2:])
	}
	return d.clockLen >= 2 && d.clock[0] < 24 && d.clock[1] < 60 && d.clock[2] < 60 && d.parseZone(text)
}

var utc = []byte("Z")

// parseZone takes offsets and UTC. Other names of zones are ambiguous.
func (d *date) parseZone(text []byte) bool {
	if hasPrefix(text, "UTC") || hasPrefix(text, "GMT") || string(text) == "Z" {
		d.zone, text = utc, text[min(3, len(text)):]
	}
	if len(text) == 0 {
		return true
	}
	d.zone = text
	if len(text) < 3 || text[0] != '+' && text[0] != '-' || countDigits(text[1:3]) != 2 || atoi(text[1:3]) > 17 {
		return false
	}
	minutes := bytes.TrimPrefix(text[3:], []byte{':'})
	return len(text) == 3 || len(minutes) == 2 && countDigits(minutes) == 2 && atoi(minutes) < 60
}

func atoi(digits []byte) (n int) {
	for _, c := range digits {
		n = 10*n + int(c-'0')
	}
	return n
}

// day is a day of the calendar.
type day struct{ year, month, day int }

// day returns the day that the parts are under one reading, which matters only if the spelling
// leaves their order open.
func (d *date) day(r reading) (_ day, ok bool) {
	y, m, n := 2, 1, 0 // the places of year, month and day
	switch {
	case d.digits[0] == 4:
		y, n = 0, 2
	case d.digits[0] == 0:
		m, n = 0, 1
	case r == yearFirst && d.digits[2] <= 2:
		y, n = 0, 2
	case d.digits[1] == 0:
	case r == monthFirst:
		m, n = 0, 1
	case r == yearFirst:
		return day{}, false
	}
	v := day{d.parts[y], d.parts[m], d.parts[n]}
	switch {
	case d.digits[y] == 2 && v.year < centuryPivot:
		v.year += 2000
	case d.digits[y] == 2:
		v.year += 1900
	case d.digits[y] != 4 || v.year < 1000 || v.year > 2999 && v.year != 9999:
		return day{}, false
	}
	// 1.2.24 and 2024.1.2 are versions.
	if d.isTerse() && (d.digits[y] == 2 || y == 0 && d.separator == '.') && d.digits[m]+d.digits[n] < 4 {
		return day{}, false
	}
	return v, d.digits[m] <= 2 && d.digits[n] <= 2 && 1 <= v.month && v.month <= 12 && 1 <= v.day &&
		(v.day <= 28 || v.day <= time.Date(v.year, time.Month(v.month)+1, 0, 0, 0, 0, 0, time.UTC).Day())
}

// isTerse reports whether the date is no more than numbers with dots or dashes, as codes are.
func (d *date) isTerse() bool { return d.clockLen == 0 && (d.separator == '.' || d.separator == '-') }

// appendISO writes the date as ISO 8601, as precisely as it was given.
func (d *date) appendISO(out []byte, v day) []byte {
	out = appendPair(appendPair(out, v.year/100), v.year%100)
	out = appendPair(append(out, '-'), v.month)
	out = appendPair(append(out, '-'), v.day)
	for i, part := range d.clock[:d.clockLen] {
		out = appendPair(append(out, "T::"[i]), part)
	}
	if len(d.fraction) > 0 {
		out = append(append(out, '.'), d.fraction...)
	}
	if len(d.zone) == len("+0100") {
		return append(append(append(out, d.zone[:3]...), ':'), d.zone[3:]...)
	}
	return append(out, d.zone...)
}

func appendPair(out []byte, n int) []byte { return append(out, byte('0'+n/10), byte('0'+n%10)) }

func classifyDate(cell []byte) (v verdict) {
	var d date
	if !d.parse(cell) {
		return v
	}
	if d.digits[0] == 4 {
		if _, ok := d.day(yearFirst); ok {
			v.readings = anyDate
		}
		return v
	}
	byDay, dayFits := d.day(dayFirst)
	byMonth, monthFits := d.day(monthFirst)
	if dayFits {
		v.readings |= dayFirst
	}
	if monthFits {
		v.readings |= monthFirst
	}
	if _, ok := d.day(yearFirst); ok {
		v.readings |= yearFirst
	}
	if dayFits && monthFits && byDay != byMonth {
		if v.traits |= ambiguous; d.separator != '.' {
			v.traits |= undotted
		}
	}
	if d.digits[2] <= 2 {
		if v.traits |= shortYear; d.isTerse() {
			v.traits |= serialLike
		}
	}
	return v
}
