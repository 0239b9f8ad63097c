package segment

import "math/bits"

const exactLengths = 24

// encodeLength fits a token count into a byte, as Lucene's norms do. Counts below exactLengths
// stand for themselves; what lies above is a float with four significant bits, rounded down.
func encodeLength(n uint32) byte {
	if n < exactLengths {
		return byte(n)
	}
	n -= exactLengths
	exponent := max(bits.Len32(n)-4, 0)
	return byte(exactLengths + exponent<<3 + int(n>>exponent))
}

// DecodeLength returns the least length of text that has a norm.
func DecodeLength(norm byte) uint32 {
	n := uint32(norm) - exactLengths
	if norm < exactLengths+8 {
		return uint32(norm)
	}
	return exactLengths + (8|n&7)<<(n>>3-1)
}
