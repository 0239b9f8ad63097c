// Package java answers: which numbers, texts and hashes does Java compute?
package java

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDouble writes the shortest digits, of which at least one follows the point, and an
// exponent outside [0.001, 1e7).
func AppendDouble(dst []byte, f float64) []byte { return appendFloat(dst, f, 64) }

// AppendFloat is [AppendDouble] for 32 bits.
func AppendFloat(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) }

// Double returns what [AppendDouble] writes.
func Double(f float64) string { return string(AppendDouble(nil, f)) }

// Float returns what [AppendFloat] writes.
func Float(f float32) string { return string(AppendFloat(nil, f)) }

// AppendJSON writes a number of 32 or 64 bits as the server does in JSON: in quotes unless it is finite.
func AppendJSON(dst []byte, f float64, bits int) []byte {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return append(appendFloat(append(dst, '"'), f, bits), '"')
	}
	return appendFloat(dst, f, bits)
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	}
	format := byte('f')
	if magnitude := math.Abs(f); f != 0 && (magnitude < 1e-3 || magnitude >= 1e7) {
		format = 'e'
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, format, -1, bits)
	if format == 'e' && bytes.IndexByte(text, '.') < 0 {
		// Where one digit would do, Java takes the nearest two, which differ for the tiniest numbers.
		text = strconv.AppendFloat(buffer[:0], f, format, 1, bits)
	}
	digits, exponent, scientific := bytes.Cut(text, []byte("e"))
	if dst = append(dst, digits...); bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if scientific {
		power, _ := strconv.Atoi(string(exponent))
		dst = strconv.AppendInt(append(dst, 'E'), int64(power), 10)
	}
	return dst
}

// ToLong converts as a cast does: towards zero and to the nearest bound, with 0 for NaN.
func ToLong(f float64) int64 {
	switch {
	case f >= math.MaxInt64:
		return math.MaxInt64
	case f <= math.MinInt64:
		return math.MinInt64
	case math.IsNaN(f):
		return 0
	}
	return int64(f)
}

// ToInt is [ToLong] for 32 bits.
func ToInt(f float64) int32 { return int32(min(max(ToLong(f), math.MinInt32), math.MaxInt32)) }

// Round returns the nearest long, or in a tie the greater one.
func Round(f float64) int64 {
	floor := math.Floor(f)
	if f-floor >= 0.5 {
		floor++
	}
	return ToLong(floor)
}
