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

	pointBuf  [leafPoints]point
	spareKeys [leafPoints]uint64
	spareDocs [leafPoints]uint32
}

const maxPointRun = 255

func (l *pointLeaf) load(t *pointTree, leaf int) {
	k := t.leafRange(leaf, leaf+1)
	l.pointLayout, l.points, l.docs, l.sortedDim = &t.pointLayout, l.pointBuf[:len(k.Keys)], k.Docs, 0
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

func (l *pointLeaf) appendTo(dst []byte) []byte {
	dst = appendLeafDocs(binary.AppendUvarint(dst, uint64(len(l.docs))), l.docs)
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

// appendLeafDocs appends a byte that names a form, and the documents in that form:
//
//	0xfe  consecutive ones: the first as a vint
//	0xff  ascending ones: a bit set, as the index of its first word and its length (vints), then int64s
//	16    the lowest as a vint, and distances from it: document i of each half in one int32, any odd one int16
//	24    groups of eight as three int64, from the high end down; the rest as a high int16 and a low byte
//	32    int32s
func appendLeafDocs(dst []byte, docs []uint32) []byte {
	le := binary.LittleEndian
	low, high, ascents := docs[0], docs[0], 1
	for i := 1; i < len(docs); i++ {
		low, high = min(low, docs[i]), max(high, docs[i])
		ascents += oneIf(docs[i] > docs[i-1])
	}
	switch extent, ascending := int(high-low)+1, ascents == len(docs); {
	case ascending && extent == len(docs):
		dst = binary.AppendUvarint(append(dst, 0xfe), uint64(low))
	case ascending && extent <= 16*len(docs):
		words := high/64 - low/64 + 1
		dst = binary.AppendUvarint(binary.AppendUvarint(append(dst, 0xff), uint64(low/64)), uint64(words))
		dst = append(dst, make([]byte, 8*words)...)
		set := dst[len(dst)-8*int(words):]
		for _, doc := range docs {
			set[(doc-low&^63)/8] |= 1 << (doc % 8)
		}
	case extent <= math.MaxUint16:
		dst = binary.AppendUvarint(append(dst, 16), uint64(low))
		half := len(docs) / 2
		for i, doc := range docs[:half] {
			dst = le.AppendUint32(dst, (doc-low)<<16|(docs[half+i]-low))
		}
		if len(docs)%2 == 1 {
			dst = le.AppendUint16(dst, uint16(docs[len(docs)-1]-low))
		}
	case high < 1<<24:
		for dst = append(dst, 24); len(docs) >= 8; docs = docs[8:] {
			d := func(i int) uint64 { return uint64(docs[i]) }
			dst = le.AppendUint64(dst, d(0)<<40|d(1)<<16|d(2)>>8)
			dst = le.AppendUint64(dst, d(2)<<56|d(3)<<32|d(4)<<8|d(5)>>16)
			dst = le.AppendUint64(dst, d(5)<<48|d(6)<<24|d(7))
		}
		for _, doc := range docs {
			dst = append(dst, byte(doc>>8), byte(doc>>16), byte(doc))
		}
	default:
		dst = append(dst, 32)
		for _, doc := range docs {
			dst = le.AppendUint32(dst, doc)
		}
	}
	return dst
}
