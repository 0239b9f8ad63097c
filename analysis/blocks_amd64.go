//go:build !purego

package analysis

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func scanBlocks(text []byte, edges []uint32, first, last int, caseBit byte) (n, obstacle int) {
	if hasAVX2 {
		return scanBlocksAVX2(&text[0], &edges[0], first, last, caseBit)
	}
	return scanBlocksPortable(text, edges, first, last, caseBit)
}

// scanBlocksAVX2 is the twin of scanBlocksPortable.
//
//go:noescape
func scanBlocksAVX2(text *byte, edges *uint32, first, last int, caseBit byte) (n, obstacle int)
