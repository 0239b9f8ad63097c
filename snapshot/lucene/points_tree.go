package lucene

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/radix"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// leafPoints is the size of every leaf but the last.
const leafPoints = 512

// point holds the bytes of a point in two words, each from its high end down. A word is a
// dimension, or half of a 16-byte one.
type point [2]uint64

type pointLayout struct {
	dims, dimBytes int
	wordBytes      [2]int
	signBits       uint64 // flipped to make a value sort as unsigned
}

var pointLayouts = [...]pointLayout{
	segment.Int16Points:  {1, 2, [2]int{2, 0}, 1 << 15},
	segment.Int32Points:  {1, 4, [2]int{4, 0}, 1 << 31},
	segment.Int64Points:  {1, 8, [2]int{8, 0}, 1 << 63},
	segment.Uint64Points: {1, 16, [2]int{8, 8}, 0},
	segment.LatLonPoints: {2, 4, [2]int{4, 4}, 1<<63 | 1<<31},
	segment.Term16Points: {1, 16, [2]int{8, 8}, 0},
}

// pointTree is a field's points in the order of their leaves. A point's key is its bytes as an
// unsigned integer or, if it is a term, its ordinal.
type pointTree struct {
	pointLayout
	radix.Pairs
	terms           segment.Dictionary
	docCount        int
	lowest, highest uint64 // the keys of the corners
	// With two dimensions, the split between leaves i-1 and i: a key and which half of it counts.
	splitKeys []uint64
	splitDims []uint8
	byLastEnd []uint32 // for ranges: the ordinal of each rank in the second dimension
	mem       *scratch.Arena
}

func newPointTree(ctx context.Context, f *segment.Field, c column) (*pointTree, error) {
	if f.Points == segment.RangePoints {
		return newRangeTree(ctx, f, c)
	}
	t := &pointTree{pointLayout: layoutOf(f), terms: c.Terms, docCount: c.docCount, mem: c.mem}
	t.Pairs = radix.Make(c.mem, len(c.Values))
	if err := t.setKeys(c); err != nil {
		return nil, err
	}
	if t.dims == 2 {
		return t, t.partition(ctx)
	}
	if !slices.IsSorted(t.Keys) {
		t.Sort(radix.Make(c.mem, len(t.Keys)))
	}
	t.lowest, t.highest = t.Keys[0], t.Keys[len(t.Keys)-1]
	return t, nil
}

func (t *pointTree) setKeys(c column) error {
	var all uint64
	flip, bias := t.signBits, uint64(0)
	if t.dims == 1 {
		flip, bias = 0, t.signBits // Unlike flipping, adding also clears the extended sign.
	}
	for i, v := range c.Values {
		key := (uint64(v) ^ flip) + bias
		t.Keys[i], t.Docs[i], all = key, c.Doc(i), all|key
	}
	if all>>(8*t.dims*t.dimBytes) != 0 {
		return fmt.Errorf("a value does not fit %d bits", 8*t.dimBytes)
	}
	for i := range c.Terms.Len() {
		if n := len(c.Terms.Term(i)); n != 16 {
			return fmt.Errorf("a value has %d bytes instead of 16", n)
		}
	}
	return nil
}

func (t *pointTree) leaves() int { return (len(t.Keys) + leafPoints - 1) / leafPoints }

// leafRange returns the points of the leaves in [from, to).
func (t *pointTree) leafRange(from, to int) radix.Pairs {
	return t.Slice(from*leafPoints, min(to*leafPoints, len(t.Keys)))
}

// split returns the key and the dimension that divide the leaf from the one before it.
func (t *pointTree) split(leaf int) (key uint64, dim int) {
	if t.dims == 1 {
		return t.Keys[leaf*leafPoints], 0
	}
	return t.splitKeys[leaf], int(t.splitDims[leaf])
}

func (t *pointTree) point(key uint64) point {
	var p [1]point
	t.expand(p[:], []uint64{key})
	return p[0]
}

func (t *pointTree) expand(points []point, keys []uint64) {
	switch {
	case t.dims == 2:
		for i, key := range keys {
			points[i] = point{key >> 32 << 32, key << 32}
		}
	case t.terms.Len() > 0:
		for i, key := range keys {
			term := t.terms.Term(int(key))
			points[i] = point{binary.BigEndian.Uint64(term), binary.BigEndian.Uint64(term[8:])}
		}
	case t.dimBytes == 16:
		for i, key := range keys {
			points[i] = point{1 << 63, key}
		}
	default:
		shift := (64 - 8*t.dimBytes) & 63
		for i, key := range keys {
			points[i] = point{key << shift}
		}
	}
}

func (l *pointLayout) appendPoint(dst []byte, p point) []byte {
	return appendWordBytes(appendWordBytes(dst, p[0], 0, l.wordBytes[0]), p[1], 0, l.wordBytes[1])
}

// appendWordBytes appends bytes [from, to) of a big-endian word.
func appendWordBytes(dst []byte, word uint64, from, to int) []byte {
	return binary.BigEndian.AppendUint64(dst, word<<(8*from&63))[:len(dst)+to-from]
}

// box is the extent of some points in each of two dimensions.
type box struct{ low, high [2]uint32 }

func boxOf(keys []uint64) box {
	var low0, low1, high0, high1 uint32 = math.MaxUint32, math.MaxUint32, 0, 0
	for _, key := range keys {
		low0, high0 = min(low0, uint32(key>>32)), max(high0, uint32(key>>32))
		low1, high1 = min(low1, uint32(key)), max(high1, uint32(key))
	}
	return box{[2]uint32{low0, low1}, [2]uint32{high0, high1}}
}

func (b box) extent(dim int) uint32 { return b.high[dim] - b.low[dim] }

// corners returns the keys of the lowest and the highest corner.
func (b box) corners() (low, high uint64) {
	return uint64(b.low[0])<<32 | uint64(b.low[1]), uint64(b.high[0])<<32 | uint64(b.high[1])
}

// dimShift returns where a dimension lies in a key.
func dimShift(dim int) int { return 32 - 32*dim }

// partition arranges two-dimensional points into leaves, by splitting along the longer side.
// Equal points stay in document order, which makes their documents cheaper to store.
func (t *pointTree) partition(ctx context.Context) error {
	t.splitKeys, t.splitDims = scratch.Make[uint64](t.mem, t.leaves()), scratch.Make[uint8](t.mem, t.leaves())
	spare := radix.Make(t.mem, len(t.Keys)+1)
	var divide func(from, to int)
	divide = func(from, to int) {
		if ctx.Err() != nil {
			return
		}
		points := t.leafRange(from, to)
		b := boxOf(points.Keys)
		if to-from == t.leaves() {
			t.lowest, t.highest = b.corners()
		}
		if to-from == 1 {
			return
		}
		middle, dim := from+leftLeaves(to-from), oneIf(b.extent(1) > b.extent(0))
		value, ties := selectRank(points.Keys, spare.Keys, dimShift(dim), b.low[dim], b.high[dim], (middle-from)*leafPoints)
		dividePoints(points, spare, dimShift(dim), value, ties)
		t.splitKeys[middle], t.splitDims[middle] = uint64(value)<<dimShift(dim), uint8(dim)
		divide(from, middle)
		divide(middle, to)
	}
	divide(0, t.leaves())
	return context.Cause(ctx)
}

// rotate swaps the dimensions of keys, if dim is the second.
func rotate(keys []uint64, dim int) {
	for i := range len(keys) * dim {
		keys[i] = bits.RotateLeft64(keys[i], 32)
	}
}
