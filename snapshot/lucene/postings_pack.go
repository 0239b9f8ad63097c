package lucene

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

// A block of 128 values of w bits each is packed into little-endian words, of 64 bits in Lucene 9 and 32 in
// Lucene 10, which are divided into lanes of 8, 16 or 32 bits. The block is cut into as many stretches as a word has lanes, and the
// first stretch goes into the top lane. Within a lane, values fill the top w bits of each word in turn,
// then the next w bits, as long as whole values fit. The remaining values run, high bits first, through
// the low bits that each word has to spare.

// laneMove copies bits, in all lanes at once, from 64 bits that have a value in each lane to 64 packed ones.
type laneMove struct {
	from, to uint8
	rotate   int8
	mask     uint64
}

// laneMoves has the moves that pack a block, by lane size / 16 and width.
type laneMoves [3][32][]laneMove

var (
	wideMoves   = sync.OnceValue(func() *laneMoves { return planAllMoves(64) })
	narrowMoves = sync.OnceValue(func() *laneMoves { return planAllMoves(32) })
)

func planAllMoves(word int) *laneMoves {
	var moves laneMoves
	for lane := 8; lane <= 32; lane *= 2 {
		for width := 1; width <= min(lane, 31); width++ {
			moves[lane/16][width] = planLaneMoves(word, lane, width)
		}
	}
	return &moves
}

func planLaneMoves(word, lane, width int) (moves []laneMove) {
	move := func(from, fromBit, to, toBit, n int) {
		fromBit, toBit = from*word+fromBit, to*word+toBit
		mask := inEachLane(1<<n-1, lane) >> (64 - word) << (toBit % 64)
		m := laneMove{from: uint8(fromBit / 64), to: uint8(toBit / 64), rotate: int8(toBit%64 - fromBit%64)}
		// Two narrow words often move alike.
		i := slices.IndexFunc(moves, func(other laneMove) bool { other.mask = 0; return other == m })
		if i < 0 {
			i, moves = len(moves), append(moves, m)
		}
		moves[i].mask |= mask
	}
	words, spare := postingsBlock*width/word, lane%width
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
	format        Format
	moves         *laneMoves
	gaps          [postingsBlock]uint32
	lanes, packed [postingsBlock / 2]uint64
}

func newPostingsPacker(format Format) postingsPacker {
	if format == Lucene912 {
		return postingsPacker{format: format, moves: wideMoves()}
	}
	return postingsPacker{format: format, moves: narrowMoves()}
}

func (p *postingsPacker) fillLanes(values *[postingsBlock]uint32, lane int, mask uint32) {
	if p.format == Lucene912 {
		blockToLanes(&p.lanes, values, lane, mask)
	} else {
		blockToNarrowLanes(&p.lanes, values, lane, mask)
	}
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

// gapsLane leaves readers room to add gaps up within lanes.
func (p *postingsPacker) gapsLane(width int) int {
	if p.format == Lucene912 {
		return laneFor(width, 4, 11)
	}
	return laneFor(width, 3, 10)
}

// appendDocs appends the documents that follow prev: a byte with the width of their gaps and those packed, or just 0
// if they are all 1. Since Lucene 10.2 they are a bit set if that is smaller than gaps of the next width.
func (p *postingsPacker) appendDocs(dst []byte, docs *[postingsBlock]uint32, prev uint32) []byte {
	extent := int(docs[postingsBlock-1] - prev)
	if extent == postingsBlock {
		return append(dst, 0)
	}
	blockGaps(&p.gaps, docs, prev)
	width := bits.Len32(blockUnion(&p.gaps))
	if p.format >= Lucene102 && extent < (width+1)*postingsBlock {
		return p.appendBitSet(dst, docs, prev+1, (extent+63)/64)
	}
	lane := p.gapsLane(width)
	p.fillLanes(&p.gaps, lane, 1<<width-1)
	return p.appendLanes(append(dst, byte(width)), lane, width)
}

// appendBitSet appends the negated number of words as a byte, and the words, with a bit for each document from first on.
func (p *postingsPacker) appendBitSet(dst []byte, docs *[postingsBlock]uint32, first uint32, words int) []byte {
	clear(p.packed[:words])
	var word uint64 // kept in a register, so that no step waits for a store
	var at uint32
	for _, doc := range docs {
		doc -= first
		if doc/64 != at {
			word = 0
		}
		word, at = word|1<<(doc%64), doc/64
		p.packed[at%64] = word
	}
	return appendWords(append(dst, byte(-words)), p.packed[:words])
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
	p.fillLanes(values, lane, mask)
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
	for _, m := range p.moves[lane/16][width] {
		p.packed[m.to%64] |= bits.RotateLeft64(p.lanes[m.from%64], int(m.rotate)) & m.mask
	}
	return appendWords(dst, packed)
}

func appendWords(dst []byte, words []uint64) []byte {
	at := len(dst)
	dst = slices.Grow(dst, 8*len(words))[:at+8*len(words)]
	for i, word := range words {
		binary.LittleEndian.PutUint64(dst[at+8*i:], word)
	}
	return dst
}
