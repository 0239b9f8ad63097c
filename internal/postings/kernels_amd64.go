//go:build !purego

package postings

import "github.com/shardsmith/shardsmith/internal/window"

//go:noescape
func compareLevelsAVX2(dst *uint64, tops, drops *byte, n int, least uint8)

//go:noescape
func selectAVX2(dst, postings *uint16, n int, b *window.Bits, ranks *uint16, first int)

//go:noescape
func rankBMI2(dst, docs *uint16, n int, b *window.Bits, ranks *uint16)

//go:noescape
func impactsAVX2(c *Cursor, dst *float32, docs, postings *uint16, n int, lengths *byte, lastDoc int, yields *Yields)

//go:noescape
func runsAVX2(c *Cursor, dst *Run, postings *uint16, n int)

//go:noescape
func placesAVX2(c *Cursor, dst *Place, runs *Run, n int)

//go:noescape
func followingBMI2(c *Cursor, places *Place, n int, distance uint32, runs *Run, inWord, ones uint64) int
