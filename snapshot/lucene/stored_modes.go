package lucene

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/shardsmith/shardsmith/internal/lz4"
)

// storedMode is a way to compress stored values.
type storedMode struct {
	name, format          string
	chunkBytes, chunkDocs int // A chunk ends when it reaches either.
	chunkers              sync.Pool
}

var (
	bestSpeed = newStoredMode("BEST_SPEED", "Lucene90StoredFieldsFastData", 80<<10, 1024,
		func() chunkCompressor { return new(lz4Chunks) })
	bestCompression = newStoredMode("BEST_COMPRESSION", "Lucene90StoredFieldsHighData", 480<<10, 4096,
		newDeflateChunks)
)

func newStoredMode(name, format string, chunkBytes, chunkDocs int, newCompressor func() chunkCompressor) *storedMode {
	m := &storedMode{name: name, format: format, chunkBytes: chunkBytes, chunkDocs: chunkDocs}
	m.chunkers.New = func() any { return &chunker{storedMode: m, compressor: newCompressor()} }
	return m
}

func (w *writer) storedMode() *storedMode {
	if w.BestCompression {
		return bestCompression
	}
	return bestSpeed
}

// chunkCompressor compresses a chunk as a dictionary, which is its first bytes, and blocks that
// each refer to the dictionary alone, so that a reader can skip to the one it wants.
type chunkCompressor interface {
	appendCompressed(dst, plain []byte) []byte
}

// cutChunk chooses a dictionary and equal blocks of about the given sizes, and appends the size of
// the dictionary and of a block as vints.
func cutChunk(dst, plain []byte, dictBytes, blockBytes int) (_ []byte, dict []byte, blocks, blockSize int) {
	dict = plain[:min(dictBytes, len(plain)/2)]
	rest := len(plain) - len(dict)
	blocks = max(1, (rest+blockBytes/2)/blockBytes)
	blockSize = (rest + blocks - 1) / blocks
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(dict))), uint64(blockSize)), dict, blocks, blockSize
}

// lz4Chunks puts the compressed sizes of the dictionary and of all blocks before their data.
type lz4Chunks struct{ lz4.Compressor }

func (c *lz4Chunks) appendCompressed(dst, plain []byte) []byte {
	dst, dict, blocks, blockSize := cutChunk(dst, plain, 4<<10, 8<<10)
	// Every size is below 1<<14. Written as a vint of two bytes, needed or not, it can be filled in later.
	sizeAt := len(dst)
	dst = append(dst, make([]byte, 2*(1+blocks))...)
	appendBlocks := func(dict, src []byte, blockSize int) {
		var sizes []int
		dst, sizes = c.AppendBlocks(dst, dict, src, blockSize)
		for _, size := range sizes {
			dst[sizeAt], dst[sizeAt+1] = byte(size)|0x80, byte(size>>7)
			sizeAt += 2
		}
	}
	appendBlocks(nil, dict, len(dict))
	appendBlocks(dict, plain[len(dict):], blockSize)
	return dst
}

// deflateChunks puts the compressed size of the dictionary and of each block before its raw DEFLATE data.
type deflateChunks struct {
	deflater *flate.Writer
	block    bytes.Buffer
}

// deflateLevel is the fastest that stays within 5% of Lucene's size: level 5 is 7-12% over on short,
// repetitive documents.
const deflateLevel = 6

func newDeflateChunks() chunkCompressor {
	deflater, _ := flate.NewWriter(nil, deflateLevel) // It fails only for a level out of range.
	return &deflateChunks{deflater: deflater}
}

func (c *deflateChunks) appendCompressed(dst, plain []byte) []byte {
	dst, dict, _, blockSize := cutChunk(dst, plain, 8<<10, 48<<10)
	dst = c.appendBlock(dst, dict, nil)
	for from := len(dict); from < len(plain); from += blockSize {
		dst = c.appendBlock(dst, plain[from:min(from+blockSize, len(plain))], dict)
	}
	return dst
}

func (c *deflateChunks) appendBlock(dst, block, dict []byte) []byte {
	c.block.Reset()
	if len(block) > 0 {
		c.deflater.ResetDict(&c.block, dict)
		_, _ = c.deflater.Write(block) // A bytes.Buffer takes every write.
		_ = c.deflater.Close()
	}
	return append(binary.AppendUvarint(dst, uint64(c.block.Len())), c.block.Bytes()...)
}
