package native

import (
	"math/bits"

	"github.com/shardsmith/shardsmith/internal/window"
)

// readMany is [Column.Read] for a well-filled bitmap, and single values whose holders are all or a bitmap.
// It unpacks whole stretches and squeezes out the unwanted values, which beats fetching each.
func (c *Column) readMany(in window.Set, w *windowHolders, mem *window.Scratch) (docs []uint16, values []int64) {
	first, _ := w.rank(uint16(in.From))
	byRank, count := in.Words(in.Bits()), in.Len()
	if !w.full {
		held := w.set(in.Span, mem)
		extracted := window.Make[uint64](mem, len(byRank)+1)
		extract(extracted, in.Words(held.Bits()), byRank)
		in, byRank, count = mem.And(held, in), extracted[:ceilDiv(held.N, 64)], held.N
	}
	values = window.Make[int64](mem, in.N+frameSize)
	c.values.copyChosen(values, w.before+first, count, byRank)
	return listOf(in, mem), values[:in.N]
}

// copyChosen puts into dst those of count numbers from index from on whose bits are set.
// dst has room for frameSize more.
func (n *numbers) copyChosen(dst []int64, from, count int, chosen []uint64) {
	for start := 0; start < len(chosen); {
		end := start
		for end < min(len(chosen), start+frameSize/64) && chosen[end] != 0 {
			end++
		}
		if end > start {
			n.copyTo(dst[:min(64*end, count)-64*start], from+64*start)
			dst = dst[squeeze(dst[:64*(end-start)], chosen[start:end]):]
		}
		start = max(end, start+1)
	}
}

// squeezePortable moves the numbers whose bits are set to the front, and returns how many they are.
// There are 64 numbers for each word.
func squeezePortable(numbers []int64, words []uint64) (n int) {
	for i, word := range words {
		for ; word != 0; word &= word - 1 {
			numbers[n] = numbers[64*i+bits.TrailingZeros64(word)]
			n++
		}
	}
	return n
}

// extractPortable is the reverse of [depositPortable]: it lines up in dst the bits of from at the places of
// the set bits of masks, and clears the rest. dst has a word more than masks.
func extractPortable(dst, masks, from []uint64) {
	clear(dst)
	var offset uint
	for i, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			dst[offset/64] |= from[i] >> bits.TrailingZeros64(mask) & 1 << (offset % 64)
			offset++
		}
	}
}
