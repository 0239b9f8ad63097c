//go:build !amd64 || purego

package window

import "github.com/shardsmith/shardsmith/internal/simd"

func countAVX2(words *uint64, n int) int { panic(simd.Missing) }

func andAVX2(dst, a, b *uint64, n int) int { panic(simd.Missing) }

func andNotAVX2(dst, a, b *uint64, n int) int { panic(simd.Missing) }

func orAVX2(dst, a, b *uint64, n int) { panic(simd.Missing) }

func listSparseAVX2(dst *uint16, room int, words *uint64, n int, first uint16) int {
	panic(simd.Missing)
}

func listDenseAVX2(dst *uint16, room int, words *uint64, n int, first uint16) int {
	panic(simd.Missing)
}

func addListAVX2(b *Bits, docs *uint16, n int) { panic(simd.Missing) }

func keepListAVX2(dst, dstTags, docs, tags *uint16, n int, b *Bits, unwanted uint64) int {
	panic(simd.Missing)
}

func seekAVX2(docs, indexes, short *uint16, nShort int, long *uint16, nLong int, ofShort bool) int {
	panic(simd.Missing)
}

func crossAVX2(indexes *uint16, room int, a *uint16, nA int, b *uint16, nB int) (n, doneA, doneB int) {
	panic(simd.Missing)
}
