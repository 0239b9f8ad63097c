package stored

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/internal/lz4"
	"github.com/shardsmith/shardsmith/segment"
)

const (
	// The time to read a block follows its compressed size, so what compresses well gets large blocks.
	smallBlock, largeBlock = 2 << 10, 4 << 10
	// maxDictionary and a large block fill the window of the fast match finder.
	maxDictionary = 12 << 10
	// dictionaryShare is how many times larger than its dictionary a stretch is, at least.
	dictionaryShare = 32
	sampleBytes     = 256
	// minCompressed is the size from which a stretch is compressed.
	minCompressed = 16 << 10

	headBytes       = 12
	blockEntryBytes = 10
	paddingBytes    = 8
)

// compressor turns documents into stretches.
type compressor struct {
	plain []byte
	docs  int
	marks []mark // for each smallBlock of plain

	*coder // once a stretch is large enough
}

// mark is the first document that starts at or after some offset.
type mark struct{ doc, start int }

type coder struct {
	matcher       lz4.Compressor
	dict, matched []byte
	dealt         streams
	ends          [][streamCount]int // of each block in dealt
	codes         [streamCount]encoding
	coded         [2 * largeBlock]byte // LZ4 adds little to a block, and a code takes under 12 bits
}

var compressors = sync.Pool{New: func() any { return new(compressor) }}

func newCompressor(expected int64) *compressor {
	c := compressors.Get().(*compressor)
	c.plain, c.docs, c.marks = slices.Grow(c.plain[:0], int(min(expected, stretchBytes))*5/4), 0, c.marks[:0]
	return c
}

// release keeps the buffers for the next stretch, unless a huge document has swollen them.
func (c *compressor) release() {
	if cap(c.plain) <= 2*stretchBytes {
		compressors.Put(c)
	}
}

// add returns the document's size.
func (c *compressor) add(values []segment.StoredValue) int {
	start := len(c.plain)
	c.markUpTo(start)
	c.plain, c.docs = appendDocument(c.plain, values), c.docs+1
	return len(c.plain) - start
}

func (c *compressor) markUpTo(offset int) {
	for len(c.marks)*smallBlock <= offset {
		c.marks = append(c.marks, mark{c.docs, len(c.plain)})
	}
}

// finish returns the documents that have been added as a stretch.
func (c *compressor) finish() *piece {
	blockSize, dict, room := smallBlock, []byte(nil), len(c.plain)
	compressed := len(c.plain) >= minCompressed
	if compressed {
		if c.coder == nil {
			c.coder = new(coder)
		}
		blockSize = c.match(c.plain)
		dict, room = c.dict, len(c.matched)
	}
	blocks := (len(c.plain) + blockSize - 1) / blockSize
	c.markUpTo(blocks * blockSize)

	tableEnd := headBytes + (blocks+1)*blockEntryBytes
	p := pieces.Get().(*piece)
	out := slices.Grow(p.bytes[:0], tableEnd+len(dict)+room+paddingBytes)[:tableEnd]
	for i, n := range [...]int{len(c.plain), blockSize, len(dict)} {
		binary.LittleEndian.PutUint32(out[4*i:], uint32(n))
	}
	if compressed {
		out = c.appendCodes(append(out, dict...))
	}
	for block := range blocks + 1 {
		entry, first := out[headBytes+block*blockEntryBytes:], c.marks[block*blockSize/smallBlock]
		binary.LittleEndian.PutUint32(entry, uint32(len(out)))
		binary.LittleEndian.PutUint32(entry[4:], uint32(first.doc))
		binary.LittleEndian.PutUint16(entry[8:], uint16(first.start-block*blockSize))
		switch {
		case block == blocks:
			out = append(out, make([]byte, paddingBytes)...)
		case compressed:
			out = c.appendBlock(out, block)
		default:
			out = append(out, c.plain[block*blockSize:min((block+1)*blockSize, len(c.plain))]...)
		}
	}
	*p = piece{out, c.docs, len(c.plain)}
	c.plain, c.docs, c.marks = c.plain[:0], 0, c.marks[:0]
	return p
}

// match chooses a dictionary and a size of block, and deals the blocks into streams.
func (c *coder) match(plain []byte) (blockSize int) {
	c.dict = c.dict[:0]
	samples := min(maxDictionary, len(plain)/dictionaryShare) / sampleBytes
	for i := range samples {
		c.dict = append(c.dict, plain[i*len(plain)/samples:][:sampleBytes]...)
	}
	trial := plain[len(plain)/2:][:2*largeBlock]
	blockSize = largeBlock
	if c.matched, _ = c.matcher.AppendBlocks(c.matched[:0], c.dict, trial, blockSize); len(c.matched) > len(trial)*2/5 {
		blockSize = smallBlock
	}
	var sizes []int
	c.matched, sizes = c.matcher.AppendBlocks(slices.Grow(c.matched[:0], len(plain)), c.dict, plain, blockSize)
	c.matched = slices.Grow(c.matched, wide)

	for i := range c.dealt {
		c.dealt[i] = c.dealt[i][:0]
	}
	c.dealt[literals] = slices.Grow(c.dealt[literals], len(c.matched)+wide)
	c.ends = append(c.ends[:0], [streamCount]int{})
	rest := c.matched
	for _, size := range sizes {
		c.dealt.deal(rest[:size])
		var end [streamCount]int
		for i, stream := range c.dealt {
			end[i] = len(stream)
		}
		c.ends, rest = append(c.ends, end), rest[size:]
	}
	return blockSize
}

func (c *coder) appendCodes(dst []byte) []byte {
	for i, stream := range c.dealt {
		lengths := fitLengths(stream)
		c.codes[i].init(&lengths)
		dst = lengths.append(dst)
	}
	return dst
}

func (c *coder) appendBlock(dst []byte, block int) []byte {
	var s streams
	for i, stream := range c.dealt {
		s[i] = stream[c.ends[block][i]:c.ends[block+1][i]]
	}
	return s.appendBlock(dst, c.coded[:], &c.codes)
}
