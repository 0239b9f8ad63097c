package datetime

import "time"

// Math says how [Format.ParseMath] reads a date.
type Math struct {
	// Now is the instant that "now" stands for. Only its milliseconds count.
	Now time.Time
	// Zone is where days start, and the zone of dates that name none. nil is UTC.
	Zone *time.Location
	// RoundUp takes the last millisecond of a unit that is rounded to, and of a time that lacks parts.
	RoundUp bool
}

// ParseMath reads a date that may have arithmetic, such as "now-1d/d" or "2020-01-01||+1M".
func (f *Format) ParseMath(text string, m Math) (time.Time, error) { panic("unwritten") }
