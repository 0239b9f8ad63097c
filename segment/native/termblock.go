package native

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A term block holds blockTerms terms, or fewer if it is the last. If they have postings, it starts with:
//
//	widths  a byte for each of the three arrays
//	start   where the first term's postings start in their section, as a uvarint
//	stride  the size of the smallest postings, as a uvarint
//	arrays  each of blockTerms packed numbers: where the postings end, past start and a stride for
//	        each term so far; the documents less one; the occurrences less the documents
//
// So a term's counts are read without those of the others, and ids have none to store. Each term
// follows as a byte and its suffix. The byte's high half is the length that it shares with the term
// before it in the block, and the low half the suffix's. To a half of 15, a uvarint adds the rest.
const (
	blockTerms = 16
	longLength = 15
)

// termCounts describes one term's postings.
type termCounts struct {
	size, docs int
	tokens     int64
}

func appendCounts(dst []byte, counts []termCounts, start int) []byte {
	stride := counts[0].size
	for _, c := range counts {
		stride = min(stride, c.size)
	}
	var arrays [3][blockTerms]uint64
	var all [3]uint64
	end := 0
	for i, c := range counts {
		end += c.size - stride
		for a, n := range [...]uint64{uint64(end), uint64(c.docs - 1), uint64(c.tokens - int64(c.docs))} {
			arrays[a][i], all[a] = n, all[a]|n
		}
	}
	dst = append(dst, byte(widthOf(all[0])), byte(widthOf(all[1])), byte(widthOf(all[2])))
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(start)), uint64(stride))
	for a := range arrays {
		dst = appendPacked(dst, arrays[a][:], widthOf(all[a]))
	}
	return dst
}

func appendTerm(dst []byte, shared int, suffix []byte) []byte {
	dst = append(dst, byte(min(shared, longLength)<<4|min(len(suffix), longLength)))
	for _, length := range [...]int{shared, len(suffix)} {
		if length >= longLength {
			dst = binary.AppendUvarint(dst, uint64(length-longLength))
		}
	}
	return append(dst, suffix...)
}

// termBlock reads a term block.
type termBlock struct {
	bytes []byte
	at    int // of the next term

	start, stride int
	arrays        *byte
	widths        [3]uint8
}

func (b *termBlock) open(bytes []byte, hasPostings bool) {
	if b.bytes, b.at = bytes, 0; !hasPostings {
		return
	}
	b.widths = [3]uint8(bytes)
	b.start, b.at = uvarintAt(bytes, len(b.widths))
	b.stride, b.at = uvarintAt(bytes, b.at)
	arrays := b.bytes[b.at:][:(int(b.widths[0])+int(b.widths[1])+int(b.widths[2]))*blockTerms/8+1]
	b.arrays, b.at = unsafe.SliceData(arrays), b.at+len(arrays)-1
}

// number returns number i of the array at a width that follows arrays of before bits a term.
func (b *termBlock) number(before, width, i uint) int {
	return int(loadBits(b.arrays, before*blockTerms+i%blockTerms*width) & maskOf(width))
}

func (b *termBlock) docs(i uint) int { return b.number(uint(b.widths[0]), uint(b.widths[1]), i) + 1 }

// counts returns where the postings of term i start, and what they hold.
func (b *termBlock) counts(i uint) (start int, c termCounts) {
	width := uint(b.widths[0])
	if i > 0 {
		start = b.number(0, width, i-1)
	}
	c.size, c.docs = b.number(0, width, i)-start+b.stride, b.docs(i)
	c.tokens = int64(c.docs + b.number(width+uint(b.widths[1]), uint(b.widths[2]), i))
	return b.start + int(i)*b.stride + start, c
}

// next reads a term.
func (b *termBlock) next() (shared int, suffix []byte) {
	head := int(b.bytes[b.at])
	shared, at := lengthAt(b.bytes, head>>4, b.at+1)
	length, at := lengthAt(b.bytes, head&15, at)
	b.at = at + length
	return shared, b.bytes[at:b.at]
}

// lengthAt completes the length that is in half of a term's first byte.
func lengthAt(bytes []byte, half, at int) (length, next int) {
	if half < longLength {
		return half, at
	}
	length, next = uvarintAt(bytes, at)
	return length + half, next
}

// scan reads up to the first term that is not below target. The term before the next one is below
// target, and shares matched bytes with it. scan returns how many terms it passed, and whether it found
// target itself. The term is target[:shared] and suffix, unless the block ended, when shared is -1.
func (b *termBlock) scan(target []byte, matched int) (passed, shared int, suffix []byte, exact bool) {
	for bytes, at := b.bytes, b.at; at < len(bytes); passed++ {
		head := int(bytes[at])
		var shared, length int
		shared, at = lengthAt(bytes, head>>4, at+1)
		length, at = lengthAt(bytes, head&15, at)
		suffix, at = bytes[at:at+length], at+length
		if shared > matched {
			continue
		}
		if shared == matched {
			rest := target[matched:]
			same := sharedLength(suffix, rest)
			if same < len(rest) && (same == length || suffix[same] < rest[same]) {
				matched += same
				continue
			}
			exact = same == length
		}
		b.at = at
		return passed, shared, suffix, exact
	}
	return passed, -1, nil, false
}

// splice returns term[:shared] and suffix. Where both have the room, it copies a fixed size, which is faster.
func splice(term []byte, shared int, suffix []byte) []byte {
	const size = 16
	if len(suffix) > size || cap(suffix) < size || cap(term) < shared+size {
		return append(term[:shared], suffix...)
	}
	*(*[size]byte)(term[shared : shared+size]) = [size]byte(suffix[:size])
	return term[:shared+len(suffix)]
}

func sharedLength(a, b []byte) (n int) {
	for ; n+8 <= len(a) && n+8 <= len(b); n += 8 {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func uvarintAt(bytes []byte, at int) (n, next int) {
	for shift := uint(0); ; shift += 7 {
		b := bytes[at]
		if n, at = n|int(b&127)<<(shift%64), at+1; b < 128 {
			return n, at
		}
	}
}
