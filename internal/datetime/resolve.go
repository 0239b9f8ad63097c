package datetime

import "time"

// overflow says what a layout makes of values beyond the calendar or the clock.
type overflow uint8

const (
	rejectOverflow overflow = iota
	clampOverflow           // February 31 is that month's last day, and 24:00 is the next midnight
	carryOverflow           // any month and day run on into the following ones
)

// resolve turns the fields into an instant, in the server's two stages. First, complete dates and
// times are checked, and a fault passes the text on to the next layout. Then the gaps in the others
// are filled, and a fault is final. A year of the era ("yyyy") never makes a date complete.
func (s *scanner) resolve(rule overflow) (instant, outcome) {
	days, hasDate, dateOK := s.completeDate(rule)
	seconds, hasTime, timeOK := s.timeOfDay(rule)
	offsetOK := validOffset(s.get(offset))
	if !dateOK || !timeOK || hasDate && (!s.agreesWith(days) || hasTime && !offsetOK) {
		return instant{}, mismatched
	}
	if !hasDate {
		days, dateOK = s.partialDate(hasTime)
		seconds %= secondsPerDay
	}
	if !dateOK || !offsetOK && !s.hasZone {
		return instant{}, invalid
	}

	t := instant{seconds: days*secondsPerDay + int64(seconds)}
	if hasTime {
		t.nanos = int64(s.get(nano))
	}
	switch {
	case s.region != nil && t.seconds < 0 && hasHistory(s.region):
		return instant{}, unsupported
	case s.region != nil:
		t.seconds = fromWallClock(t.seconds, s.region, !hasTime)
	case s.hasZone:
		t.seconds -= int64(s.zoneOffset)
	default:
		t.seconds -= int64(s.get(offset))
	}
	return t, matched
}

// within reports whether a field is absent or in a range.
func (s *scanner) within(f field, least, most int) bool {
	return !s.has(f) || least <= s.get(f) && s.get(f) <= most
}

// or returns a field's value, or fallback if it is absent.
func (s *scanner) or(f field, fallback int) int {
	if s.has(f) {
		return s.get(f)
	}
	return fallback
}

func (s *scanner) completeDate(rule overflow) (days int64, complete, ok bool) {
	y, m, d := s.get(year), s.get(month), s.get(day)
	if !s.within(yearOfEra, 1, maxYear+1) || !s.within(weekday, 1, 7) ||
		s.has(year) && s.has(yearOfEra) && s.get(yearOfEra) != max(y, 1-y) {
		return 0, false, false
	}
	switch {
	case s.has(year) && s.has(month) && s.has(day):
		if rule == carryOverflow {
			days = epochDay(y+(m+11)/12-1, (m+11)%12+1, d)
			return days, true, validYear(y) && firstSecond <= days*secondsPerDay && days*secondsPerDay <= lastSecond
		}
		if rule == clampOverflow && d <= 31 {
			d = min(d, daysInMonth(y, m))
			s.values[day] = int32(d)
		}
		days, ok = calendarDate(y, m, d)
	case s.has(year) && s.has(dayOfYear):
		days, ok = ordinalDate(y, s.get(dayOfYear))
	case s.has(weekYear) && s.has(week) && s.has(weekday):
		y = s.get(weekYear)
		if !validYear(y) || !s.within(week, 1, 53) {
			return 0, false, false
		}
		days = firstMonday(y) + int64((s.get(week)-1)*7+s.get(weekday)-1)
		ok = days < firstMonday(y+1)
	default:
		return 0, false, true
	}
	return days, true, ok
}

// agreesWith checks the fields that a complete date did not need.
func (s *scanner) agreesWith(days int64) bool {
	if s.has(weekday) && s.get(weekday) != weekdayOf(days) {
		return false
	}
	if !s.has(dayOfYear) && !s.has(week) {
		return true
	}
	date := time.Unix(days*secondsPerDay, 0).UTC()
	return s.set(month, int(date.Month())) && s.set(day, date.Day()) && s.set(dayOfYear, date.YearDay())
}

// partialDate fills the gaps from 1970-01-01. Which of the given fields count depends on the others.
func (s *scanner) partialDate(hasTime bool) (days int64, ok bool) {
	hasYear := s.has(year) || s.has(yearOfEra)
	y := s.or(year, s.or(yearOfEra, 1970))
	switch {
	case hasYear && s.has(month) && s.has(day):
		return calendarDate(y, s.get(month), s.get(day))
	case hasYear && s.has(dayOfYear):
		return ordinalDate(y, s.get(dayOfYear))
	case hasYear && !hasTime:
		return calendarDate(y, s.or(month, 1), 1)
	case s.has(weekYear):
		if !validYear(s.get(weekYear)) || !s.within(week, 1, 53) {
			return 0, false
		}
		return firstMonday(s.get(weekYear)) + int64(s.or(week, 1)-1)*7, true
	case s.has(month):
		return calendarDate(y, s.get(month), s.or(day, 1))
	}
	return 0, hasTime && validYear(y)
}

// timeOfDay returns whole seconds. Without an hour of the day, or with a gap below it, there is no time.
func (s *scanner) timeOfDay(rule overflow) (seconds int, complete, ok bool) {
	if !s.within(hourFrom1, 1, 24) || !s.within(halfDayHourFrom1, 1, 12) ||
		s.has(hourFrom1) && !s.set(hour, s.get(hourFrom1)%24) ||
		s.has(halfDayHourFrom1) && !s.set(halfDayHour, s.get(halfDayHourFrom1)%12) ||
		!s.within(halfDayHour, 0, 11) ||
		s.has(halfDay) && s.has(halfDayHour) && !s.set(hour, (s.get(halfDay)-1)*12+s.get(halfDayHour)) {
		return 0, false, false
	}
	h := s.get(hour)
	if s.has(hour) && (s.has(second) && !s.has(minute) || s.has(nano) && !s.has(second)) {
		return 0, false, true
	}
	if rule == clampOverflow && h == 24 && s.get(minute)|s.get(second)|s.get(nano) == 0 {
		return secondsPerDay, true, true
	}
	ok = s.within(hour, 0, 23) && s.within(minute, 0, 59) && s.within(second, 0, 59) && s.within(nano, 0, 999_999_999)
	if !ok || !s.has(hour) {
		return 0, false, ok
	}
	return h*3600 + s.get(minute)*60 + s.get(second), true, s.set(halfDay, h/12+1) && s.set(halfDayHour, h%12)
}
