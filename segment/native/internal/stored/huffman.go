package stored

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A Huffman code is canonical, so the length of each byte's code describes it. Bits fill a byte from
// its low end.
const (
	symbols     = 256
	maxCodeBits = 11
	// perWord is how many codes fit 64 bits, beside the 7 bits of a started byte.
	perWord = 5
)

type codeLengths [symbols]uint8

// fitLengths returns a nearly optimal code for data, within a length that leaves room for all its bytes.
func fitLengths(data []byte, limit uint8) (lengths codeLengths) {
	var counts [4][symbols]uint32 // so that a repeated byte need not wait for its own count
	for ; len(data) >= 4; data = data[4:] {
		counts[0][data[0]]++
		counts[1][data[1]]++
		counts[2][data[2]]++
		counts[3][data[3]]++
	}
	for _, b := range data {
		counts[0][b]++
	}
	leaves := make([]uint64, 0, symbols) // count<<8 | symbol
	for s := range symbols {
		if n := counts[0][s] + counts[1][s] + counts[2][s] + counts[3][s]; n > 0 {
			leaves = append(leaves, uint64(n)<<8|uint64(s))
		}
	}
	slices.Sort(leaves)
	// Counting the rarest bytes as more frequent makes the tree flatter.
	for floor := uint64(1); lengths.fromTree(leaves, floor) > limit; {
		floor *= 2
	}
	return lengths
}

// fromTree sets the depths of sorted leaves in their Huffman tree, and returns the greatest.
func (l *codeLengths) fromTree(leaves []uint64, floor uint64) uint8 {
	var weights [2 * symbols]uint64
	var parents, depths [2 * symbols]int
	n := len(leaves)
	for i, leaf := range leaves {
		weights[i] = max(leaf>>8, floor)
	}
	for node, leaf, inner := n, 0, n; node < 2*n-1; node++ {
		for range 2 {
			lightest := &inner
			if leaf < n && (inner == node || weights[leaf] <= weights[inner]) {
				lightest = &leaf
			}
			weights[node], parents[*lightest] = weights[node]+weights[*lightest], node
			*lightest++
		}
	}
	for node := 2*n - 3; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	for i, leaf := range leaves {
		l[byte(leaf)] = uint8(max(depths[i], 1))
	}
	return slices.Max(l[:])
}

// append appends the lengths, two to a byte.
func (l *codeLengths) append(dst []byte) []byte {
	for s := 0; s < symbols; s += 2 {
		dst = append(dst, l[s]|l[s+1]<<4)
	}
	return dst
}

const packedLengths = symbols / 2

func unpackLengths(packed []byte, limit uint8) (l codeLengths) {
	for s := range l {
		l[s] = min(packed[s/2]>>(s%2*4)&15, limit)
	}
	return l
}

// encoding has, for each byte, its code<<8 | length.
type encoding [symbols]uint32

func (e *encoding) init(lengths *codeLengths) {
	var next [maxCodeBits + 2]uint16
	for _, n := range lengths {
		next[n+1]++
	}
	next[1] = 0
	for n := 2; n <= maxCodeBits; n++ {
		next[n] = (next[n] + next[n-1]) << 1
	}
	for s, n := range lengths {
		e[s] = uint32(bits.Reverse16(next[n])>>(16-n))<<8 | uint32(n)
		next[n]++
	}
}

// encode writes the codes of data from a bit of dst on, and returns the bit after them. It
// overwrites 8 bytes more.
func (e *encoding) encode(dst []byte, bit uint, data []byte) uint {
	word := uint64(dst[bit/8]) & (1<<(bit%8) - 1)
	for len(data) > 0 {
		var codes uint64
		var size uint32 // in its low byte
		if len(data) >= perWord {
			a, b, c, d, f := e[data[0]], e[data[1]], e[data[2]], e[data[3]], e[data[4]]
			codes = uint64(f>>8)<<(d&63) | uint64(d>>8)
			codes = codes<<(c&63) | uint64(c>>8)
			codes = codes<<(b&63) | uint64(b>>8)
			codes = codes<<(a&63) | uint64(a>>8)
			size, data = a+b+c+d+f, data[perWord:]
		} else {
			codes, size, data = uint64(e[data[0]]>>8), e[data[0]], data[1:]
		}
		word |= codes << (bit % 8)
		binary.LittleEndian.PutUint64(dst[bit/8:bit/8+8], word)
		word >>= (bit%8 + uint(size&63)) & 56
		bit += uint(size & 63)
	}
	return bit
}

// fillTable sets, for as many bits as the longest code may have, the byte<<8 | length of the code that they start with.
func fillTable(table []uint16, lengths *codeLengths) {
	var e encoding
	e.init(lengths)
	for s, n := range lengths {
		for i := int(e[s] >> 8); n > 0 && i < len(table); i += 1 << n {
			table[i] = uint16(s)<<8 | uint16(n)
		}
	}
}

// decodeWord reads the first codes of a word, and returns their bits.
func decodeWord(out []byte, word uint64, table []uint16) (read uint) {
	for i := range out[:perWord] {
		entry := uint(table[word&uint64(len(table)-1)])
		out[i], word, read = byte(entry>>8), word>>(entry&63), read+entry&63
	}
	return read
}
