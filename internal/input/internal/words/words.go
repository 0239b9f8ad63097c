// Package words answers: how are short texts searched and quoted quickly?
//
// Cells are too short for bytes.IndexByte to pay, and a loop over single bytes mispredicts the end
// of each. So they are searched a word of eight bytes at a time.
package words

import (
	"encoding/binary"
	"math/bits"
)

const (
	wordBytes = 8
	eachByte  = 0x0101010101010101
)

// below sets the top bit of the first byte of word that is less than limit, and perhaps of later ones.
func below(word uint64, limit byte) uint64 {
	return (word - eachByte*uint64(limit)) &^ word & (eachByte * 0x80)
}

// equal does the same for the first byte that is c.
func equal(word uint64, c byte) uint64 { return below(word^(eachByte*uint64(c)), 1) }

// IndexStop returns the index of the first c or line end in data from index at on, or len(data).
func IndexStop(data []byte, at int, c byte) int {
	for ; at+wordBytes <= len(data); at += wordBytes {
		word := binary.LittleEndian.Uint64(data[at:])
		if found := equal(word, c) | equal(word, '\n') | equal(word, '\r'); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(data) && data[at] != c && data[at] != '\n' && data[at] != '\r' {
		at++
	}
	return at
}

// appendVerbatim appends text unless JSON escapes one of its bytes. It may decline for other reasons
// too, since it reads and writes whole words, past the ends of both slices.
func appendVerbatim(out, text []byte) (_ []byte, ok bool) {
	n := len(text)
	if cap(text) < n+wordBytes || cap(out)-len(out) < n+wordBytes {
		return out, false
	}
	from, to := text[:n+wordBytes], out[len(out):len(out)+n+wordBytes]
	for at := 0; at < n; at += wordBytes {
		word := binary.LittleEndian.Uint64(from[at:])
		binary.LittleEndian.PutUint64(to[at:], word)
		found := below(word, ' ') | equal(word, '"') | equal(word, '\\')
		if bits.TrailingZeros64(found)/8 < min(n-at, wordBytes) {
			return out, false
		}
	}
	return out[:len(out)+n], true
}

// escapes has the letter after the backslash for each byte that JSON escapes.
var escapes = func() (e [256]byte) {
	for c := range ' ' {
		e[c] = 'u'
	}
	e['"'], e['\\'], e['\n'], e['\r'], e['\t'] = '"', '\\', 'n', 'r', 't'
	return e
}()

// AppendString writes text as a JSON string. Bytes that are not valid UTF-8 stay as they are.
func AppendString(out, text []byte) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	if out, ok := appendVerbatim(out, text); ok {
		return append(out, '"')
	}
	start := 0
	for i, c := range text {
		if escapes[c] == 0 {
			continue
		}
		out, start = append(append(out, text[start:i]...), '\\', escapes[c]), i+1
		if escapes[c] == 'u' {
			out = append(out, '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}

// AppendKey writes a comma, a name as a JSON string, and a colon.
func AppendKey(out []byte, name string) []byte {
	return append(AppendString(append(out, ','), []byte(name)), ':')
}
