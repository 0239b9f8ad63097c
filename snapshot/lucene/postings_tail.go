package lucene

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// appendDocsTail appends the documents that follow prev and do not fill a block. It overwrites docs.
func appendDocsTail(dst []byte, docs []uint32, prev uint32) []byte {
	for i, doc := range docs {
		docs[i], prev = doc-prev, doc
	}
	return appendGroupVints(dst, docs)
}

// appendFreqsTail is like [appendDocsTail], with frequencies, which it overwrites too.
func appendFreqsTail(dst []byte, docs, freqs []uint32, prev uint32) []byte {
	freqs = freqs[:len(docs)]
	kept := 0
	for i, doc := range docs {
		freq, once := freqs[i], uint32(0)
		if freq == 1 {
			once = 1
		}
		docs[i], prev = (doc-prev)<<1|once, doc
		freqs[kept] = freq
		kept += int(1 - once)
	}
	return appendPostingsVints(appendGroupVints(dst, docs), freqs[:kept])
}

// appendGroupVints appends values four at a time: a byte with their sizes less one, the first's in
// the top bits, and then their low bytes. The last three or fewer are vints.
func appendGroupVints(dst []byte, values []uint32) []byte {
	const most = 1 + 4*4
	for ; len(values) >= 4; values = values[4:] {
		at := len(dst)
		dst = slices.Grow(dst, most)
		group := (*[most]byte)(dst[at : at+most])
		extra := func(i int) int { return (bits.Len32(values[i]|1) - 1) >> 3 & 3 }
		a, b, c, d := extra(0), extra(1), extra(2), extra(3)
		group[0] = byte(a<<6 | b<<4 | c<<2 | d)
		binary.LittleEndian.PutUint32(group[1:], values[0])
		binary.LittleEndian.PutUint32(group[2+a:], values[1])
		binary.LittleEndian.PutUint32(group[3+a+b:], values[2])
		binary.LittleEndian.PutUint32(group[4+a+b+c:], values[3])
		dst = dst[:at+5+a+b+c+d]
	}
	return appendPostingsVints(dst, values)
}

// appendPostingsVints appends values as vints. Whether a position takes one byte or two is a toss-up,
// so it does not branch on that.
func appendPostingsVints(dst []byte, values []uint32) []byte {
	at := len(dst)
	dst = slices.Grow(dst, len(values)*binary.MaxVarintLen32)
	dst = dst[:cap(dst)]
	for _, v := range values {
		if v >= 1<<14 {
			at += binary.PutUvarint(dst[at:], uint64(v))
			continue
		}
		long := (v + 1<<14 - 1<<7) >> 14
		binary.LittleEndian.PutUint16(dst[at:at+2], uint16(v&0x7f|long<<7|v>>7<<8))
		at += int(1 + long)
	}
	return dst[:at]
}
