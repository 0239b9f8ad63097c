package datetime

import (
	"math"
	"time"
)

const (
	secondsPerDay = 24 * 3600
	maxYear       = 999_999_999
)

// The range of the calendar, in seconds since 1970.
var firstSecond, lastSecond = epochDay(-maxYear, 1, 1) * secondsPerDay, epochDay(maxYear+1, 1, 1)*secondsPerDay - 1

// instant is a time since 1970. nanos is from 0 to 999,999,999.
type instant struct{ seconds, nanos int64 }

func (t instant) negated() instant {
	if t.nanos == 0 {
		return instant{-t.seconds, 0}
	}
	return instant{-t.seconds - 1, 1e9 - t.nanos}
}

// The instants whose milliseconds fit an int64. The server clamps dates to them.
var earliest, latest = time.UnixMilli(math.MinInt64).UTC(), time.UnixMilli(math.MaxInt64).UTC()

func (t instant) time() time.Time {
	const limit = math.MaxInt64 / 1000
	if -limit < t.seconds && t.seconds < limit {
		return time.Unix(t.seconds, t.nanos).UTC()
	}
	at := time.Unix(t.seconds, t.nanos).UTC()
	if at.Before(earliest) {
		return earliest
	}
	if at.After(latest) {
		return latest
	}
	return at
}

// epochDay counts the days from 1970-01-01 to a Gregorian date. A day beyond the month's end runs on.
func epochDay(y, m, d int) int64 {
	// Years start in March here, so that leap days come last, and whole 400-year cycles keep them positive.
	const cycles, daysPerCycle, daysTo1970 = 3_000_000, 146_097, 719_468
	years := uint64(int64(y) + 400*cycles)
	if m -= 3; m < 0 {
		years, m = years-1, m+12
	}
	centuries := years / 100
	days := years*365 + years/4 - centuries + centuries/4 + uint64(153*m+2)/5
	return int64(days) + int64(d-1) - cycles*daysPerCycle - daysTo1970
}

func isLeap(y int) bool { return y%4 == 0 && (y%100 != 0 || y%400 == 0) }

func daysInMonth(y, m int) int {
	if m != 2 {
		return 30 + (m+m>>3)&1
	}
	if isLeap(y) {
		return 29
	}
	return 28
}

func validYear(y int) bool { return -maxYear <= y && y <= maxYear }

func calendarDate(y, m, d int) (days int64, ok bool) {
	if !validYear(y) || m < 1 || m > 12 || d < 1 || d > daysInMonth(y, m) {
		return 0, false
	}
	return epochDay(y, m, d), true
}

func ordinalDate(y, d int) (days int64, ok bool) {
	if !validYear(y) || d < 1 || d > 337+daysInMonth(y, 2) {
		return 0, false
	}
	return epochDay(y, 1, d), true
}

// weekdayOf returns 1 for a Monday and 7 for a Sunday.
func weekdayOf(days int64) int { return int((days%7+10)%7) + 1 }

// firstMonday returns the start of a year's first ISO week, the one with the 4th of January.
func firstMonday(y int) int64 {
	fourth := epochDay(y, 1, 4)
	return fourth - int64(weekdayOf(fourth)-1)
}
