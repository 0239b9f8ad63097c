package datetime

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Math says how [Format.ParseMath] reads a date.
type Math struct {
	// Now is the instant that "now" stands for. Only its milliseconds count.
	Now time.Time
	// Zone is where days start, and the zone of dates that name none. nil is UTC.
	Zone *time.Location
	// RoundUp takes the last millisecond of a unit that is rounded to, and the end of a time that lacks parts.
	// A missing month or day is the first even so.
	RoundUp bool
}

// ParseMath reads a date that may have arithmetic, such as "now-1d/d" or "2020-01-01||+1M".
// The result is in UTC, and clamped as by [Format.Parse].
func (f *Format) ParseMath(text string, m Math) (time.Time, error) {
	zone := cmp.Or(m.Zone, time.UTC)
	at := time.UnixMilli(m.Now.UnixMilli())
	math, relative := strings.CutPrefix(text, "now")
	if !relative {
		anchor, rest, hasMath := strings.Cut(text, "||")
		read, result := f.readIn([]byte(anchor), zone, m.RoundUp && !hasMath)
		if result != matched {
			_, err := f.Parse([]byte(anchor))
			return time.Time{}, cmp.Or(err, fmt.Errorf("%.100q cannot be rounded up in the format %q", anchor, f.source))
		}
		at, math = time.Unix(read.seconds, read.nanos), rest
	}
	for at = at.In(zone); math != ""; {
		var err error
		if at, math, err = calculate(at, math, m.RoundUp); err != nil {
			return time.Time{}, fmt.Errorf("date math %.100q: %w", text, err)
		}
	}
	return instant{at.Unix(), int64(at.Nanosecond())}.time(), nil
}

// readIn is like read, with a zone for texts that have none.
func (f *Format) readIn(text []byte, zone *time.Location, roundUp bool) (at instant, result outcome) {
	zoned := false
	for i := 0; i < len(f.layouts) && result == mismatched && len(text) > 0; i++ {
		if l := &f.layouts[i]; l.steps == nil {
			at, result = l.readEpoch(text, roundUp)
			zoned = false
		} else if s := (scanner{text: text, foldCase: l.foldCase}); s.run(l.steps) && s.pos == len(text) {
			rule := l.overflow
			if roundUp {
				s.fillToEnd(l.steps.fields().has(dayOfYear))
				rule = clampOverflow
			}
			at, result = s.resolve(rule)
			zoned = s.hasZone || s.has(offset)
		}
	}
	if !zoned {
		at.seconds = onWallClock(at.seconds, zone, 0)
	}
	return at, result
}

func (l *layout) readEpoch(text []byte, roundUp bool) (instant, outcome) {
	if roundUp && !strings.Contains(string(text), ".") {
		fraction := ".999999999"
		if l.shortcut == millisShortcut {
			fraction = ".999999"
		}
		text = append(text[:len(text):len(text)], fraction...)
	}
	return l.shortcut.read(text)
}

// fillToEnd gives the missing fields the values that the server gives them in an upper bound.
func (s *scanner) fillToEnd(ordinal bool) {
	fill := func(f field, value int) { s.set(f, s.or(f, value)) }
	if ordinal {
		fill(dayOfYear, 1)
	} else {
		fill(month, 1)
		fill(day, 1)
	}
	fill(hour, 23)
	fill(minute, 59)
	fill(second, 59)
	fill(nano, 999_999_999)
}

// onWallClock is [fromWallClock], but gives a repeated time the preferred offset if it can have that.
func onWallClock(local int64, zone *time.Location, preferred int) int64 {
	if _, east := time.Unix(local-int64(preferred), 0).In(zone).Zone(); east == preferred {
		return local - int64(preferred)
	}
	return fromWallClock(local, zone, false)
}

// calculate applies the first operation of math.
func calculate(at time.Time, math string, roundUp bool) (result time.Time, rest string, err error) {
	rest = strings.TrimLeft(math[1:], "0123456789")
	count, err := strconv.ParseInt(cmp.Or(math[1:len(math)-len(rest)], "1"), 10, 32)
	switch {
	case !strings.Contains("+-/", math[:1]):
		return at, "", fmt.Errorf("expected +, - or / at %.20q", math)
	case rest == "" || !strings.Contains("yMwdhHms", rest[:1]):
		return at, "", fmt.Errorf("expected one of the units y, M, w, d, h, H, m and s after %.20q", math[:len(math)-len(rest)])
	case err != nil:
		return at, "", errors.New("a count is too large")
	case math[0] == '+':
		at = addUnits(at, rest[0], count)
	case math[0] == '-':
		at = addUnits(at, rest[0], -count)
	case count != 1:
		return at, "", errors.New("only a single unit can be rounded to")
	default:
		if at = startOfUnit(at, rest[0]); roundUp {
			at = addUnits(at, rest[0], 1).Add(-time.Millisecond)
		}
	}
	if !validYear(at.Year()) {
		return at, "", errors.New("the year is out of range")
	}
	return at, rest[1:], nil
}

var unitSeconds = [...]int64{'s': 1, 'm': 60, 'h': 3600, 'H': 3600, 'd': secondsPerDay, 'w': 7 * secondsPerDay}

// addUnits counts days and longer units on the calendar, and shorter ones as they pass.
func addUnits(at time.Time, unit byte, count int64) time.Time {
	switch unit {
	case 'y':
		return addUnits(at, 'M', 12*count)
	case 'M':
		y, m, d := at.Date()
		first := time.Date(y+int(count/12), m+time.Month(count%12), 1, 0, 0, 0, 0, time.UTC)
		days := first.Unix()/secondsPerDay + int64(min(d, daysInMonth(first.Year(), int(first.Month())))-1) - epochDay(y, int(m), d)
		return addUnits(at, 'd', days)
	case 'd', 'w':
		return turnClock(at, count*unitSeconds[unit], at.Nanosecond())
	}
	return time.Unix(at.Unix()+count*unitSeconds[unit], int64(at.Nanosecond())).In(at.Location())
}

func startOfUnit(at time.Time, unit byte) time.Time {
	days := 0
	switch unit {
	case 'y':
		days = at.YearDay() - 1
	case 'M':
		days = at.Day() - 1
	case 'w':
		days = (int(at.Weekday()) + 6) % 7
	}
	at = addUnits(at, 'd', int64(-days))
	h, m, s := at.Clock()
	seconds := int64(h*3600 + m*60 + s)
	if strings.IndexByte("hHms", unit) >= 0 {
		seconds %= unitSeconds[unit]
	}
	return turnClock(at, -seconds, 0)
}

// turnClock returns the instant at which the wall clock shows so many seconds more, and those nanoseconds.
func turnClock(at time.Time, seconds int64, nanos int) time.Time {
	_, east := at.Zone()
	return time.Unix(onWallClock(at.Unix()+int64(east)+seconds, at.Location(), east), int64(nanos)).In(at.Location())
}
