package native

import "sort"

// frame is up to frameSize of an array's [numbers], whose bytes have been verified.
type frame struct {
	data              *byte
	width             uint
	mask, slope, unit uint64
	least             int64
	first, count      int
}

// units returns how many units number i lies above the least.
func (f *frame) units(i uint) uint64 { return loadBits(f.data, i*f.width)&f.mask + f.slope*uint64(i) }

func (f *frame) at(i uint) int64 { return f.least + int64(f.unit*f.units(i)) }

// unpackPortable fills dst with the numbers from index from on.
func (f *frame) unpackPortable(dst []int64, from uint) {
	data, width, mask, unit := f.data, f.width, f.mask, f.unit
	offset, base, rise := from*width, uint64(f.least)+unit*f.slope*uint64(from), unit*f.slope
	for i := range dst {
		dst[i] = int64(base + unit*(loadBits(data, offset)&mask))
		offset, base = offset+width, base+rise
	}
}

// gatherPortable fills dst with the numbers at shift plus each of indexes, as long as those lie in
// the frame, and returns how many do.
func (f *frame) gatherPortable(dst []int64, indexes []uint16, shift int) int {
	dst = dst[:len(indexes)]
	for n, index := range indexes {
		i := uint(int(index) + shift)
		if i >= uint(f.count) {
			return n
		}
		dst[n] = f.at(i)
	}
	return len(indexes)
}

// match sets or clears the bit of each number, to say whether it lies from least to most, which are
// within the frame's bounds. Bits past the last number may have any value.
func (f *frame) match(words []uint64, least, most int64) {
	low, high := uint64(least-f.least), uint64(most-f.least)
	if f.unit != 1 {
		low, high = low/f.unit+min(low%f.unit, 1), high/f.unit
	}
	switch {
	case low > high:
		clear(words)
	case f.slope == 0:
		f.matchUnits(words, low, high-low)
	default: // the numbers ascend
		from := sort.Search(f.count, func(i int) bool { return f.units(uint(i)) >= low })
		to := sort.Search(f.count, func(i int) bool { return f.units(uint(i)) > high })
		for w := range words {
			words[w] = maskOf(uint(max(to-64*w, 0))) &^ maskOf(uint(max(from-64*w, 0)))
		}
	}
}

// matchPortable is match for the numbers whose units lie from low to low+spread.
func (f *frame) matchPortable(words []uint64, low, spread uint64) {
	for w := range words {
		first := uint(w) * 64
		var word uint64
		for i := min(first+64, uint(f.count)); i > first; i-- {
			var bit uint64
			if f.units(i-1)-low <= spread {
				bit = 1
			}
			word = word<<1 | bit
		}
		words[w] = word
	}
}

// depositPortable moves the bits of from, starting at an offset, to the places of the set bits of masks.
// from has a word to spare.
func depositPortable(dst, masks, from []uint64, offset uint) {
	for i, mask := range masks {
		var word uint64
		for ; mask != 0; mask &= mask - 1 {
			word |= mask & -mask & -(from[offset/64] >> (offset % 64) & 1)
			offset++
		}
		dst[i] = word
	}
}
