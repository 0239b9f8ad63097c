package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// stringEnd reads a string from just after its opening quote, and says whether it has escapes.
func (t *Tape) stringEnd(i int) (end int, escaped bool) {
	src := t.src
	for {
		for i <= len(src)-8 {
			if marks := special(load(src, i)); marks != 0 {
				i += bits.TrailingZeros64(marks) >> 3
				break
			}
			i += 8
		}
		switch c := at(src, i); {
		case c == '"':
			return i + 1, escaped
		case c == '\\':
			_, size := escape(src[i:])
			if size == 0 {
				return t.fail(i, "a string has an invalid escape"), false
			}
			i, escaped = i+size, true
		case c >= utf8.RuneSelf:
			for at(src, i) >= utf8.RuneSelf {
				_, size := utf8.DecodeRune(src[i:])
				if size == 1 {
					return t.fail(i, "byte 0x%02X is not valid UTF-8", src[i]), false
				}
				i += size
			}
		case c >= ' ':
			i++
		case i < len(src):
			return t.fail(i, "a string has the control character %q, which must be escaped", c), false
		default:
			return t.expected(i, "a closing quote"), false
		}
	}
}

// load reads the eight bytes at src[i:] without a bounds check, which would be a third of the
// work of the loop that calls it.
func load(src []byte, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), i))[:])
}

// special sets the top bit of the first byte of a word that is a quote, a backslash, a control
// character or not ASCII, and of no earlier byte.
func special(word uint64) uint64 {
	const ones = 0x0101010101010101
	// Flipping bit 1 turns the quote into 0x20, just above the control characters.
	return (((word ^ 2*ones) - 0x21*ones) | ((word ^ 0x5C*ones) - ones) | word) & (0x80 * ones)
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape decodes the escape that s starts with. Its size is 0 if there is no valid one.
func escape(s []byte) (unit rune, size int) {
	if len(s) < 2 || s[0] != '\\' {
		return 0, 0
	}
	if c := shortEscapes[s[1]]; c != 0 {
		return rune(c), 2
	}
	if len(s) < 6 || s[1] != 'u' {
		return 0, 0
	}
	for _, c := range s[2:6] {
		switch {
		case c-'0' <= 9:
			unit = unit<<4 | rune(c-'0')
		case (c|0x20)-'a' <= 5:
			unit = unit<<4 | rune((c|0x20)-'a'+10)
		default:
			return 0, 0
		}
	}
	return unit, 6
}

// unescape decodes a string that has been checked.
func (t *Tape) unescape(start, end uint32) []byte {
	s, out := t.src[start:end], t.spare
	for {
		i := bytes.IndexByte(s, '\\')
		if i < 0 {
			return t.keep(append(out, s...))
		}
		out = append(out, s[:i]...)
		r, size := escape(s[i:])
		s = s[i+size:]
		if utf16.IsSurrogate(r) {
			low, size := escape(s)
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				s = s[size:]
			}
		}
		out = utf8.AppendRune(out, r)
	}
}

// keep takes t.spare with bytes appended, and returns those bytes.
func (t *Tape) keep(grown []byte) []byte {
	added := grown[len(t.spare):]
	t.spare = grown
	return added
}

// view returns b as a string, which must not outlive it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
