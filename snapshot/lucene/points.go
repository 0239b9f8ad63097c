package lucene

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// pointsWriter writes a k-d tree for each field that has points: its leaves to .kdd, its inner nodes
// to .kdi, and to .kdm
//
//	field number int32, format header, dimensions, indexed dimensions, points in a leaf,
//	bytes in a dimension, leaves (all vints), lowest and highest corner, points vint,
//	documents vint, size of the inner nodes vint, offsets in .kdd and .kdi int64
//
// The .kdm file ends with the lengths of .kdi and .kdd as int64.
type pointsWriter struct {
	format            Format
	meta, index, data *output
	leaf              pointLeaf
}

func (w *writer) createPoints() *pointsWriter {
	version := w.Format.names().pointsVersion
	return &pointsWriter{
		format: w.Format,
		meta:   w.create("", "kdm", "Lucene90PointsFormatMeta", version),
		index:  w.create("", "kdi", "Lucene90PointsFormatIndex", version),
		data:   w.create("", "kdd", "Lucene90PointsFormatData", version),
	}
}

func (p *pointsWriter) close() error {
	p.meta.putInt32(endOfFields)
	p.meta.putInt64(p.index.offset() + footerSize)
	p.meta.putInt64(p.data.offset() + footerSize)
	return closeOutputs(p.data, p.index, p.meta)
}

func (p *pointsWriter) writeTree(field int, t *pointTree) {
	leaves := t.leaves()
	offsets := scratch.Make[int64](t.mem, leaves)
	for i := range offsets {
		offsets[i] = p.data.offset()
		p.leaf.load(t, i)
		p.data.buf = p.leaf.appendTo(p.data.buf, p.format)
		p.data.drain()
	}
	maxNodeBytes := 3*binary.MaxVarintLen64 + t.dimBytes
	nodes := innerNodes{t, offsets, scratch.Make[byte](t.mem, leaves*maxNodeBytes)[:0]}
	nodes.add(0, leaves, 0, false, ancestry{})

	p.meta.putInt32(field)
	p.meta.buf = appendFormat(p.meta.buf, "BKD", 9+p.format.names().pointsVersion)
	for _, n := range [...]int{t.dims, t.dims, leafPoints, t.dimBytes, leaves} {
		p.meta.putVint(n)
	}
	p.meta.buf = t.appendKey(t.appendKey(p.meta.buf, t.lowest), t.highest)
	p.meta.putVint(len(t.Keys))
	p.meta.putVint(t.docCount)
	p.meta.putVint(len(nodes.bytes))
	p.meta.putInt64(offsets[0])
	p.meta.putInt64(p.index.offset())
	p.meta.drain()
	p.index.write(nodes.bytes)
}

// leftLeaves returns how many of a node's leaves are under its left child. The tree is complete:
// only its lowest level has gaps, all on the right.
func leftLeaves(leaves int) int {
	half := 1 << (bits.Len(uint(leaves)) - 2)
	return min(2*half, leaves-half)
}

// innerNodes lists a tree's nodes, each before its children. A node has
//
//	unless it is a left child, how far its first leaf lies after its parent's, as a vint
//
// and, unless it is a leaf, its split value as a change to the nearest ancestor's in that dimension:
//
//	(difference in the first unequal byte * (bytes+1) + equal bytes) * dimensions + dimension, vint
//	the bytes after that one
//	unless its left child is a leaf, the size of that subtree as a vint
type innerNodes struct {
	tree        *pointTree
	leafOffsets []int64
	bytes       []byte
}

// ancestry holds the nearest split above a node in each dimension.
type ancestry [2][16]byte

// add appends the subtree over the leaves in [from, to).
func (n *innerNodes) add(from, to int, parentOffset int64, isLeft bool, above ancestry) {
	offset := n.leafOffsets[from]
	if !isLeft {
		n.bytes = binary.AppendUvarint(n.bytes, uint64(offset-parentOffset))
	}
	if to-from == 1 {
		return
	}
	t, middle := n.tree, from+leftLeaves(to-from)
	var buf [32]byte
	key, dim := t.split(middle)
	value := t.appendKey(buf[:0], key)[dim*t.dimBytes:][:t.dimBytes]
	equal, difference := sharedBytes(value, above[dim][:]), 0
	if equal < t.dimBytes {
		// The reader knows the sign, from the side of the ancestor that it is on.
		a, b := value[equal], above[dim][equal]
		difference = int(max(a, b) - min(a, b))
	}
	n.bytes = binary.AppendUvarint(n.bytes, uint64((difference*(t.dimBytes+1)+equal)*t.dims+dim))
	n.bytes = append(n.bytes, value[min(equal+1, t.dimBytes):]...)
	copy(above[dim][:], value)

	start := len(n.bytes)
	n.add(from, middle, offset, true, above)
	if middle-from > 1 {
		n.bytes = slices.Insert(n.bytes, start, binary.AppendUvarint(buf[:0], uint64(len(n.bytes)-start))...)
	}
	n.add(middle, to, offset, false, above)
}
