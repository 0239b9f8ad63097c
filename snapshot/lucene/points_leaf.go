package lucene

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/radix"
)

// pointLeaf encodes one leaf at a time:
//
//	count vint, documents, for each dimension the prefix that all share (vint length, bytes), form
//
// The form is 0xff if all points are equal. Otherwise, with two dimensions, it is followed by the
// lowest and the highest suffix of each. Then come runs, which under the form 0xfe are of equal
// points (vint length, suffixes). Any other form names the dimension that the points are sorted by,
// and a run shares the first byte of that suffix (the byte, length byte, the rest of each point).
type pointLeaf struct {
	*pointLayout
	points    []point
	docs      []uint32
	shared    [2]int // bytes at the start of each word
	sortedDim int
	box       box
	// A leaf of ranges has only its documents, and these.
	ranges *pointTree
	keys   []uint64

	pointBuf  [leafPoints]point
	spareKeys [leafPoints]uint64
	spareDocs [leafPoints]uint32
}

const maxPointRun = 255

func (l *pointLeaf) load(t *pointTree, leaf int) {
	k := t.leafRange(leaf, leaf+1)
	l.pointLayout, l.points, l.docs, l.sortedDim = &t.pointLayout, l.pointBuf[:len(k.Keys)], k.Docs, 0
	if l.ranges = nil; t.byLastEnd != nil {
		k.Sort(radix.Pairs{Keys: l.spareKeys[:], Docs: l.spareDocs[:]})
		l.ranges, l.keys = t, k.Keys
		return
	}
	low, high := k.Keys[0], k.Keys[len(k.Keys)-1]
	if t.dims == 2 {
		l.box = boxOf(k.Keys)
		low, high = l.box.corners()
		l.sortedDim = oneIf(l.box.runs(1) < l.box.runs(0))
		rotate(k.Keys, l.sortedDim)
		k.Sort(radix.Pairs{Keys: l.spareKeys[:], Docs: l.spareDocs[:]})
		rotate(k.Keys, l.sortedDim)
	}
	t.expand(l.points, k.Keys)
	a, b := t.point(low), t.point(high)
	for i := range l.shared {
		l.shared[i] = min(bits.LeadingZeros64(a[i]^b[i])/8, l.wordBytes[i])
	}
	if t.dims == 1 && l.shared[0] < l.wordBytes[0] {
		l.shared[1] = 0
	}
}

// runs returns how many values the first unshared byte of a dimension can take, or more than any
// byte can if there is no such byte.
func (b box) runs(dim int) uint32 {
	if b.extent(dim) == 0 {
		return math.MaxUint32
	}
	shift := (bits.Len32(b.low[dim]^b.high[dim]) - 1) &^ 7
	return b.high[dim]>>shift - b.low[dim]>>shift + 1
}

func (l *pointLeaf) appendTo(dst []byte, format Format) []byte {
	dst = appendLeafDocs(binary.AppendUvarint(dst, uint64(len(l.docs))), l.docs, format)
	if l.ranges != nil {
		return l.ranges.appendRanges(dst, l.keys)
	}
	first := l.points[0]
	if l.dims == 2 {
		dst = appendWordBytes(append(dst, byte(l.shared[0])), first[0], 0, l.shared[0])
		dst = append(dst, byte(l.shared[1]))
	} else {
		dst = appendWordBytes(append(dst, byte(l.shared[0]+l.shared[1])), first[0], 0, l.shared[0])
	}
	dst = appendWordBytes(dst, first[1], 0, l.shared[1])
	if l.shared == l.wordBytes {
		return append(dst, 0xff)
	}

	runWord := max(l.sortedDim, oneIf(l.shared[0] == l.wordBytes[0])) & 1
	runShift := (56 - 8*l.shared[runWord]) & 63
	distinct, runs := 1, 1
	for i := 1; i < len(l.points); i++ {
		p, previous := &l.points[i], &l.points[i-1]
		distinct += oneIf(p[0]^previous[0]|(p[1]^previous[1]) != 0)
		runs += oneIf((p[runWord]^previous[runWord])>>runShift != 0)
	}
	suffix := l.dims*l.dimBytes - l.shared[0] - l.shared[1]
	if distinct*(suffix+1) <= len(l.points)*(suffix-1)+2*runs {
		return l.appendEqualRuns(l.appendBounds(append(dst, 0xfe)))
	}
	return l.appendByteRuns(l.appendBounds(append(dst, byte(l.sortedDim))), runWord, runShift)
}

func (l *pointLeaf) appendBounds(dst []byte) []byte {
	for dim := 0; l.dims == 2 && dim < 2; dim++ {
		dst = appendWordBytes(dst, uint64(l.box.low[dim])<<32, l.shared[dim], l.dimBytes)
		dst = appendWordBytes(dst, uint64(l.box.high[dim])<<32, l.shared[dim], l.dimBytes)
	}
	return dst
}

func (l *pointLeaf) appendEqualRuns(dst []byte) []byte {
	for points := l.points; len(points) > 0; {
		n := 1
		for n < len(points) && points[n] == points[0] {
			n++
		}
		dst = l.appendSuffixes(binary.AppendUvarint(dst, uint64(n)), points[:1], l.shared)
		points = points[n:]
	}
	return dst
}

func (l *pointLeaf) appendByteRuns(dst []byte, word, shift int) []byte {
	skip := l.shared
	skip[word]++
	for points := l.points; len(points) > 0; {
		head, n := points[0][word&1]>>(shift&63), 1
		for limit := min(len(points), maxPointRun); n < limit && points[n][word&1]>>(shift&63) == head; {
			n++
		}
		dst = l.appendSuffixes(append(dst, byte(head), byte(n)), points[:n], skip)
		points = points[n:]
	}
	return dst
}

// appendSuffixes appends the points, less the first bytes of each word.
func (l *pointLeaf) appendSuffixes(dst []byte, points []point, skip [2]int) []byte {
	size0, size1 := l.wordBytes[0]-skip[0], l.wordBytes[1]-skip[1]
	at := len(dst)
	dst = slices.Grow(dst, 16*len(points))[:at+16*len(points)]
	for i := range points {
		binary.BigEndian.PutUint64(dst[at:], points[i][0]<<(8*skip[0]&63))
		binary.BigEndian.PutUint64(dst[at+size0:], points[i][1]<<(8*skip[1]&63))
		at += size0 + size1
	}
	return dst[:at]
}
