package lucene

import (
	"encoding/binary"
	"math"
)

// appendLeafDocs appends a byte that names a form, and the documents in that form:
//
//	0xfe  consecutive ones: the first as a vint
//	0xff  ascending ones: a bit set, as the index of its first word and its length (vints), then int64s
//	16    the lowest as a vint, and distances from it: document i of each half in one int32, any odd one int16
//	21    since Lucene 10.2, see [appendDocs21]
//	24    see [appendDocs24], and before Lucene 10.2 [appendDocs24InOrder]
//	32    int32s
func appendLeafDocs(dst []byte, docs []uint32, format Format) []byte {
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
	case high < 1<<21 && format >= Lucene102:
		dst = appendDocs21(append(dst, 21), docs)
	case high < 1<<24 && format >= Lucene102:
		dst = appendDocs24(append(dst, 24), docs)
	case high < 1<<24:
		dst = appendDocs24InOrder(append(dst, 24), docs)
	default:
		dst = append(dst, 32)
		for _, doc := range docs {
			dst = le.AppendUint32(dst, doc)
		}
	}
	return dst
}

// appendDocs21 cuts most documents into thirds, each a multiple of 16. The first two thirds take the top
// 21 bits of an int32 each, and share the last third in their low bits. The others go three to an int64, and then three bytes each.
func appendDocs21(dst []byte, docs []uint32) []byte {
	third := len(docs) / 3 &^ 15
	dst, docs = appendSpread(dst, docs[:3*third], third, 11), docs[3*third:]
	for ; len(docs) >= 3; docs = docs[3:] {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(docs[0])|uint64(docs[1])<<21|uint64(docs[2])<<42)
	}
	return appendThreeBytes(dst, docs)
}

// appendDocs24 is like [appendDocs21] with quarters, and three bytes each for the others.
func appendDocs24(dst []byte, docs []uint32) []byte {
	quarter := len(docs) / 4
	return appendThreeBytes(appendSpread(dst, docs[:4*quarter], quarter, 8), docs[4*quarter:])
}

// appendSpread appends an int32 for each document but the last n. Those lie in the spare low bits, their own lowest first.
func appendSpread(dst []byte, docs []uint32, n, spare int) []byte {
	spread := docs[len(docs)-n:]
	for shift := 0; len(docs) > n; shift, docs = shift+spare, docs[n:] {
		for i, doc := range spread {
			dst = binary.LittleEndian.AppendUint32(dst, docs[i]<<(spare&31)|doc>>(shift&31)&(1<<(spare&31)-1))
		}
	}
	return dst
}

func appendThreeBytes(dst []byte, docs []uint32) []byte {
	for _, doc := range docs {
		dst = appendLowBytes(dst, uint64(doc), 3)
	}
	return dst
}

// appendDocs24InOrder appends groups of eight as three int64, from the high end down, and the others as a high int16 and a low byte.
func appendDocs24InOrder(dst []byte, docs []uint32) []byte {
	for le := binary.LittleEndian; len(docs) >= 8; docs = docs[8:] {
		d := func(i int) uint64 { return uint64(docs[i]) }
		dst = le.AppendUint64(dst, d(0)<<40|d(1)<<16|d(2)>>8)
		dst = le.AppendUint64(dst, d(2)<<56|d(3)<<32|d(4)<<8|d(5)>>16)
		dst = le.AppendUint64(dst, d(5)<<48|d(6)<<24|d(7))
	}
	for _, doc := range docs {
		dst = append(dst, byte(doc>>8), byte(doc>>16), byte(doc))
	}
	return dst
}
