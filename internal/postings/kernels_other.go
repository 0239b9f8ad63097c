//go:build !amd64 || purego

package postings

import (
	"github.com/shardsmith/shardsmith/internal/simd"
	"github.com/shardsmith/shardsmith/internal/window"
)

func compareLevelsAVX2(dst *uint64, tops, drops *byte, n int, least uint8) { panic(simd.Missing) }

func selectAVX2(dst, postings *uint16, n int, b *window.Bits, ranks *uint16, first int) {
	panic(simd.Missing)
}

func rankBMI2(dst, docs *uint16, n int, b *window.Bits, ranks *uint16) { panic(simd.Missing) }

func impactsAVX2(c *Cursor, dst *float32, docs, postings *uint16, n int, lengths *byte, lastDoc int, yields *Yields) {
	panic(simd.Missing)
}

func runsAVX2(c *Cursor, dst *Run, postings *uint16, n int) { panic(simd.Missing) }

func placesAVX2(c *Cursor, dst *Place, runs *Run, n int) { panic(simd.Missing) }

func followingBMI2(c *Cursor, places *Place, n int, distance uint32, runs *Run, inWord, ones uint64) int {
	panic(simd.Missing)
}
