package murmur

import (
	"encoding/binary"
	"math/bits"
)

// Sum128 returns the two halves of the 128-bit hash for 64-bit machines, with the seed 0.
func Sum128(data []byte) (first, second uint64) {
	const a, b = 0x87c37b91114253d5, 0x4cf5ad432745937f
	length := uint64(len(data))
	for {
		var block [16]byte
		n := copy(block[:], data)
		first ^= bits.RotateLeft64(binary.LittleEndian.Uint64(block[:])*a, 31) * b
		if n == len(block) {
			first = (bits.RotateLeft64(first, 27)+second)*5 + 0x52dce729
		}
		second ^= bits.RotateLeft64(binary.LittleEndian.Uint64(block[8:])*b, 33) * a
		if n < len(block) {
			break
		}
		second, data = (bits.RotateLeft64(second, 31)+first)*5+0x38495ab5, data[n:]
	}
	first, second = first^length, second^length
	first += second
	first, second = avalanche64(first), avalanche64(second+first)
	return first + second, first + 2*second
}

func avalanche64(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}
