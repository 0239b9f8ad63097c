//go:build !amd64 || purego

package analysis

func scanBlocks(text []byte, edges []uint32, first, last int, caseBit byte) (n, obstacle int) {
	return scanBlocksPortable(text, edges, first, last, caseBit)
}
