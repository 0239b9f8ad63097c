package mapping

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/shardsmith/shardsmith/internal/java"
)

// This file reads and writes numbers as Java does.

// parseInt reads decimal digits with an optional sign. Unlike strconv, it fails without allocating.
func parseInt(text []byte) (int64, bool) {
	negative, digits := cutSign(view(text))
	var magnitude uint64
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 || magnitude > math.MaxInt64/10 {
			return 0, false
		}
		magnitude = magnitude*10 + uint64(digit)
	}
	if negative {
		return -int64(magnitude), digits != "" && magnitude <= -math.MinInt64
	}
	return int64(magnitude), digits != "" && magnitude <= math.MaxInt64
}

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

// cutDigits splits off the decimal digits that s starts with.
func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

// splitDecimal cuts an unsigned number such as 12.5e-3 into its parts.
func splitDecimal(s string) (whole, fraction, exponent string, ok bool) {
	if whole, s = cutDigits(s); s != "" && s[0] == '.' {
		fraction, s = cutDigits(s[1:])
	}
	if s != "" && s[0]|0x20 == 'e' {
		exponent = s[1:]
		_, unsigned := cutSign(exponent)
		if digits, rest := cutDigits(unsigned); digits != "" {
			s = rest
		}
	}
	return whole, fraction, exponent, s == "" && len(whole)+len(fraction) > 0
}

// asciiDigit turns a digit of any script into the ASCII one. Java reads those in exact numbers, but
// not in floats, and only if they take one UTF-16 unit.
func asciiDigit(r rune) rune {
	if r > unicode.MaxASCII {
		for _, run := range unicode.Digit.R16 {
			if rune(run.Lo) <= r && r <= rune(run.Hi) {
				return '0' + (r-rune(run.Lo))%10
			}
		}
	}
	return r
}

// truncateDecimal returns the integer part of a decimal number exactly.
func truncateDecimal(s string) (negative bool, magnitude uint64, err error) {
	negative, s = cutSign(strings.Map(asciiDigit, s))
	whole, fraction, exponent, ok := splitDecimal(s)
	shift, fits := parseInt(bytesOf(exponent))
	if !ok || exponent != "" && (!fits || shift != int64(int32(shift))) {
		return false, 0, errNotNumber
	}
	for i := range len(whole) + int(shift) {
		digit := uint64(0)
		if i < len(whole) {
			digit = uint64(whole[i] - '0')
		} else if i < len(whole)+len(fraction) {
			digit = uint64(fraction[i-len(whole)] - '0')
		} else if magnitude == 0 {
			break
		}
		if magnitude > (math.MaxUint64-digit)/10 {
			return false, 0, errOutOfRange
		}
		magnitude = magnitude*10 + digit
	}
	return negative, magnitude, nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseShortDecimal reads a number of up to 15 digits without an exponent. Its digits and its power
// of ten are both exact, so one division rounds correctly.
func parseShortDecimal(s string) (float64, bool) {
	negative, s := cutSign(s)
	if len(s) >= len(powersOfTen) {
		return 0, false
	}
	digits, point := int64(0), -1
	for i := range len(s) {
		if digit := s[i] - '0'; digit <= 9 {
			digits = digits*10 + int64(digit)
		} else if s[i] == '.' && point < 0 {
			point = i
		} else {
			return 0, false
		}
	}
	f := float64(digits)
	if point >= 0 {
		f /= powersOfTen[len(s)-1-point]
	}
	if negative {
		f = -f
	}
	return f, s != "" && s != "."
}

// parseJavaFloat reads a number with 32 or 64 bits of precision. Like Java it accepts white space
// around it, a suffix d or f, hexadecimal, NaN and Infinity. What is too large becomes infinite.
func parseJavaFloat(text []byte, bits int) (float64, error) {
	s := view(text)
	if bits == 64 {
		if f, ok := parseShortDecimal(s); ok {
			return f, nil
		}
	}
	s = java.Trim(s)
	_, unsigned := cutSign(s)
	switch {
	case unsigned == "NaN":
		return math.NaN(), nil
	case unsigned == "":
		return 0, errNotNumber
	case unsigned != "Infinity":
		if suffix := s[len(s)-1] | 0x20; suffix == 'd' || suffix == 'f' {
			s, unsigned = s[:len(s)-1], unsigned[:len(unsigned)-1]
		}
		isHex := len(unsigned) > 2 && unsigned[0] == '0' && unsigned[1]|0x20 == 'x' && !strings.Contains(s, "_")
		if _, _, _, ok := splitDecimal(unsigned); !ok && !isHex {
			return 0, errNotNumber
		}
	}
	f, err := strconv.ParseFloat(s, bits)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, errNotNumber
	}
	return f, nil
}
