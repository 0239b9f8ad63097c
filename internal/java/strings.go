package java

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// HashString returns a string's hashCode().
func HashString(s string) (hash int32) {
	for _, r := range s {
		if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
			hash, r = 31*hash+high, low
		}
		hash = 31*hash + r
	}
	return hash
}

// HashKey returns the hash of a string in a HashMap, whose low bits choose its bucket.
func HashKey(s string) uint32 {
	h := uint32(HashString(s))
	return h ^ h>>16
}

// HashBuckets returns how many buckets a HashMap has grown to with so many keys.
func HashBuckets(keys int) int {
	buckets := 16
	for keys > buckets/4*3 {
		buckets *= 2
	}
	return buckets
}

// HashLong returns a long's hashCode().
func HashLong(n int64) int32 { return int32(n ^ n>>32) }

// CompareStrings returns what compareTo does: the difference of the first UTF-16 code units that
// differ, or else of the lengths.
func CompareStrings(a, b string) int {
	var bufferA, bufferB [32]uint16
	x, y := AppendUnits(bufferA[:0], a), AppendUnits(bufferB[:0], b)
	for i := range min(len(x), len(y)) {
		if x[i] != y[i] {
			return int(x[i]) - int(y[i])
		}
	}
	return len(x) - len(y)
}

// AppendUnits appends a string's UTF-16 code units.
func AppendUnits(dst []uint16, s string) []uint16 {
	for _, r := range s {
		dst = utf16.AppendRune(dst, r)
	}
	return dst
}

// Length returns how many UTF-16 code units a string has.
func Length(s string) (units int) {
	for _, r := range s {
		if units++; r > 0xFFFF {
			units++
		}
	}
	return units
}

// LongerThan reports whether a string's [Length] is above limit.
func LongerThan(s string, limit int) bool { return len(s) > limit && Length(s) > limit }

// Trim removes the characters for which [IsTrimmed] holds from both ends.
func Trim(s string) string { return strings.TrimFunc(s, IsTrimmed) }

// IsTrimmed reports whether r is the space or a control character below it.
func IsTrimmed(r rune) bool { return r <= ' ' }

// IsBlank reports whether s has only white space. That takes in the ASCII separators, and leaves out
// the spaces that allow no break.
func IsBlank(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		isSeparator := r >= 0x1C && r <= 0x1F
		return !isSeparator && (!unicode.IsSpace(r) || strings.ContainsRune("\u0085\u00A0\u2007\u202F", r))
	})
}
