//go:build !purego

package analysis

import "github.com/shardsmith/shardsmith/internal/simd"

func scanBlocks(text []byte, edges []uint32, first, last int, caseBit byte) (n, obstacle int) {
	if simd.Enabled {
		return scanBlocksAVX2(&text[0], &edges[0], first, last, caseBit)
	}
	return scanBlocksPortable(text, edges, first, last, caseBit)
}

// scanBlocksAVX2 is the twin of scanBlocksPortable.
//
//go:noescape
func scanBlocksAVX2(text *byte, edges *uint32, first, last int, caseBit byte) (n, obstacle int)
