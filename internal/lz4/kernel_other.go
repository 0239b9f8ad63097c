//go:build !amd64 || purego

package lz4

type kernel struct{}

func (c *Compressor) appendBlocks(dst, dict []byte, blocks [][]byte) []byte {
	return c.appendBlocksPortable(dst, dict, blocks)
}
