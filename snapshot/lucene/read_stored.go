package lucene

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// storedReader reads what writeStored wrote.
type storedReader struct {
	mode                     *storedMode
	data                     file
	docs, chunks, sliceBytes int
	firstDocs, offsets       monotonic
}

type storedBuffers struct {
	raw, plain []byte
	sizes      []int // of each document
	blockSizes []int
	inflater   io.ReadCloser
}

// zstandard is Elasticsearch's own mode, in which a slice of a chunk is a length vint and one frame. It is only read.
var zstandard = &storedMode{name: "ZSTD", format: "ZstdStoredFields814", chunkDocs: 2048}

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // the options are valid
	return decoder
})

// maxExpansion is the most that the mode's compression can make of a byte.
func (m *storedMode) maxExpansion() int {
	if m == zstandard {
		return 1 << 15
	}
	return 1032 // DEFLATE's, and more than LZ4's
}

func (s *storedReader) open(open Opener, segment *Segment, mode *storedMode) {
	s.mode, s.docs, s.data = mode, segment.Docs, open.file(segment.Name+".fdt")
	s.data.read(nil, 0, min(s.data.Size(), 128)).header(mode.format, 1)
	meta, index := open.whole(segment.Name+".fdm").header("Lucene90FieldsIndexMeta", 1), open.whole(segment.Name+".fdx")
	s.sliceBytes = meta.vint()
	meta.int32()
	shift, entries := meta.int32(), meta.int32()
	meta.require(s.sliceBytes > 0 && entries > 1 && int64(entries) < s.data.Size())
	s.chunks = entries - 1
	for _, array := range []*monotonic{&s.firstDocs, &s.offsets} {
		data := *index
		data.take(int(meta.int64()))
		*array = meta.monotonic(int64(entries), shift)
		array.data = data
	}
	meta.require(s.docs <= s.chunks*mode.chunkDocs && s.firstDocs.at(0) == 0 && s.firstDocs.at(s.chunks) == int64(s.docs))
}

// bounds returns a chunk's first document, and the one after its last.
func (s *storedReader) bounds(chunk int) (first, end int) {
	first, end = int(s.firstDocs.at(chunk)), int(s.firstDocs.at(chunk+1))
	s.firstDocs.meta.require(first >= 0 && first < end && end-first <= s.mode.chunkDocs && end <= s.docs)
	return first, end
}

// read returns a chunk's plain bytes.
func (s *storedReader) read(chunk int, b *storedBuffers) input {
	first, end := s.bounds(chunk)
	offset := s.offsets.at(chunk)
	in := s.data.read(b.raw, offset, s.offsets.at(chunk+1)-offset)
	b.raw = in.rest
	stated, code := in.vint(), in.vint()
	in.require(stated == first && code>>2 == end-first)
	b.sizes = resize(b.sizes, end-first)
	in.chunkInts(b.sizes) // the counts of values, which the sizes make needless
	in.chunkInts(b.sizes)
	total := 0
	for _, size := range b.sizes {
		total += size
	}
	in.require(total >= 0 && total <= math.MaxInt32 && total/s.mode.maxExpansion() <= len(in.rest))
	b.plain = resize(b.plain, total)
	slice := total
	if code&1 != 0 {
		slice = s.sliceBytes
	}
	for from := 0; from < total; from += slice {
		s.decompress(in, b.plain[from:min(from+slice, total)], b)
	}
	return input{in.name, b.plain}
}

// chunkInts reads what appendChunkInts wrote.
func (in *input) chunkInts(values []int) {
	const group = 128
	width := 0
	if len(values) > 1 {
		width = in.byte()
	}
	if width == 0 {
		v := in.vint()
		for i := range values {
			values[i] = v
		}
		return
	}
	in.require(width == 8 || width == 16 || width == 32)
	for words := group * width / 64; len(values) >= group; values = values[group:] {
		for i := range words {
			for word := uint64(in.int64()); i < group; i, word = i+words, word<<width {
				values[i] = int(word >> (64 - width))
			}
		}
	}
	for i := range values {
		var value [4]byte
		copy(value[:], in.take(width/8))
		values[i] = int(binary.LittleEndian.Uint32(value[:]))
	}
}

// decompress fills plain from what a chunkCompressor wrote.
func (s *storedReader) decompress(in *input, plain []byte, b *storedBuffers) {
	if s.mode == zstandard {
		got, err := zstdDecoder().DecodeAll(in.take(in.vint()), plain[:0])
		in.require(err == nil && len(got) == len(plain))
		copy(plain, got) // which is there already, unless the decoder has moved it
		return
	}
	dictSize, blockSize := in.vint(), in.vint()
	in.require(dictSize <= len(plain) && blockSize > 0)
	blocks := 1 + (len(plain)-dictSize+blockSize-1)/blockSize
	in.require(blocks <= len(in.rest))
	if b.blockSizes = resize(b.blockSizes, blocks); s.mode == bestSpeed {
		for i := range b.blockSizes {
			b.blockSizes[i] = in.vint()
		}
	}
	var dict []byte
	for i, size := 0, dictSize; i < blocks; i, size = i+1, min(blockSize, len(plain)) {
		if s.mode == bestSpeed {
			in.require(expandLZ4(plain[:size], in.take(b.blockSizes[i]), dict))
		} else {
			in.require(b.inflate(plain[:size], in.take(in.vint()), dict))
		}
		if i == 0 {
			dict = plain[:size]
		}
		plain = plain[size:]
	}
}

func expandLZ4(dst, block, dict []byte) bool {
	if len(dst) == 0 {
		return true
	}
	n, err := lz4.UncompressBlockWithDict(block, dst, dict)
	return err == nil && n == len(dst)
}

func (b *storedBuffers) inflate(dst, block, dict []byte) bool {
	if b.inflater == nil {
		b.inflater = flate.NewReader(nil)
	}
	err := b.inflater.(flate.Resetter).Reset(bytes.NewReader(block), dict)
	if err == nil {
		_, err = io.ReadFull(b.inflater, dst)
	}
	return err == nil
}

// storedValue reads what appendStoredValue wrote. It skips a number.
func (in *input) storedValue() (field int, bytes []byte) {
	const stringCode, bytesCode, int32Code, float32Code, int64Code, float64Code = 0, 1, 2, 3, 4, 5
	tag := in.vint()
	switch code := tag & 7; code {
	case stringCode, bytesCode:
		bytes = in.take(in.vint())
	case int32Code:
		in.vlong()
	case int64Code:
		if in.byte()&32 != 0 {
			in.vlong()
		}
	case float32Code, float64Code:
		size := 4
		if code == float64Code {
			size = 8
		}
		switch first := in.byte(); {
		case first == 0xff:
			in.take(size)
		case first == 0xfe && code == float64Code:
			in.take(4)
		case first < 0x80:
			in.take(size - 1)
		}
	default:
		in.require(false)
	}
	return tag >> 3, bytes
}
