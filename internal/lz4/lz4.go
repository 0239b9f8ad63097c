// Package lz4 answers: how do many small blocks get compressed against one dictionary, fast?
package lz4

import (
	"encoding/binary"
	"math/bits"
)

const (
	minMatch     = 4
	lastLiterals = 5
	matchMargin  = 12
	tableBits    = 13
)

type table [1 << tableBits]uint16

// Compressor writes LZ4 blocks. The zero value has an empty dictionary.
type Compressor struct {
	window       []byte
	dictLen      int
	primed, seen table
}

func hash(b []byte) uint32 { return binary.LittleEndian.Uint32(b) * 2654435761 >> (32 - tableBits) }

// SetDictionary sets the bytes that later blocks may refer to, as if they came just before each.
func (c *Compressor) SetDictionary(dict []byte) {
	c.window, c.dictLen = append(c.window[:0], dict...), len(dict)
	clear(c.primed[:])
	for i := 0; i+minMatch <= len(dict); i++ {
		c.primed[hash(dict[i:])] = uint16(i)
	}
}

// Append appends src to dst as one block.
func (c *Compressor) Append(dst, src []byte) []byte {
	c.window, c.seen = append(c.window[:c.dictLen], src...), c.primed
	w, anchor := c.window, c.dictLen
	for i := anchor; i < len(w)-matchMargin; {
		h := hash(w[i:])
		offset := int(uint16(i) - c.seen[h])
		c.seen[h] = uint16(i)
		if offset == 0 || binary.LittleEndian.Uint32(w[i:]) != binary.LittleEndian.Uint32(w[i-offset:]) {
			i++
			continue
		}
		n := minMatch + commonPrefix(w[i+minMatch:len(w)-lastLiterals], w[i+minMatch-offset:])
		dst = binary.LittleEndian.AppendUint16(appendLiterals(dst, w[anchor:i], n-minMatch), uint16(offset))
		dst = appendLength(dst, n-minMatch)
		i += n
		anchor = i
	}
	return appendLiterals(dst, w[anchor:], 0)
}

func appendLiterals(dst, literals []byte, match int) []byte {
	dst = append(dst, byte(min(len(literals), 15)<<4|min(match, 15)))
	return append(appendLength(dst, len(literals)), literals...)
}

func appendLength(dst []byte, n int) []byte {
	for n -= 15; n >= 0; n -= 255 {
		dst = append(dst, byte(min(n, 255)))
	}
	return dst
}

func commonPrefix(a, b []byte) int {
	n := 0
	for ; n+8 <= len(a); n += 8 {
		if x := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); x != 0 {
			return n + bits.TrailingZeros64(x)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
