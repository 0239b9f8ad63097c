package window

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/simd"
)

// Each kernel gives assembly as much as that takes, and finishes the rest itself.
// Lists that it writes come from a [Scratch], and so have slack.

func countBits(words []uint64) (n int) {
	done := simd.Whole(len(words))
	if done > 0 {
		n = countAVX2(&words[0], done)
	}
	for _, word := range words[done:] {
		n += bits.OnesCount64(word)
	}
	return n
}

func andBits(dst, a, b []uint64) (n int) {
	done := simd.Whole(len(dst))
	if done > 0 {
		n = andAVX2(&dst[0], &a[0], &b[0], done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = a[i] & b[i]
		n += bits.OnesCount64(dst[i])
	}
	return n
}

func andNotBits(dst, a, b []uint64) (n int) {
	done := simd.Whole(len(dst))
	if done > 0 {
		n = andNotAVX2(&dst[0], &a[0], &b[0], done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = a[i] &^ b[i]
		n += bits.OnesCount64(dst[i])
	}
	return n
}

func orBits(dst, a, b []uint64) {
	done := simd.Whole(len(dst))
	if done > 0 {
		orAVX2(&dst[0], &a[0], &b[0], done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = a[i] | b[i]
	}
}

// listBits fills dst with the bits of words, which start at the document first.
func listBits(dst []uint16, words []uint64, first uint16) {
	n, done := 0, simd.Whole(len(words))
	if done > 0 && len(dst) > 3*len(words) {
		n = listDenseAVX2(&dst[0], len(dst), &words[0], done, first)
	} else if done > 0 {
		n = listSparseAVX2(&dst[0], len(dst), &words[0], done, first)
	}
	for i := done; i < len(words); i++ {
		for word := words[i]; word != 0; word &= word - 1 {
			dst[n] = first + uint16(i<<6+bits.TrailingZeros64(word))
			n++
		}
	}
}

func addList(b *Bits, docs []uint16) {
	done := simd.Whole(len(docs))
	if done > 0 {
		addListAVX2(b, &docs[0], done)
	}
	for _, doc := range docs[done:] {
		b.Add(doc)
	}
}

// keepList copies the documents whose bit differs from unwanted, and the tag that goes with each.
func keepList(dst, dstTags, docs, tags []uint16, b *Bits, unwanted uint64) (n int) {
	done := simd.Whole(len(docs))
	if tags = tags[:len(docs)]; done > 0 {
		n = keepListAVX2(&dst[0], &dstTags[0], &docs[0], &tags[0], done, b, unwanted)
	}
	for i := done; i < len(docs); i++ {
		doc := docs[i]
		dstTags[n], dst[n] = tags[i], doc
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

// locate writes the documents that two lists share, and the index of each in b.
func locate(docs, indexes, a, b []uint16) (n int) {
	// Comparing block with block wins unless one list is far the shorter.
	if !simd.Compiled || !simd.Enabled || len(a) < max(24, len(b)/32) || len(b) < max(48, len(a)/6) {
		return seek(docs, indexes, a, b)
	}
	n, doneA, doneB := crossAVX2(&indexes[0], len(indexes), &a[0], len(a), &b[0], len(b))
	for i, index := range indexes[:n] {
		docs[i] = b[index]
	}
	if n == len(docs) || doneA == len(a) || doneB == len(b) {
		return n
	}
	// One of the rests is below 16, so even a damaged list stays within the slack.
	rest := seek(docs[n:], indexes[n:], a[doneA:], b[doneB:])
	for i := range indexes[n : n+rest] {
		indexes[n+i] += uint16(doneB)
	}
	return n + rest
}

// seek is locate by looking for each of the shorter list.
func seek(docs, indexes, short, long []uint16) (n int) {
	const block = 32
	ofShort := len(long) < len(short)
	if ofShort {
		short, long = long, short
	}
	// The kernel loads a whole block even from a shorter list, which is harmless within one page.
	const page = 4096
	if simd.Compiled && simd.Enabled && (len(long) >= block || uintptr(unsafe.Pointer(&long[0]))%page <= page-2*block) {
		return seekAVX2(&docs[0], &indexes[0], &short[0], len(short), &long[0], len(long), ofShort)
	}
	for i, j := 0, 0; i < len(short); i++ {
		step := 1
		for j+step < len(long) && long[j+step] < short[i] {
			step *= 2
		}
		below, found := slices.BinarySearch(long[j:min(j+step+1, len(long))], short[i])
		if j += below; found {
			if docs[n], indexes[n] = short[i], uint16(j); ofShort {
				indexes[n] = uint16(i)
			}
			n++
		}
	}
	return n
}
