//go:build !purego

package native

import (
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/simd"
)

// The kernels take packed numbers in groups of 8, which fill as many bytes as one has bits.
const groupSize = 8

// lanes says how to spread a group over vectors. Each half of a vector is loaded from its own offset,
// its bytes are shuffled, and each lane is shifted.
type lanes[T uint32 | uint64] struct {
	shuffles [64]byte
	offsets  [4]uint64
	shifts   [groupSize]T
}

func lanesByWidth[T uint32 | uint64]() []lanes[T] {
	size := int(unsafe.Sizeof(T(0)))
	table := make([]lanes[T], 8*size+1)
	for width := range table {
		l := &table[width]
		for i := range groupSize {
			half, first := i*size/16, i*width/8
			if i*size%16 == 0 {
				l.offsets[half] = uint64(first)
			}
			for b := range size {
				l.shuffles[i*size+b] = byte(first - int(l.offsets[half]) + b)
			}
			l.shifts[i] = T(i * width % 8)
		}
	}
	return table
}

var narrowLanes, wideLanes = lanesByWidth[uint32](), lanesByWidth[uint64]()

// vectors reports whether the kernels can scale the frame's numbers, as they multiply only 32 bits.
func (f *frame) vectors() bool { return simd.Enabled && (f.unit == 1 || f.width <= 32) }

func (f *frame) group(i uint) *byte {
	return (*byte)(unsafe.Add(unsafe.Pointer(f.data), i/groupSize*f.width))
}

func (f *frame) unpack(dst []int64, from uint) {
	if head := -from % groupSize; f.vectors() && uint(len(dst)) >= head+groupSize {
		f.unpackPortable(dst[:head], from)
		dst, from = dst[head:], from+head
		var bases [groupSize]uint64
		rise := f.unit * f.slope
		for i := range bases {
			bases[i] = uint64(f.least) + rise*uint64(from+uint(i))
		}
		n := len(dst) &^ (groupSize - 1)
		unpackAVX2(&dst[0], n, f.group(from), f, &wideLanes[f.width], &bases, groupSize*rise)
		dst, from = dst[n:], from+uint(n)
	}
	f.unpackPortable(dst, from)
}

//go:noescape
func unpackAVX2(dst *int64, n int, data *byte, f *frame, l *lanes[uint64], bases *[groupSize]uint64, rise uint64)

func (f *frame) gather(dst []int64, indexes []uint16, shift int) int {
	done := 0
	if f.vectors() && f.slope == 0 && len(indexes) >= groupSize && int(indexes[groupSize-1])+shift < f.count {
		done = gatherAVX2(&dst[:len(indexes)][0], &indexes[0], len(indexes), shift, f)
	}
	return done + f.gatherPortable(dst[done:], indexes[done:], shift)
}

// gatherAVX2 takes whole groups of indexes, as long as those lie in the frame.
//
//go:noescape
func gatherAVX2(dst *int64, indexes *uint16, n, shift int, f *frame) int

func (f *frame) matchUnits(words []uint64, low, spread uint64) {

	groups, out := ceilDiv(f.count, groupSize), &words[:ceilDiv(f.count, 64)][0]
	switch {
	case !simd.Enabled:
		f.matchPortable(words, low, spread)
	case f.width <= 32:
		matchNarrowAVX2(out, groups, f, &narrowLanes[f.width], uint32(low), uint32(spread))
	default:
		matchWideAVX2(out, groups, f, &wideLanes[f.width], low, spread)
	}
}

//go:noescape
func matchNarrowAVX2(words *uint64, groups int, f *frame, l *lanes[uint32], low, spread uint32)

//go:noescape
func matchWideAVX2(words *uint64, groups int, f *frame, l *lanes[uint64], low, spread uint64)

func deposit(dst, masks, from []uint64, offset uint) {
	if !simd.Enabled || len(masks) == 0 {
		depositPortable(dst, masks, from, offset)
		return
	}
	depositBMI2(&dst[:len(masks)][0], &masks[0], len(masks), &from[:int(offset/64)+len(masks)+1][0], offset)
}

//go:noescape
func depositBMI2(dst, masks *uint64, n int, from *uint64, offset uint)

func extract(dst, masks, from []uint64) {
	if !simd.Enabled || len(masks) == 0 {
		extractPortable(dst, masks, from)
		return
	}
	clear(dst)
	extractBMI2(&dst[:len(masks)+1][0], &masks[0], len(masks), &from[:len(masks)][0])
}

//go:noescape
func extractBMI2(dst, masks *uint64, n int, from *uint64)

// squeezes has, for each mask of four numbers, the halves of those that it keeps.
var squeezes = func() (table [16][8]uint32) {
	for mask := range table {
		for i, lane := range simd.Lanes[mask][:4] {
			table[mask][2*i], table[mask][2*i+1] = 2*uint32(lane), 2*uint32(lane)+1
		}
	}
	return table
}()

func squeeze(numbers []int64, words []uint64) int {
	if !simd.Enabled || len(words) == 0 {
		return squeezePortable(numbers, words)
	}
	return squeezeAVX2(&numbers[:64*len(words)][0], &words[0], len(words), &squeezes)
}

//go:noescape
func squeezeAVX2(numbers *int64, words *uint64, n int, table *[16][8]uint32) int
