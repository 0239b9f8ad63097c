package stored

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/internal/lz4"
	"github.com/shardsmith/shardsmith/segment"
)

const (
	// A block ends with the document that takes it to one of these sizes. The time to read one follows its
	// compressed size, so what compresses well gets large blocks.
	smallBlock, largeBlock = 384, 1024
	// maxDictionary and a slice fill the window of the fast match finder.
	maxDictionary = 12 << 10
	// dictionaryShare is how many times larger than its dictionary a stretch is, at least.
	dictionaryShare = 32
	sampleBytes     = 256
	// minCompressed is the size from which a stretch is compressed.
	minCompressed = 16 << 10

	headBytes    = 8
	groupDocs    = 64
	groupBytes   = 12
	paddingBytes = 8
)

// compressor turns documents into stretches.
type compressor struct {
	plain  []byte
	docs   []int    // where each starts in plain
	starts []int    // of the blocks
	groups []uint64 // with a bit for each document that starts one

	*coder // once a stretch is large enough
}

type coder struct {
	matcher       lz4.Compressor
	dict, matched []byte
	slices        [][]byte
	sequences     [maxSequences]uint32
	dealt         streams
	ends          [][streamCount]int // of each slice in dealt
	codes         [codedStreams]encoding
	coded         [2 * sliceBytes]byte // a byte of a slice takes under 12 bits
}

var compressors = sync.Pool{New: func() any { return new(compressor) }}

func newCompressor(expected int64) *compressor {
	c := compressors.Get().(*compressor)
	c.reset()
	c.plain = slices.Grow(c.plain, int(min(expected, stretchBytes))*5/4)
	return c
}

// release keeps the buffers for the next stretch, unless a huge document has swollen them.
func (c *compressor) release() {
	if cap(c.plain) <= 2*stretchBytes {
		compressors.Put(c)
	}
}

func (c *compressor) reset() { c.plain, c.docs = c.plain[:0], c.docs[:0] }

// add returns the document's size.
func (c *compressor) add(values []segment.StoredValue) int {
	start := len(c.plain)
	c.plain, c.docs = appendDocument(c.plain, values), append(c.docs, start)
	return len(c.plain) - start
}

// cut divides the documents into blocks.
func (c *compressor) cut(blockSize int) {
	c.starts, c.groups = c.starts[:0], c.groups[:0]
	for doc, start := range c.docs {
		if doc%groupDocs == 0 {
			c.groups = append(c.groups, 0)
		}
		if doc%groupDocs == 0 || start-c.starts[len(c.starts)-1] >= blockSize {
			c.starts = append(c.starts, start)
			c.groups[doc/groupDocs] |= 1 << (doc % groupDocs)
		}
	}
	c.starts = append(c.starts, len(c.plain))
}

// finish returns the documents that have been added as a stretch.
func (c *compressor) finish() *piece {
	dict, room := []byte(nil), len(c.plain)
	compressed := len(c.plain) >= minCompressed
	if compressed {
		if c.coder == nil {
			c.coder = new(coder)
		}
		c.cut(c.train(c.plain))
		c.match(c.plain, c.starts)
		dict, room = c.dict, len(c.matched)
	} else {
		c.cut(smallBlock)
	}
	blocks := len(c.starts) - 1
	le, p := binary.LittleEndian, pieces.Get().(*piece)
	offsets := headBytes + len(c.groups)*groupBytes
	out := slices.Grow(p.bytes[:0], offsets+4*len(c.starts)+len(dict)+room+paddingBytes)
	out = le.AppendUint32(le.AppendUint32(out, uint32(blocks)), uint32(len(dict)))
	before := 0
	for _, starts := range c.groups {
		out, before = le.AppendUint32(le.AppendUint64(out, starts), uint32(before)), before+bits.OnesCount64(starts)
	}
	if out = out[:offsets+4*len(c.starts)]; compressed {
		out = c.appendCodes(append(out, dict...))
	}
	for block, slice := 0, 0; block < blocks; block++ {
		le.PutUint32(out[offsets+4*block:], uint32(len(out)))
		plain := c.plain[c.starts[block]:c.starts[block+1]]
		if !compressed {
			out = append(out, plain...)
			continue
		}
		for end := slice + (len(plain)+sliceBytes-1)/sliceBytes; slice < end; slice++ {
			out = c.appendSlice(out, slice)
		}
	}
	le.PutUint32(out[offsets+4*blocks:], uint32(len(out)))
	*p = piece{append(out, make([]byte, paddingBytes)...), len(c.docs), len(c.plain)}
	c.reset()
	return p
}

// train chooses a dictionary, and returns the size of a block.
func (c *coder) train(plain []byte) int {
	c.dict = c.dict[:0]
	samples := min(maxDictionary, len(plain)/dictionaryShare) / sampleBytes
	for i := range samples {
		c.dict = append(c.dict, plain[i*len(plain)/samples:][:sampleBytes]...)
	}
	trial := plain[len(plain)/2:][:2*sliceBytes]
	if c.matched, _ = c.matcher.AppendBlocks(c.matched[:0], c.dict, trial, sliceBytes); len(c.matched) > len(trial)*2/5 {
		return smallBlock
	}
	return largeBlock
}

// match deals the slices of the blocks into streams.
func (c *coder) match(plain []byte, starts []int) {
	c.slices = c.slices[:0]
	for i, end := range starts[1:] {
		for at := starts[i]; at < end; at += sliceBytes {
			c.slices = append(c.slices, plain[at:min(at+sliceBytes, end)])
		}
	}
	var sizes []int
	c.matched, sizes = c.matcher.AppendEach(slices.Grow(c.matched[:0], len(plain)), c.dict, c.slices)
	c.matched = slices.Grow(c.matched, 16)
	clear(c.slices)

	for i := range c.dealt {
		c.dealt[i] = c.dealt[i][:0]
	}
	c.ends = append(c.ends[:0], [streamCount]int{})
	rest := c.matched
	for _, size := range sizes {
		c.dealt.deal(rest[:size], len(c.dict), &c.sequences)
		var end [streamCount]int
		for i, stream := range c.dealt {
			end[i] = len(stream)
		}
		c.ends, rest = append(c.ends, end), rest[size:]
	}
}

func (c *coder) appendCodes(dst []byte) []byte {
	for i, limit := range codeBits {
		lengths := fitLengths(c.dealt[i], limit)
		c.codes[i].init(&lengths)
		dst = lengths.append(dst)
	}
	return dst
}

func (c *coder) appendSlice(dst []byte, slice int) []byte {
	var s streams
	for i, stream := range c.dealt {
		s[i] = stream[c.ends[slice][i]:c.ends[slice+1][i]]
	}
	return s.appendSlice(dst, c.coded[:], &c.codes)
}
