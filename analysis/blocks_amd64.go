//go:build !purego

package analysis

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// bitNumbers lists the set bits of each byte, for the assembly.
//
//nolint:unused // the linter reads no assembly
var bitNumbers = func() (table [256][8]uint8) {
	for b := range table {
		for i, rest := 0, uint8(b); rest != 0; i, rest = i+1, rest&(rest-1) {
			table[b][i] = uint8(bits.TrailingZeros8(rest))
		}
	}
	return table
}()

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
