package lucene

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// packer writes arrays of integers to a data file, and their descriptions to a metadata file.
//
// A packed array is a little-endian stream of values of one width, followed by enough padding for
// the last of them to be read as a whole 2, 4 or 8 bytes.
type packer struct {
	meta, data *output
	batch      [512]uint64
}

func (p *packer) err() error { return cmp.Or(p.data.err, p.meta.err) }

// packedWidth returns the fewest bits that hold v, among the widths that Lucene reads.
func packedWidth(v uint64) int {
	switch n := bits.Len64(v); {
	case n <= 2:
		return n
	case n <= 32:
		return (n + 3) &^ 3
	default:
		return (n + 7) &^ 7
	}
}

// packedSize returns the size in bytes of a packed array.
func packedSize(n, width int) int {
	size := (n*width + 7) / 8
	if width > 8 {
		size += (1<<bits.Len(uint(width-1)) - width + 7) / 8
	}
	return size
}

// writePacked writes n values, which fill supplies a batch at a time.
func (p *packer) writePacked(n, width int, fill func(batch []uint64, from int)) {
	if width == 0 {
		return
	}
	for from := 0; from < n; from += len(p.batch) {
		batch := p.batch[:min(n-from, len(p.batch))]
		fill(batch, from)
		p.data.buf = appendPacked(p.data.buf, batch, uint(width))
		p.data.drain()
	}
	p.data.buf = append(p.data.buf, make([]byte, packedSize(n, width)-(n*width+7)/8)...)
}

func appendPacked(dst []byte, values []uint64, width uint) []byte {
	var word uint64
	var used uint
	for _, v := range values {
		word |= v << (used & 63)
		if used += width; used >= 64 {
			dst = binary.LittleEndian.AppendUint64(dst, word)
			used -= 64
			word = v >> (width - used)
		}
	}
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+int(used+7)/8]
}

// writeScaled packs (v-base)/step for each of values.
func (p *packer) writeScaled(values []int64, base int64, step divisor, width int) {
	p.writePacked(len(values), width, func(batch []uint64, from int) {
		for i, v := range values[from:][:len(batch)] {
			batch[i] = step.quotient(uint64(v - base))
		}
	})
}

// writeMonotonic writes ascending values, in blocks of 1<<shift, as their distances from a line.
// The metadata of a block is the line's start int64 and slope float32, the block's offset from
// the first int64, and its width.
func (p *packer) writeMonotonic(values []int64, shift int) {
	start := p.data.offset()
	for block := range slices.Chunk(values, 1<<shift) {
		slope := float32(float64(block[len(block)-1]-block[0]) / float64(max(len(block)-1, 1)))
		low, high := block[0], block[0]
		for i, v := range block {
			v -= int64(slope * float32(i))
			low, high = min(low, v), max(high, v)
		}
		width := packedWidth(uint64(high - low))
		p.meta.putInt64(low)
		p.meta.putInt32(int(math.Float32bits(slope)))
		p.meta.putInt64(p.data.offset() - start)
		p.meta.putByte(byte(width))
		p.writePacked(len(block), width, func(batch []uint64, from int) {
			for i, v := range block[from:][:len(batch)] {
				batch[i] = uint64(v - int64(slope*float32(from+i)) - low)
			}
		})
	}
}

// divisor divides its multiples with one multiplication, by its odd part's inverse modulo 2^64.
type divisor struct {
	value, inverse uint64
	twos           int
	maxQuotient    uint64
}

func newDivisor(value uint64) divisor {
	twos := bits.TrailingZeros64(value)
	odd := value >> twos
	inverse := odd // Right in its low 3 bits; each step of Newton's method doubles that.
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	return divisor{value, inverse, twos, math.MaxUint64 / value}
}

func (d divisor) quotient(multiple uint64) uint64 {
	return bits.RotateLeft64(multiple*d.inverse, -d.twos)
}

func (d divisor) divides(n uint64) bool { return d.quotient(n) <= d.maxQuotient }
