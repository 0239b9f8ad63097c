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

// ParseMillis returns the whole milliseconds in a duration such as "90m" or "7d".
func ParseMillis(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, "abcdefghijklmnopqrstuvwxyz")
	unit, known := durationUnits[lower[len(digits):]]
	switch n, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 64); {
	case err == nil && n == 0 && digits == lower:
		return 0, nil
	case err != nil || n < 0 || !known || strings.HasSuffix(text, "M"):
		return 0, fmt.Errorf("%.40q is not a whole number with one of the units d, h, m, s, ms, micros and nanos", text)
	case unit < time.Millisecond:
		return n / int64(time.Millisecond/unit), nil
	case n > math.MaxInt64/unit.Milliseconds():
		return math.MaxInt64, nil
	default:
		return n * unit.Milliseconds(), nil
	}
}
