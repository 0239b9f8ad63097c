package postings

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// packed is an array of numbers of one width, followed by at least 8 bytes that can be read.
type packed struct {
	bytes []byte
	width uint
}

func packedSize(n int, width uint) int { return (n*int(width) + 7) >> 3 }

// from returns at least 57 bits, starting with those of number i.
func (p packed) from(i uint) uint64 {
	bit := i * p.width
	return *(*uint64)(unsafe.Add(unsafe.Pointer(&p.bytes[bit>>3+7]), -7)) >> (bit & 7)
}

func (p packed) mask() uint64 { return 1<<(p.width&63) - 1 }

// appendPacked appends the low bits of each number.
func appendPacked(dst []byte, numbers []uint32, width uint) []byte {
	if width == 0 {
		return dst
	}
	at, end := len(dst), len(dst)+packedSize(len(numbers), width)
	dst = slices.Grow(dst, end-at+8)[:end+8]
	var word uint64
	var filled uint
	put := func(bits uint64, n uint) {
		word |= bits << (filled & 63)
		filled += n
		binary.LittleEndian.PutUint64(dst[at:], word)
		at += int(filled >> 3)
		word >>= filled & 56
		filled &= 7
	}
	mask := uint32(uint64(1)<<width - 1)
	for width &= 63; width <= 14 && len(numbers) >= 4; numbers = numbers[4:] {
		low := uint64(numbers[0]&mask) | uint64(numbers[1]&mask)<<width
		high := uint64(numbers[2]&mask) | uint64(numbers[3]&mask)<<width
		put(low|high<<(2*width&63), 4*width)
	}
	for _, n := range numbers {
		put(uint64(n&mask), width)
	}
	return dst[:end]
}

// uint16s reads bytes as n numbers.
func uint16s(bytes []byte, n int) []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(bytes[:2*n]))), n)
}
