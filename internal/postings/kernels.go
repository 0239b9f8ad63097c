package postings

import (
	"math/bits"

	"github.com/shardsmith/shardsmith/internal/simd"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Each kernel has a twin in assembly, which clamps every index that it takes from the file, and may read
// into the padding and write into a scratch's slack.

func fast(n int) bool { return simd.Compiled && simd.Enabled && n > 0 }

// A gathered lane has this many bits, from any bit on.
const laneBits = 25

// compareLevels writes a word for each block, with a bit for each posting that may reach least.
func compareLevels(dst []uint64, tops, drops []byte, least Level) {
	clear(dst)
	if tops, drops = tops[:len(dst)], drops[:len(dst)*blockSize/2]; fast(len(dst)) {
		compareLevelsAVX2(&dst[0], &tops[0], &drops[0], len(dst), least)
		return
	}
	for block, top := range tops {
		for i := 0; i < blockSize && top >= least; i++ {
			if drop := drops[block*blockSize/2+i%32] >> (i / 32 * 4) & 15; drop <= (top-least)/2 {
				dst[block] |= 1 << i
			}
		}
	}
}

// selectBits writes the documents of ascending postings, which lie in the words from first on.
func selectBits(dst, postings []uint16, b *window.Bits, ranks *[len(window.Bits{})]uint16, first int) {
	if fast(len(postings)) {
		selectAVX2(&dst[0], &postings[0], len(postings), b, &ranks[0], first&^15)
		return
	}
	for i, posting := range postings {
		for first+1 < len(ranks) && ranks[first+1] <= posting {
			first++
		}
		word := b[first]
		for range posting - ranks[first] {
			word &= word - 1
		}
		dst[i] = uint16(first<<6 + bits.TrailingZeros64(word))
	}
}

func rank(dst, docs []uint16, b *window.Bits, ranks *[len(window.Bits{})]uint16) {
	if fast(len(docs)) {
		rankBMI2(&dst[0], &docs[0], len(docs), b, &ranks[0])
		return
	}
	for i, doc := range docs {
		dst[i] = ranks[doc>>6] + uint16(bits.OnesCount64(b[doc>>6]&(1<<(doc&63)-1)))
	}
}

func (c *Cursor) impacts(dst []float32, docs, postings []uint16, lengths []byte, yields *Yields) {
	if fast(len(docs)/8) && 2*c.surpluses.width <= laneBits {
		impactsAVX2(c, &dst[0], &docs[0], &postings[:len(docs)][0], len(docs), &lengths[:len(lengths)+3][0], min(len(lengths), window.Size)-1, yields)
		return
	}
	for i, doc := range docs {
		dst[i] = float32(c.Freq(postings[i])) * yields[lengths[doc]]
	}
}

func (c *Cursor) runs(dst []Run, postings []uint16) {
	if fast(len(postings)/8) && 2*c.surpluses.width <= laneBits && c.anchors.width <= laneBits {
		runsAVX2(c, &dst[0], &postings[0], len(postings))
		return
	}
	for i, posting := range postings {
		dst[i] = c.Occurrences(posting)
	}
}

func (c *Cursor) places(dst []Place, runs []Run) {
	if fast(len(runs)) && 4*c.positions.width <= 57 {
		placesAVX2(c, &dst[0], &runs[0], len(runs))
		return
	}
	n := 0
	for i, run := range runs {
		for j := range run.Count {
			dst[n] = Place{uint32(i), c.Position(run.First + j)}
			n++
		}
	}
}

// lanes describes a word of packed numbers: how many it surely holds, and the lowest bit of each.
var lanes = func() (byWidth [33]struct{ count, ones uint64 }) {
	for width := 1; width < len(byWidth); width++ {
		l := &byWidth[width]
		for ; int(l.count+1)*width <= 57; l.count++ {
			l.ones |= 1 << (int(l.count) * width)
		}
	}
	return byWidth
}()

func (c *Cursor) following(places []Place, distance uint32, runs []Run) (kept int) {
	positions, width, mask := c.positions, c.positions.width, c.positions.mask()
	inWord, ones := uint32(lanes[width].count), lanes[width].ones
	if fast(len(places)) && inWord > 0 {
		_ = runs[places[len(places)-1].Index]
		return followingBMI2(c, &places[0], len(places), distance, &runs[0], uint64(inWord), ones)
	}
	for _, place := range places {
		run, wanted := runs[place.Index], uint64(place.Position+distance)
		for run.Count > max(inWord, 1) {
			half := run.Count / 2
			if positions.from(uint(run.First+half))&mask <= wanted {
				run.First += half
			}
			run.Count -= half
		}
		// A lane that is 0 borrows, and the lowest one to do so does it rightly.
		differences := positions.from(uint(run.First)) ^ wanted*ones
		zeroes := (differences - ones) &^ differences & (ones << (width - 1)) & (1<<(uint(run.Count)*width) - 1)
		if places[kept] = place; zeroes != 0 && wanted <= mask {
			kept++
		}
	}
	return kept
}
