package datetime

import (
	"bytes"
	"encoding/binary"
	"math"
)

// shortcut is straight-line code for a layout's usual inputs. The epoch layouts have nothing else.
type shortcut uint8

const (
	noShortcut shortcut = iota
	isoShortcut
	strictISOShortcut // also knows that a year has four digits or a sign
	millisShortcut
	secondsShortcut       // counts a fraction forwards even after a minus sign, as OpenSearch does
	signedSecondsShortcut // gives the fraction the number's sign
)

func (s shortcut) read(text []byte) (instant, outcome) {
	switch {
	case s == noShortcut:
	case s == millisShortcut:
		return readEpochMillis(text)
	case s == secondsShortcut || s == signedSecondsShortcut:
		return readEpochSeconds(text, s == signedSecondsShortcut)
	case len(text) >= 10 && text[4] == '-' && text[7] == '-':
		return readISO(text)
	case s == strictISOShortcut && text[0] != '-' && text[0] != '+' &&
		(!isDigit(text[0]) || len(text) < 4 || len(text) > 4 && text[4] != '-' && text[4] != 'T'):
		return instant{}, mismatched
	}
	return instant{}, undecided
}

// readISO takes "2006-01-02", then perhaps "T15:04:05", a fraction, and "Z" or "+07:00".
func readISO(text []byte) (instant, outcome) {
	century := twoDigits(text)
	y, m, d, ok := threePairs(text[2:], '-')
	if !ok || century > 99 || m < 1 || m > 12 || d < 1 || d > 28 && d > daysInMonth(century*100+y, m) {
		return instant{}, undecided
	}
	t := instant{seconds: epochDay(century*100+y, m, d) * secondsPerDay}
	if len(text) == 10 {
		return t, matched
	}
	if len(text) < 19 || text[10] != 'T' {
		return instant{}, undecided
	}
	h, m, s, ok := threePairs(text[11:], ':')
	if !ok || h > 23 || m > 59 || s > 59 {
		return instant{}, undecided
	}
	t.seconds += int64(h*3600 + m*60 + s)

	rest := text[19:]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		var count int
		t.nanos, count = readFraction(rest[1:], 9)
		rest = rest[1+count:]
	}
	if len(rest) == 0 || len(rest) == 1 && rest[0] == 'Z' {
		return t, matched
	}
	if len(rest) != 6 || rest[3] != ':' || rest[0] != '+' && rest[0] != '-' {
		return instant{}, undecided
	}
	h, m = twoDigits(rest[1:]), twoDigits(rest[4:])
	if h > 17 || m > 59 {
		return instant{}, undecided
	}
	east := int64(h*3600 + m*60)
	if rest[0] == '-' {
		east = -east
	}
	t.seconds -= east
	return t, matched
}

// threePairs reads eight bytes such as "15:04:05" at once.
func threePairs(text []byte, separator uint64) (a, b, c int, ok bool) {
	// What is left is each digit's value, and 0 for a separator. Anything more overflows into a top bit.
	x := binary.LittleEndian.Uint64(text) ^ (0x3030_00_3030_00_3030 | separator*0x01_0000_01_0000)
	ok = (x|(x+0x7676_7f_7676_7f_7676))&0x8080808080808080 == 0
	x = x*10 + x>>8
	return int(byte(x)), int(byte(x >> 24)), int(byte(x >> 48)), ok
}

// leadingNumber is readDigits for up to 19 digits. It takes the first eight at once.
func leadingNumber(text []byte) (value uint64, count int) {
	if len(text) >= 8 {
		if x := binary.LittleEndian.Uint64(text) ^ 0x3030303030303030; (x|(x+0x7676767676767676))&0x8080808080808080 == 0 {
			x = (x*10 + x>>8) & 0x00ff00ff00ff00ff
			x = (x*100 + x>>16) & 0x0000ffff0000ffff
			value, count = (x*10000+x>>32)&0xffffffff, 8
		}
	}
	for ; count < min(len(text), anyWidth) && isDigit(text[count]); count++ {
		value = value*10 + uint64(text[count]-'0')
	}
	return value, count
}

// twoDigits returns 100 if the first two bytes are not digits.
func twoDigits(text []byte) int {
	ones, tens := text[1]-'0', text[0]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(tens)*10 + int(ones)
}

// readDecimal reads a number with up to places decimals, which it gives as billionths. There may
// be none after the point.
func readDecimal(text []byte, places int) (minus bool, whole, billionths int64, ok bool) {
	if minus = len(text) > 0 && text[0] == '-'; minus {
		text = text[1:]
	}
	value, count := leadingNumber(text)
	ok = count > 0 && value <= math.MaxInt64
	if text = text[count:]; len(text) > 0 && text[0] == '.' {
		billionths, count = readFraction(text[1:], places)
		text = text[1+count:]
	}
	return minus, int64(value), billionths, ok && len(text) == 0
}

func readEpochMillis(text []byte) (instant, outcome) {
	if !isDigit(text[0]) && text[0] != '-' {
		return instant{}, mismatched
	}
	if last := len(text) - 1; text[last] == '.' { // the server allows one even after a fraction
		text = text[:last]
	}
	minus, millis, part, ok := readDecimal(text, 6)
	if !ok {
		return instant{}, mismatched
	}
	t := instant{millis / 1000, millis%1000*1e6 + part/1000}
	if minus {
		t = t.negated()
	}
	return t, matched
}

func readEpochSeconds(text []byte, signedFraction bool) (instant, outcome) {
	minus, seconds, nanos, ok := readDecimal(text, 9)
	t := instant{seconds, nanos}
	switch {
	case !ok || minus && !signedFraction && seconds == 0:
		return instant{}, mismatched
	case signedFraction && seconds > math.MaxInt64/1000, // Elasticsearch does not clamp
		signedFraction && minus && nanos == 0 && bytes.Contains(text, []byte(".0")): // and fails on "-1.0"
		return instant{}, invalid
	case minus && signedFraction:
		t = t.negated()
	case minus:
		t.seconds = -seconds
	}
	if t.seconds < firstSecond || t.seconds > lastSecond {
		return instant{}, invalid
	}
	return t, matched
}
