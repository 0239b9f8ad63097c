package dsl

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ParseBytes reads a size such as "512mb" or "1.5g", in which each unit is 1,024 of the one before. Only 0 needs no unit.
func ParseBytes(text string) (int64, error) {
	const units = "bkmgtp"
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, units)
	unit := lower[len(digits):]
	if len(unit) == 2 && unit[0] != 'b' {
		unit = strings.TrimSuffix(unit, "b")
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if n = math.Ldexp(n, 10*strings.Index(units, unit)); err != nil || len(unit) != 1 && lower != "0" || !(n >= 0) || n >= math.MaxInt64 {
		return 0, fmt.Errorf("%.40q is not a size with one of the units b, kb, mb, gb, tb and pb", text)
	}
	return int64(n), nil
}
