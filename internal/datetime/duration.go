package datetime

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

var durationUnits = map[string]time.Duration{
	"nanos": time.Nanosecond, "micros": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
}

// Duration is so many of a unit, which may be longer than a [time.Duration] can be.
type Duration struct {
	Count int64
	Unit  time.Duration
}

// ParseDuration reads a whole number and a unit, such as "90m" or "-7d". Only 0 needs no unit.
func ParseDuration(text string) (d Duration, ok bool) {
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	digits := strings.TrimRight(lower, "abcdefghijklmnopqrstuvwxyz")
	count, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
	unit, known := durationUnits[lower[len(digits):]]
	if count == 0 && digits == lower {
		unit, known = time.Millisecond, true
	}
	return Duration{count, unit}, err == nil && known && !strings.HasSuffix(text, "M") // which would be months
}

// In returns how many whole units the duration has, or the nearest number that fits.
// Of the two units, one is a multiple of the other.
func (d Duration) In(unit time.Duration) int64 {
	if d.Unit < unit {
		return d.Count / int64(unit/d.Unit)
	}
	switch factor := int64(d.Unit / unit); {
	case d.Count > math.MaxInt64/factor:
		return math.MaxInt64
	case d.Count < math.MinInt64/factor:
		return math.MinInt64
	default:
		return d.Count * factor
	}
}

// ParseMillis returns the whole milliseconds in a duration that is not negative.
func ParseMillis(text string) (int64, error) {
	d, ok := ParseDuration(text)
	if !ok || d.Count < 0 {
		return 0, fmt.Errorf("%.40q is not a whole number with one of the units d, h, m, s, ms, micros and nanos", text)
	}
	return d.In(time.Millisecond), nil
}
