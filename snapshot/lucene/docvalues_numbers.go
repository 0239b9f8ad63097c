package lucene

import (
	"math"
	"slices"
)

// The numbers of a doc values field are described by
//
//	count int64, table size int32 and entries int64, width byte, base int64, step int64,
//	offset and length int64, offset of the jump table int64 or -1
//
// With a table, the packed values are indexes into it. With a table size of -1 they are
// (number-base)/step. With -2-numberBlockShift, they come in blocks that each have
//
//	width byte, base int64, and unless the width is 0, size int32 and the packed values
//
// followed by the jump table: the offset of each block and of the table itself, all int64.
//
// Lucene reads ordinals only with base 0, step 1 and no table. That takes no special case, since
// every ordinal is in use.
const (
	numberBlockShift = 14
	numberBlockSize  = 1 << numberBlockShift
	maxTableSize     = 256
	noTable          = -1
)

func (p *packer) writeNumbers(values []int64) {
	var blocks []span
	all := emptySpan
	for block := range slices.Chunk(values, numberBlockSize) {
		s := spanOf(block)
		blocks, all = append(blocks, s), span{min(all.low, s.low), max(all.high, s.high)}
	}
	if len(values) == 0 {
		all = span{}
	}
	step := commonStep(values, all)
	width := all.width(step)
	table := newNumberTable(values, width)
	if table != nil {
		width = table.width()
	}
	blockBits := 0
	for i, s := range blocks {
		blockBits += s.width(step) * min(numberBlockSize, len(values)-i*numberBlockSize)
	}

	p.meta.putInt64(int64(len(values)))
	putScale := func(width int, base int64, step uint64) {
		p.meta.putByte(byte(width))
		p.meta.putInt64(base)
		p.meta.putInt64(int64(step))
	}
	start, jumpTable := p.data.offset(), int64(-1)
	switch {
	case blockBits < width*len(values)/10*9: // Blocks are slower to read, so they must save a tenth.
		p.meta.putInt32(-2 - numberBlockShift)
		putScale(0xff, all.low, step.value)
		jumpTable = p.writeNumberBlocks(values, blocks, step)
	case table != nil:
		p.meta.putInt32(len(table.sorted))
		for _, v := range table.sorted {
			p.meta.putInt64(v)
		}
		putScale(width, 0, 1)
		p.writePacked(len(values), width, func(batch []uint64, from int) {
			for i, v := range values[from:][:len(batch)] {
				batch[i] = uint64(table.ranks[table.slot(v)] - 1)
			}
		})
	default:
		if step.value == 1 && all.low > 0 && packedWidth(uint64(all.high)) == width {
			all.low = 0 // Lucene has a faster reader for this.
		}
		p.meta.putInt32(noTable)
		putScale(width, all.low, step.value)
		p.writeScaled(values, all.low, step, width)
	}
	p.meta.putExtent(p.data, start)
	p.meta.putInt64(jumpTable)
}

// writeNumberBlocks returns the offset of the jump table.
func (p *packer) writeNumberBlocks(values []int64, blocks []span, step divisor) int64 {
	offsets := make([]int64, 0, len(blocks)+1)
	for block := range slices.Chunk(values, numberBlockSize) {
		s := blocks[len(offsets)]
		offsets = append(offsets, p.data.offset())
		width := s.width(step)
		p.data.putByte(byte(width))
		p.data.putInt64(s.low)
		if width > 0 {
			p.data.putInt32(packedSize(len(block), width))
			p.writeScaled(block, s.low, step, width)
		}
	}
	jumpTable := p.data.offset()
	for _, offset := range append(offsets, jumpTable) {
		p.data.putInt64(offset)
	}
	return jumpTable
}

// span is the lowest and the highest of some numbers.
type span struct{ low, high int64 }

var emptySpan = span{math.MaxInt64, math.MinInt64}

func spanOf(values []int64) span {
	s := emptySpan
	for _, v := range values {
		s = span{min(s.low, v), max(s.high, v)}
	}
	return s
}

func (s span) width(step divisor) int { return packedWidth(step.quotient(uint64(s.high - s.low))) }

// commonStep returns the greatest divisor of all the values' distances from the lowest.
func commonStep(values []int64, all span) divisor {
	step := newDivisor(max(uint64(all.high-all.low), 1))
	for i := 0; i < len(values) && step.value > 1; i++ {
		if a := uint64(values[i] - all.low); !step.divides(a) {
			for b := step.value; b != 0; {
				a, b = b, a%b
			}
			step = newDivisor(a)
		}
	}
	return step
}

// numberTable is a hash set of a column's few distinct numbers.
type numberTable struct {
	sorted  []int64
	numbers [1 << numberTableBits]int64
	ranks   [1 << numberTableBits]uint16 // an index into sorted plus 1, or 0 in a free slot
}

const numberTableBits = 11

// newNumberTable returns nil unless a table makes the values smaller than they are at this width.
func newNumberTable(values []int64, width int) *numberTable {
	if width <= 1 || len(values) < 64 {
		return nil
	}
	limit := maxTableSize
	if width <= 8 {
		limit = 1 << (width / 2)
	}
	t := new(numberTable)
	for _, v := range values {
		if slot := t.slot(v); t.ranks[slot] == 0 {
			if len(t.sorted) == limit {
				return nil
			}
			t.sorted, t.numbers[slot], t.ranks[slot] = append(t.sorted, v), v, 1
		}
	}
	slices.Sort(t.sorted)
	for i, v := range t.sorted {
		t.ranks[t.slot(v)] = uint16(i + 1)
	}
	return t
}

func (t *numberTable) width() int { return packedWidth(uint64(len(t.sorted) - 1)) }

// slot returns where v is, or would go.
func (t *numberTable) slot(v int64) uint64 {
	slot := uint64(v) * 0x9e3779b97f4a7c15 >> (64 - numberTableBits)
	for t.numbers[slot] != v && t.ranks[slot] != 0 {
		slot = (slot + 1) % uint64(len(t.ranks))
	}
	return slot
}
