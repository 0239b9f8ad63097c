package geo

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// units is ordered so that a name comes before its own endings.
var units = []struct {
	names  string
	metres float64
}{
	{"in inch", 0.0254}, {"yd yards", 0.9144}, {"ft feet", 0.3048}, {"km kilometers", 1000},
	{"NM nmi nauticalmiles", 1852}, {"mm millimeters", 0.001}, {"cm centimeters", 0.01},
	{"mi miles", 1609.344}, {"m meters", 1},
}

// Unit returns the metres in a unit such as "km".
func Unit(name string) (float64, error) {
	if number, metres := cutUnit(name, 0); number == "" && metres > 0 {
		return metres, nil
	}
	return 0, fmt.Errorf("%.40q is not a unit of distance", name)
}

// ParseDistance returns the metres in a text such as "1.5km". A bare number counts units of so many metres.
func ParseDistance(text string, unit float64) (float64, error) {
	number, unit := cutUnit(text, unit)
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if n *= unit; err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%.40q is not a distance such as 1.5km", text)
	}
	return n, nil
}

func cutUnit(text string, fallback float64) (number string, metres float64) {
	for _, unit := range units {
		for name := range strings.FieldsSeq(unit.names) {
			if number, ok := strings.CutSuffix(text, name); ok {
				return number, unit.metres
			}
		}
	}
	return text, fallback
}
