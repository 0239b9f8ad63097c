package lucene

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/shardsmith/shardsmith/internal/radix"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// A range is a point whose two dimensions are its ends. Those may be too wide for a key, which therefore has
// two ranks among the column's terms: in the order of their first ends, and in that of their last.

func layoutOf(f *segment.Field) pointLayout {
	if f.Points == segment.RangePoints {
		return pointLayout{dims: 2, dimBytes: f.Ranges.EndBytes()}
	}
	return pointLayouts[f.Points]
}

func docValuesKind(f *segment.Field) segment.ColumnKind {
	if f.Ranges != segment.NoRanges {
		return segment.BinaryColumn
	}
	return f.Column
}

func checkRanges(f *segment.Field, c column) error {
	for i := range c.Terms.Len() {
		if n := len(c.Terms.Term(i)); n != 2*f.Ranges.EndBytes() {
			return fmt.Errorf("a range has %d bytes instead of %d", n, 2*f.Ranges.EndBytes())
		}
	}
	return nil
}

func newRangeTree(ctx context.Context, f *segment.Field, c column) (*pointTree, error) {
	t := &pointTree{pointLayout: layoutOf(f), terms: c.Terms, docCount: c.docCount, mem: c.mem}
	count := c.Terms.Len()
	order, spare := radix.Make(c.mem, count), radix.Make(c.mem, count)
	for i := range order.Docs {
		order.Docs[i] = uint32(i)
	}
	for end := 2 * t.dimBytes; end > t.dimBytes; end -= 8 { // by the least significant word first
		for i, ordinal := range order.Docs {
			order.Keys[i] = binary.BigEndian.Uint64(c.Terms.Term(int(ordinal))[end-8:]) << (64 - 8*min(t.dimBytes, 8))
		}
		order.Sort(spare)
	}
	ranks := spare.Docs
	for rank, ordinal := range order.Docs {
		ranks[ordinal] = uint32(rank)
	}
	t.byLastEnd, t.Pairs = order.Docs, radix.Make(c.mem, len(c.Values))
	for i, ordinal := range c.Values {
		t.Keys[i], t.Docs[i] = uint64(ordinal)<<32|uint64(ranks[ordinal]), c.Doc(i)
	}
	return t, t.partition(ctx)
}

// ends returns the two dimensions of a range's key.
func (t *pointTree) ends(key uint64) [2][]byte {
	return [2][]byte{t.terms.Term(int(key >> 32))[:t.dimBytes], t.terms.Term(int(t.byLastEnd[uint32(key)]))[t.dimBytes:]}
}

// appendKey appends the bytes of a key's point.
func (t *pointTree) appendKey(dst []byte, key uint64) []byte {
	if t.byLastEnd == nil {
		return t.appendPoint(dst, t.point(key))
	}
	return t.appendEnds(dst, key, [2]int{})
}

func (t *pointTree) appendEnds(dst []byte, key uint64, skip [2]int) []byte {
	ends := t.ends(key)
	return append(append(dst, ends[0][skip[0]:]...), ends[1][skip[1]:]...)
}

// appendRanges appends the rest of a leaf of ranges, after its documents. Its keys are in order.
func (t *pointTree) appendRanges(dst []byte, keys []uint64) []byte {
	lowKey, highKey := boxOf(keys).corners()
	low, high, shared := t.ends(lowKey), t.ends(highKey), [2]int{}
	for dim := range shared {
		shared[dim] = sharedBytes(low[dim], high[dim])
		dst = append(append(dst, byte(shared[dim])), low[dim][:shared[dim]]...)
	}
	if shared == [2]int{t.dimBytes, t.dimBytes} {
		return append(dst, 0xff)
	}
	distinct := 1
	for i := 1; i < len(keys); i++ {
		distinct += oneIf(keys[i] != keys[i-1])
	}
	sorted, suffix := oneIf(shared[0] == t.dimBytes), 2*t.dimBytes-shared[0]-shared[1]
	byPoint := distinct*(suffix+1) <= len(keys)*suffix
	dst = append(dst, [2]byte{byte(sorted), 0xfe}[oneIf(byPoint)])
	for dim, skip := range shared {
		dst = append(append(dst, low[dim][skip:]...), high[dim][skip:]...)
	}
	head := func(key uint64) byte { return t.ends(key)[sorted][shared[sorted]] }
	rest := shared
	rest[sorted]++
	for n := 1; len(keys) > 0; keys, n = keys[n:], 1 {
		if byPoint {
			for n < len(keys) && keys[n] == keys[0] {
				n++
			}
			dst = t.appendEnds(binary.AppendUvarint(dst, uint64(n)), keys[0], shared)
			continue
		}
		for n < min(len(keys), maxPointRun) && head(keys[n]) == head(keys[0]) {
			n++
		}
		dst = append(dst, head(keys[0]), byte(n))
		for _, key := range keys[:n] {
			dst = t.appendEnds(dst, key, rest)
		}
	}
	return dst
}

// packedRanges returns the column with the one binary doc value that the server gives a document: the number of its
// distinct ranges as a vint, and then their ends in order. Those of floats and addresses are as in a point.
func (c column) packedRanges(kind segment.RangeKind) column {
	c = c.withoutRepeats()
	width := kind.EndBytes()
	packed := segment.Column{Values: scratch.Make[int64](c.mem, c.docCount)}
	if c.docCount < c.segmentDocs {
		packed.Docs = scratch.Make[uint32](c.mem, c.docCount)
	}
	offsets := scratch.Make[uint64](c.mem, c.docCount+1)
	out := scratch.Make[byte](c.mem, len(c.Values)*(2*width+3))[:0]
	for i, row := 0, 0; i < len(c.Values); row++ {
		end := i + 1
		for end < len(c.Values) && c.Doc(end) == c.Doc(i) {
			end++
		}
		if packed.Values[row] = int64(row); packed.Docs != nil {
			packed.Docs[row] = c.Doc(i)
		}
		for out = binary.AppendUvarint(out, uint64(end-i)); i < end; i++ {
			if term := c.Terms.Term(int(c.Values[i])); kind == segment.Int32Ranges || kind == segment.Int64Ranges {
				out = appendSortedVarint(appendSortedVarint(out, segment.EndNumber(term[:width])), segment.EndNumber(term[width:]))
			} else {
				out = append(out, term...)
			}
		}
		offsets[row+1] = uint64(len(out))
	}
	packed.Terms = segment.Dictionary{Bytes: out, Offsets: offsets}
	c.Column = packed
	return c
}

// appendSortedVarint appends an integer in bytes that sort as it does: a set bit, four bits for the number of
// further bytes, and the integer in the rest, big-endian. A negative one is the inverse of its complement's bytes.
func appendSortedVarint(dst []byte, n int64) []byte {
	sign := n >> 63
	magnitude := uint64(n ^ sign)
	further := (bits.Len64(magnitude) + 4) / 8
	dst = append(dst, (0x80|byte(further<<3)|byte(magnitude>>(8*further)))^byte(sign))
	for shift := 8 * (further - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(magnitude>>shift)^byte(sign))
	}
	return dst
}
