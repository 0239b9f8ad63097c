package fieldformat

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// decimal is a pattern of Java's DecimalFormat, without an exponent or a currency.
type decimal struct {
	positive, negative affixes
	leastWhole         int
	leastPlaces        int
	mostPlaces         int
	group              int // digits between commas, or 0
	alwaysPoint        bool
	zeroes             int // that a percent or per-mille sign adds
}

type affixes struct{ prefix, suffix string }

const affixSyntax = `((?:'[^']*'|[^'#0,.;¤])*)`

var decimalSyntax = regexp.MustCompile(`^` + affixSyntax + `([#,]*[0,]*)(\.0*#*)?` + affixSyntax +
	`(?:;` + affixSyntax + `[#0,.]+` + affixSyntax + `)?$`)

// maxPattern is the length of the longest decimal pattern.
const maxPattern = 256

func compileDecimal(pattern string) *decimal {
	m := decimalSyntax.FindStringSubmatch(pattern)
	if len(pattern) > maxPattern || m == nil || !strings.ContainsAny(m[2]+m[3], "#0") ||
		strings.HasSuffix(m[2], ",") || strings.HasPrefix(m[4], "E") {
		fault.Refuse(fault.IllegalArgument,
			`[format] %.100q is not supported for numbers: use a pattern such as "#,##0.00", without an exponent or "¤"`, pattern)
	}
	whole, places := m[2], strings.TrimPrefix(m[3], ".")
	d := &decimal{
		leastWhole: strings.Count(whole, "0"), leastPlaces: strings.Count(places, "0"), mostPlaces: len(places),
		alwaysPoint: m[3] == ".",
	}
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		d.group = len(whole) - comma - 1
	}
	if m[3] != "" && d.leastWhole+d.leastPlaces == 0 { // the "#" next to the point then counts as a "0"
		d.leastWhole = min(len(whole), 1)
		d.leastPlaces = 1 - d.leastWhole
	}
	d.negative = affixes{d.affix(m[5]), d.affix(m[6])}
	d.zeroes = 0
	d.positive = affixes{d.affix(m[1]), d.affix(m[4])}
	if d.negative == d.positive || m[5]+m[6] == "" {
		d.negative = affixes{"-" + d.positive.prefix, d.positive.suffix}
	}
	return d
}

// affix returns a prefix or suffix without its quotes, and notes a sign that scales the number.
func (d *decimal) affix(pattern string) string {
	var text strings.Builder
	for i, piece := range strings.Split(strings.ReplaceAll(pattern, "''", "\x00"), "'") {
		if quoted := i%2 == 1; !quoted && strings.Contains(piece, "%") {
			d.zeroes = 2
		} else if !quoted && strings.Contains(piece, "‰") {
			d.zeroes = 3
		}
		text.WriteString(strings.ReplaceAll(piece, "\x00", "'"))
	}
	return text.String()
}

func (d *decimal) appendInt(dst []byte, n int64) []byte {
	var buffer [24]byte
	digits := bytes.TrimPrefix(strconv.AppendInt(buffer[:0], n, 10), []byte("-"))
	return d.append(dst, n < 0, append(digits, "000"[:d.zeroes]...), nil)
}

func (d *decimal) appendFloat(dst []byte, f float64) []byte {
	size := math.Abs(f) * math.Pow10(d.zeroes)
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(size, 0):
		a := d.affixes(f < 0)
		return append(dst, a.prefix+"∞"+a.suffix...)
	}
	var buffer [40]byte
	if size >= 1<<53 && size < 1<<63 { // Java writes more digits of these than tell them apart
		unit := uint64(math.Pow10(max(math.Ilogb(size)-54, 0) * 3 / 10))
		return d.append(dst, f < 0, strconv.AppendUint(buffer[:0], (uint64(size)+unit/2)/unit*unit, 10), nil)
	}
	whole, places, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], size, 'f', -1, 64), []byte("."))
	if len(places) > d.mostPlaces {
		whole, places, _ = bytes.Cut(strconv.AppendFloat(buffer[:0], size, 'f', d.mostPlaces, 64), []byte("."))
	}
	return d.append(dst, math.Signbit(f), whole, places)
}

func (d *decimal) affixes(negative bool) affixes {
	if negative {
		return d.negative
	}
	return d.positive
}

func (d *decimal) append(dst []byte, negative bool, whole, places []byte) []byte {
	whole, places = bytes.TrimLeft(whole, "0"), bytes.TrimRight(places, "0")
	wholeWidth, placesWidth := max(len(whole), d.leastWhole), max(len(places), d.leastPlaces)
	if wholeWidth+placesWidth == 0 {
		wholeWidth = 1
	}
	dst = append(dst, d.affixes(negative).prefix...)
	for left := wholeWidth; left > 0; left-- {
		if left > len(whole) {
			dst = append(dst, '0')
		} else {
			dst = append(dst, whole[len(whole)-left])
		}
		if d.group > 0 && left > 1 && (left-1)%d.group == 0 {
			dst = append(dst, ',')
		}
	}
	if placesWidth > 0 || d.alwaysPoint {
		dst = append(append(dst, '.'), places...)
	}
	for range placesWidth - len(places) {
		dst = append(dst, '0')
	}
	return append(dst, d.affixes(negative).suffix...)
}

var leadingDecimal = regexp.MustCompile(`^[0-9,]*(\.[0-9]*)?(E-?[0-9]+)?`)

// parse reads the number that a text starts with.
func (d *decimal) parse(text string) (value float64, found bool) {
	longest := -1
	for i, a := range []affixes{d.positive, d.negative} {
		rest, ok := strings.CutPrefix(text, a.prefix)
		digits := leadingDecimal.FindString(rest)
		if d.group == 0 {
			digits, _, _ = strings.Cut(digits, ",")
		}
		size, err := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64)
		if length := len(a.prefix + a.suffix); ok && err == nil && strings.HasPrefix(rest[len(digits):], a.suffix) && length > longest {
			value, longest = float64(1-2*i)*size/math.Pow10(d.zeroes), length
		}
	}
	return value, longest >= 0
}
