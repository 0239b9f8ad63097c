package datetime

import (
	"math"
	"time"
)

// Unit is a unit of the calendar.
type Unit uint8

// The units. Weeks start on Monday.
const (
	Second Unit = iota + 1
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
)

const millisPerDay = secondsPerDay * 1000

// MaxRounded is the furthest from 1970 that a [Rounding] works, and its longest interval and offset:
// 36 million years, in milliseconds.
const MaxRounded = 1 << 60

// Rounding divides time into the buckets of a date histogram. Instants are milliseconds since 1970.
// It serves one goroutine, and may be copied.
type Rounding struct {
	// Unit, unless it is 0, is the length of a bucket. Otherwise Interval is.
	Unit     Unit
	Interval int64
	Zone     *time.Location
	// Offset moves every boundary.
	Offset int64

	recent, earlier period // the last that were looked up
}

// Round returns the key of an instant's bucket. All instants from t to just before until share it.
// The one at until may too, if the zone's rules change there.
func (r *Rounding) Round(t int64) (key, until int64) {
	t -= r.Offset
	p := r.recent.find(t, r.Zone)
	start, end := r.localBounds(t + p.offset)
	return r.instantOf(start, p) + r.Offset, min(end-p.offset, p.end) + r.Offset
}

// Next returns the key that follows another.
func (r *Rounding) Next(key int64) int64 {
	for next, until := r.Round(key); ; next, until = r.Round(until) {
		if next > key {
			return next
		}
	}
}

// localBounds returns the bucket of a time on a clock that never changes.
func (r *Rounding) localBounds(local int64) (start, end int64) {
	length, shift := r.Interval, int64(0)
	switch r.Unit {
	case Second, Minute, Hour, Day:
		length = [...]int64{Second: 1000, Minute: 60_000, Hour: 3_600_000, Day: millisPerDay}[r.Unit]
	case Week:
		length, shift = 7*millisPerDay, 3*millisPerDay // 1970 began on a Thursday
	case Month, Quarter, Year:
		months := [...]int{Month: 1, Quarter: 3, Year: 12}[r.Unit]
		y, m, _ := time.UnixMilli(local).UTC().Date()
		first := int(m-1) / months * months
		next := first + months
		return epochDay(y, first+1, 1) * millisPerDay, epochDay(y+next/12, next%12+1, 1) * millisPerDay
	}
	past := (local + shift) % length
	if past < 0 {
		past += length
	}
	return local - past, local - past + length
}

// instantOf returns when a bucket began, given its start on the local clock and a period in which it
// runs. Where the clock has jumped, days and longer units start at their first moment. Shorter units
// start again if their start is repeated, and otherwise go on with the bucket before. Fixed intervals
// start again too, but one whose start is skipped starts at the jump.
func (r *Rounding) instantOf(local int64, p period) int64 {
	for p.start != math.MinInt64 {
		at := local - p.offset
		if at >= p.start+2*millisPerDay {
			break
		}
		before := r.earlier.find(p.start-1, r.Zone)
		happenedBefore := local-before.offset < p.start
		shortUnit := Second <= r.Unit && r.Unit <= Hour
		switch {
		case at >= p.start && (r.Unit < Day || !happenedBefore):
			return at
		case shortUnit, r.Unit == 0 && before.offset > p.offset:
			local, _ = r.localBounds(p.start - 1 + before.offset)
		case !happenedBefore:
			return p.start
		}
		p = before
	}
	return local - p.offset
}

// period is a time [start, end) in which a zone keeps one offset.
type period struct{ start, end, offset int64 }

// find moves to the period of an instant.
func (p *period) find(t int64, zone *time.Location) period {
	if t < p.start || t >= p.end {
		*p = periodAt(t, zone)
	}
	return *p
}

func periodAt(t int64, zone *time.Location) period {
	p := period{start: math.MinInt64, end: math.MaxInt64}
	if zone == time.UTC {
		return p
	}
	at := time.UnixMilli(t).In(zone)
	_, seconds := at.Zone()
	p.offset = int64(seconds) * 1000
	start, end := at.ZoneBounds()
	if !start.IsZero() {
		p.start = min(start.UnixMilli(), t)
	}
	if !end.IsZero() {
		if p.end = end.UnixMilli(); p.end <= t { // where rules are extrapolated, Go ends a leap year a day early
			p.end += millisPerDay
		}
	}
	return p
}
