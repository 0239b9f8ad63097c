// Package lz4 answers: how do many small blocks get compressed against one dictionary, fast?
//
// It writes the LZ4 block format: sequences of a token, literals, and a match. The token's halves
// are the number of literals and the match's length less 4; a half that is 15 is continued by bytes
// that add up, the last below 255. A match is a 16-bit distance back. The last sequence has no match.
package lz4

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	minMatch     = 4
	lastLiterals = 5  // The format ends a block with at least this many literals,
	matchMargin  = 12 // and starts no match this close to the end.

	// Hashing more bytes than the shortest match finds fewer and longer matches, which is faster.
	hashBytes      = 5
	hashMultiplier = 0x61c88647
	tableBits      = 12
	// probes is how many positions are looked up at a time, before any of them is inserted.
	probes = 4

	// overrun is how far past the end of a buffer wide loads and stores may reach.
	overrun = 64
)

// table holds, for each hash, the low 16 bits of the last position that had it.
type table [1 << tableBits]uint16

// hash depends on the first hashBytes of the 8 bytes that it reads.
func hash(b []byte) uint64 {
	return binary.LittleEndian.Uint64(b) * hashMultiplier >> (8*hashBytes - tableBits) % (1 << tableBits)
}

// Compressor writes LZ4 blocks. The zero value is ready to use, by one goroutine at a time.
// Its output is the same on every processor.
type Compressor struct {
	primed table  // holds the dictionary's positions
	window []byte // the dictionary, then a block
	blocks [][]byte
	sizes  []int
	kernel kernel
}

// Append appends src to dst as one block.
func (c *Compressor) Append(dst, src []byte) []byte {
	dst, _ = c.AppendBlocks(dst, nil, src, len(src))
	return dst
}

// AppendBlocks cuts src into blocks of blockSize bytes and a shorter rest, and appends them. Each
// may refer to dict as if that came just before it. An empty src is one block. The compressed sizes
// are valid until the next call.
func (c *Compressor) AppendBlocks(dst, dict, src []byte, blockSize int) (_ []byte, sizes []int) {
	if len(src) == 0 {
		return appendLiterals(dst, nil, 0), append(c.sizes[:0], 1)
	}
	c.blocks = slices.AppendSeq(c.blocks[:0], slices.Chunk(src, max(blockSize, 1)))
	defer clear(c.blocks)
	return c.AppendEach(dst, dict, c.blocks)
}

// AppendEach is [Compressor.AppendBlocks] for blocks of any sizes but 0.
func (c *Compressor) AppendEach(dst, dict []byte, blocks [][]byte) (_ []byte, sizes []int) {
	c.sizes = c.sizes[:0]
	c.window = append(slices.Grow(c.window[:0], len(dict)+overrun), dict...)
	clear(c.primed[:])
	for i := 0; i+hashBytes <= len(dict); i++ {
		c.primed[hash(c.window[i:i+8])] = uint16(i)
	}
	dst = c.appendBlocks(dst, dict, blocks)
	return dst, c.sizes
}

// searchRange returns where in a window the first group of probes starts, and where none may.
// Position 0 is left out, since it is what an unused entry of a table points to.
func searchRange(dictLen, windowLen int) (start, limit int) {
	return max(dictLen, 1), windowLen - matchMargin - (probes - 1)
}

func (c *Compressor) appendBlocksPortable(dst, dict []byte, blocks [][]byte) []byte {
	for _, block := range blocks {
		c.window = append(c.window[:len(dict)], block...)
		start := len(dst)
		dst = appendBlock(dst, c.window, len(dict), c.primed)
		c.sizes = append(c.sizes, len(dst)-start)
	}
	return dst
}

// appendBlock compresses w[anchor:], taking the first match that it finds each time.
func appendBlock(dst, w []byte, anchor int, seen table) []byte {
	for i, limit := searchRange(anchor, len(w)); i < limit; {
		next := (*[probes + 7]byte)(w[i:])
		s0, s1, s2, s3 := &seen[hash(next[0:])], &seen[hash(next[1:])], &seen[hash(next[2:])], &seen[hash(next[3:])]
		candidates := [probes]uint16{*s0, *s1, *s2, *s3}
		*s0, *s1, *s2, *s3 = uint16(i), uint16(i+1), uint16(i+2), uint16(i+3)
		for k := range candidates {
			distance := int(uint16(i) - candidates[k])
			if binary.LittleEndian.Uint32(next[k:]) != binary.LittleEndian.Uint32(w[i-distance:]) || distance == 0 {
				i++
				continue
			}
			extra := commonPrefix(w[i+minMatch:len(w)-lastLiterals], w[i+minMatch-distance:])
			dst = binary.LittleEndian.AppendUint16(appendLiterals(dst, w[anchor:i], extra), uint16(distance))
			dst = appendLength(dst, extra)
			i += minMatch + extra
			anchor = i
			break
		}
	}
	return appendLiterals(dst, w[anchor:], 0)
}

// appendLiterals starts a sequence whose match is extra bytes longer than the shortest.
func appendLiterals(dst, literals []byte, extra int) []byte {
	dst = append(dst, byte(min(len(literals), 15)<<4|min(extra, 15)))
	return append(appendLength(dst, len(literals)), literals...)
}

// appendLength appends what a half of the token could not hold.
func appendLength(dst []byte, n int) []byte {
	for n -= 15; n >= 0; n -= 255 {
		dst = append(dst, byte(min(n, 255)))
	}
	return dst
}

// commonPrefix requires b to be no shorter than a.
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
