package window

import "math/bits"

func countBits(words []uint64) (n int) {
	for _, word := range words {
		n += bits.OnesCount64(word)
	}
	return n
}

func andBits(dst, a, b []uint64) (n int) {
	for i := range dst {
		dst[i] = a[i] & b[i]
	}
	return countBits(dst)
}

func andNotBits(dst, a, b []uint64) (n int) {
	for i := range dst {
		dst[i] = a[i] &^ b[i]
	}
	return countBits(dst)
}

func orBits(dst, a, b []uint64) {
	for i := range dst {
		dst[i] = a[i] | b[i]
	}
}

func listBits(dst []uint16, words []uint64, first uint16) {
	n := 0
	for i, word := range words {
		for ; word != 0; word &= word - 1 {
			dst[n] = first + uint16(i<<6+bits.TrailingZeros64(word))
			n++
		}
	}
}

func addList(b *Bits, docs []uint16) {
	for _, doc := range docs {
		b.Add(doc)
	}
}

func keepList(dst, docs []uint16, b *Bits, unwanted uint64) (n int) {
	for _, doc := range docs {
		dst[n] = doc
		n += int(b[doc>>6]>>(doc&63)&1 ^ unwanted)
	}
	return n
}

// lopsided is the ratio of lengths from which a search in the longer list beats a walk.
const lopsided = 8

func mergeLists(dst, short, long []uint16) []uint16 {
	n, i, j := 0, 0, 0
	for ; i < len(short) && len(short)*lopsided < len(long); i++ {
		below := Search(long[j:], short[i])
		n, j = n+copy(dst[n:], long[j:j+below]), j+below
		if j == len(long) || long[j] != short[i] {
			dst[n] = short[i]
			n++
		}
	}
	for ; i < len(short) && j < len(long); n++ {
		a, b := int(short[i]), int(long[j])
		dst[n] = uint16(min(a, b))
		i += int(uint(a-b-1) >> (bits.UintSize - 1))
		j += int(uint(b-a-1) >> (bits.UintSize - 1))
	}
	n += copy(dst[n:], short[i:])
	return dst[:n+copy(dst[n:], long[j:])]
}

func locate(docs, indexes, a, b []uint16) (n int) {
	j := 0
	for _, doc := range a {
		for j < len(b) && b[j] < doc {
			j++
		}
		if j < len(b) && b[j] == doc {
			docs[n], indexes[n] = doc, uint16(j)
			n++
		}
	}
	return n
}
