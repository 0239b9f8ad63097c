//go:build !amd64 || purego

package lz4

type kernel struct{}

func (c *Compressor) appendBlocks(dst, dict, src []byte, blockSize int) []byte {
	return c.appendBlocksPortable(dst, dict, src, blockSize)
}
