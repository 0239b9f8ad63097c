package native

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Packed numbers have one width, and fill each byte from its lowest bit up.

// widthOf returns the width at which numbers up to most are packed. Each number then lies within the
// 4 or 8 bytes from its first on, so that one load reads it.
func widthOf(most uint64) uint {
	switch width := uint(bits.Len64(most)); {
	case width > 56:
		return 64
	case width > 26 && width < 32:
		return (width + 3) &^ 3
	default:
		return width
	}
}

func maskOf(width uint) uint64 { return 1<<width - 1 }

func packedSize(count int, width uint) int { return (count*int(width) + 7) / 8 }

// packSlack is how much more capacity than it fills appendPacked needs to keep to its memory.
const packSlack = 8

func appendPacked(dst []byte, numbers []uint64, width uint) []byte {
	if width == 0 {
		return dst
	}
	end := len(dst) + packedSize(len(numbers), width)
	var word uint64
	var used uint
	for _, n := range numbers {
		word |= n << (used % 64)
		if used += width; used >= 64 {
			dst, used = binary.LittleEndian.AppendUint64(dst, word), used-64
			word = n >> 1 >> ((width - used - 1) % 64)
		}
	}
	return binary.LittleEndian.AppendUint64(dst, word)[:end]
}

// loadBits returns the bits from an offset on, of which at least 57 are valid. The caller has checked
// that the offset lies in a section, so the load ends within the padding.
func loadBits(data *byte, offset uint) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(data), offset/8))[:]) >> (offset % 8)
}
