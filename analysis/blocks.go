package analysis

import (
	"encoding/binary"
	"math/bits"
)

// blockSize is how many bytes the scan of ASCII text takes at once, one for each bit of a mask.
const blockSize = 64

// The kinds of bytes that matter to the scan, as bit numbers.
const (
	kindLetter = iota
	kindDigit
	kindUnderscore
	kindJoinsLetters // . ' :
	kindJoinsDigits  // . ' , ;
	kindNonASCII
)

var byteKinds = func() (kinds [256]uint8) {
	for kind, members := range []string{
		kindLetter:       "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
		kindDigit:        "0123456789",
		kindUnderscore:   "_",
		kindJoinsLetters: ".':",
		kindJoinsDigits:  ".',;",
	} {
		for _, b := range members {
			kinds[b] |= 1 << kind
		}
	}
	for b := 0x80; b < len(kinds); b++ {
		kinds[b] = 1 << kindNonASCII
	}
	return kinds
}()

// scanBlocksPortable scans the blocks of text that start at first, first+64 and so on up to last.
// It adds caseBit to their ASCII letters, and writes the n offsets where words start or end to edges,
// which needs room for one for each byte and 8 more.
//
// It stops after a block with an obstacle and returns its offset, or else the end of the last block.
// Edges in or after the word that touches an obstacle are not reliable. The obstacles are a byte that
// is not ASCII, an underscore that starts a word, a word that fills a block, and punctuation at the
// end of a block that might join two words.
func scanBlocksPortable(text []byte, edges []uint32, first, last int, caseBit byte) (n, obstacle int) {
	var lastLetter, lastDigit, lastWord uint64 // the top bits of the previous block
	for ; first <= last; first += blockSize {
		var letter, digit, underscore, joinsLetters, joinsDigits, nonASCII uint64
		block := (*[blockSize]byte)(text[first:])
		for i := 0; i < blockSize; i += 8 {
			b := (*[8]byte)(block[i:])
			kinds := uint64(byteKinds[b[0]]) | uint64(byteKinds[b[1]])<<8 | uint64(byteKinds[b[2]])<<16 |
				uint64(byteKinds[b[3]])<<24 | uint64(byteKinds[b[4]])<<32 | uint64(byteKinds[b[5]])<<40 |
				uint64(byteKinds[b[6]])<<48 | uint64(byteKinds[b[7]])<<56
			binary.LittleEndian.PutUint64(b[:], binary.LittleEndian.Uint64(b[:])|(kinds&lowBits)*uint64(caseBit))
			letter = letter>>8 | packBits(kinds>>kindLetter)
			digit = digit>>8 | packBits(kinds>>kindDigit)
			underscore = underscore>>8 | packBits(kinds>>kindUnderscore)
			joinsLetters = joinsLetters>>8 | packBits(kinds>>kindJoinsLetters)
			joinsDigits = joinsDigits>>8 | packBits(kinds>>kindJoinsDigits)
			nonASCII = nonASCII>>8 | packBits(kinds>>kindNonASCII)
		}
		joinsLetters &= letter<<1 | lastLetter
		joinsDigits &= digit<<1 | lastDigit
		word := letter | digit | underscore | joinsLetters&(letter>>1) | joinsDigits&(digit>>1)
		afterWord := word<<1 | lastWord
		for edge := word ^ afterWord; edge != 0; edge &= edge - 1 {
			edges[n] = uint32(first + bits.TrailingZeros64(edge))
			n++
		}
		if word == 1<<64-1 {
			return n, first
		}
		if obstacles := nonASCII | underscore&^afterWord | (joinsLetters|joinsDigits)&(1<<63); obstacles != 0 {
			return n, first + bits.TrailingZeros64(obstacles)
		}
		lastLetter, lastDigit, lastWord = letter>>63, digit>>63, word>>63
	}
	return n, first
}

// The lowest and the highest bit of each of eight bytes.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// packBits gathers the lowest bit of each byte of x in the top byte.
func packBits(x uint64) uint64 { return (x & lowBits) * 0x0102040810204080 & (0xFF << 56) }
