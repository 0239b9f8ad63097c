// Package murmur answers: what is the MurmurHash3 (x86, 32 bits) of some bytes?
//
// Its steps are exported for callers that make the blocks as they go.
package murmur

import (
	"encoding/binary"
	"math/bits"
)

// Sum returns the hash of data.
func Sum(data []byte, seed uint32) uint32 {
	h, length, tail := seed, uint32(len(data)), uint32(0)
	for ; len(data) >= 4; data = data[4:] {
		h = Add(h, binary.LittleEndian.Uint32(data))
	}
	for i, b := range data {
		tail |= uint32(b) << (8 * i)
	}
	return Finish(h, tail, length)
}

// Add returns the state after four more bytes, of which the first is the lowest.
func Add(h, block uint32) uint32 { return bits.RotateLeft32(h^scramble(block), 13)*5 + 0xe6546b64 }

// Finish returns the hash of length bytes, of which those after the last whole block are in tail.
func Finish(h, tail, length uint32) uint32 { return Avalanche(h ^ scramble(tail) ^ length) }

// Avalanche lets each bit of h change half of the others.
func Avalanche(h uint32) uint32 {
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

func scramble(block uint32) uint32 { return bits.RotateLeft32(block*0xcc9e2d51, 15) * 0x1b873593 }
