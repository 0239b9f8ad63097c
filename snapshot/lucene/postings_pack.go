package lucene

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

// A block of 128 values of w bits each is packed into 2w little-endian 64-bit words, which are divided
// into lanes of 8, 16 or 32 bits. The block is cut into as many stretches as a word has lanes, and the
// first stretch goes into the top lane. Within a lane, values fill the top w bits of each word in turn,
// then the next w bits, as long as whole values fit. The remaining values run, high bits first, through
// the low bits that each word has to spare.

// laneMove copies bits, in all lanes at once, from a word that has a value in each lane to a packed word.
type laneMove struct {
	from, to uint8
	rotate   int8
	mask     uint64
}

// laneMoves has the moves that pack a block, by lane size / 16 and width.
var laneMoves = sync.OnceValue(func() *[3][32][]laneMove {
	var moves [3][32][]laneMove
	for lane := 8; lane <= 32; lane *= 2 {
		for width := 1; width <= min(lane, 31); width++ {
			moves[lane/16][width] = planLaneMoves(lane, width)
		}
	}
	return &moves
})

func planLaneMoves(lane, width int) (moves []laneMove) {
	move := func(from, fromBit, to, toBit, n int) {
		moves = append(moves, laneMove{uint8(from), uint8(to), int8(toBit - fromBit), inEachLane(1<<n-1, lane) << toBit})
	}
	words, spare := 2*width, lane%width
	whole := lane / width * words
	for from := range whole {
		move(from, 0, from%words, lane-width*(1+from/words), width)
	}
	for done := 0; done < words*spare; {
		left, free := width-done%width, spare-done%spare
		n := min(left, free)
		move(whole+done/width, left-n, done/spare, free-n, n)
		done += n
	}
	return moves
}

func inEachLane(v uint64, lane int) uint64 {
	for ; lane < 64; lane *= 2 {
		v |= v << lane
	}
	return v
}

// postingsPacker is the working space for packing blocks.
type postingsPacker struct {
	lanes, packed [postingsBlock / 2]uint64
}

// laneFor returns the size of lane for a width, given the widest values that go into 8 and 16 bits.
func laneFor(width, most8, most16 int) int {
	switch {
	case width <= most8:
		return 8
	case width <= most16:
		return 16
	}
	return 32
}

// appendGaps appends a byte with the width and the packed gaps, or just 0 if they are all 1.
func (p *postingsPacker) appendGaps(dst []byte, gaps *[postingsBlock]uint32) []byte {
	width := bits.Len32(blockUnion(gaps))
	if width == 1 {
		return append(dst, 0)
	}
	lane := laneFor(width, 4, 11) // leaves readers room to add gaps up within lanes
	blockToLanes(&p.lanes, gaps, lane, 1<<width-1)
	return p.appendLanes(append(dst, byte(width)), lane, width)
}

// A patched block may have this many values that exceed its width, by this many bits.
const (
	maxPatches   = 7
	maxPatchBits = 8
)

// appendPatched appends a byte with the number of patches << 5 | the width, the values' low bits packed,
// and for each patch a byte with its index and a byte with its high bits. With width 0, a vint that all
// values share stands for the packed bits.
func (p *postingsPacker) appendPatched(dst []byte, values *[postingsBlock]uint32) []byte {
	full := max(bits.Len32(blockUnion(values)), 1)
	width, patches := full, 0
	var patched [2]uint64
	for width > max(full-maxPatchBits, 1) {
		low, high := blockAbove(values, 1<<(width-1)-1)
		n := bits.OnesCount64(low) + bits.OnesCount64(high)
		if n > maxPatches {
			break
		}
		width, patches, patched = width-1, n, [2]uint64{low, high}
	}
	lane, mask := laneFor(width, 8, 16), uint32(1)<<width-1
	blockToLanes(&p.lanes, values, lane, mask)
	if shared := uint64(values[0] & mask); (patches == 0 || full <= maxPatchBits) && p.allLanesHold(shared, lane) {
		dst, width = binary.AppendUvarint(append(dst, byte(patches<<5)), shared), 0
	} else {
		dst = p.appendLanes(append(dst, byte(patches<<5|width)), lane, width)
	}
	for half, set := range patched {
		for ; set != 0; set &= set - 1 {
			i := half*64 + bits.TrailingZeros64(set)
			dst = append(dst, byte(i), byte(values[i]&^mask>>width))
		}
	}
	return dst
}

func (p *postingsPacker) allLanesHold(v uint64, lane int) bool {
	want := inEachLane(v, lane)
	return !slices.ContainsFunc(p.lanes[:2*lane], func(word uint64) bool { return word != want })
}

func (p *postingsPacker) appendLanes(dst []byte, lane, width int) []byte {
	packed := p.packed[:2*width]
	clear(packed)
	for _, m := range laneMoves()[lane/16][width] {
		p.packed[m.to%64] |= bits.RotateLeft64(p.lanes[m.from%64], int(m.rotate)) & m.mask
	}
	at := len(dst)
	dst = slices.Grow(dst, 8*len(packed))[:at+8*len(packed)]
	for i, word := range packed {
		binary.LittleEndian.PutUint64(dst[at+8*i:], word)
	}
	return dst
}
