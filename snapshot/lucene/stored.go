package lucene

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"sync"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// Stored values are compressed in chunks of whole documents. The .fdt file has, for each chunk,
//
//	first document vint, documents<<2 | incomplete<<1 | sliced vint,
//	the number of values in each document, the size of each document, the compressed documents
//
// A chunk of at least twice the usual size is sliced: it is compressed in parts of the usual size.
// The .fdx file has the first document and the offset of each chunk, and of the end, as two
// monotonic arrays, and .fdm has their metadata.
const (
	// storedTaskBytes is about how much a goroutine compresses at a time. A task ends with a short
	// chunk, so it has to span several.
	storedTaskBytes = 3 << 20
	// storedPieceBytes is how much compressed data a task gathers before handing it over.
	storedPieceBytes = 512 << 10
	// maxStoredBytes is the most that a document may store, so that its chunk's size fits an int32.
	maxStoredBytes   = math.MaxInt32 - 1<<20
	storedIndexShift = 10
)

// storedPiece is a run of finished chunks.
type storedPiece struct {
	bytes  []byte
	chunks []storedChunk
}

type storedChunk struct{ firstDoc, offset int }

// A piece starts at its full size: pages that stay untouched cost nothing, and growing costs much.
var storedPieces = sync.Pool{New: func() any { return &storedPiece{bytes: make([]byte, 0, storedPieceBytes*5/4)} }}

func (w *writer) writeStored(ctx context.Context) error {
	mode, docs := w.storedMode(), w.src.Docs()
	data := w.create("", "fdt", mode.format, 1)
	mem := w.Scratch.Arena()
	defer mem.Release()
	var firstDocs, offsets []int64
	index := func(doc int, offset int64) {
		firstDocs, offsets = appendIn(mem, firstDocs, int64(doc)), appendIn(mem, offsets, offset)
	}

	taskDocs := int(max(1, min(int64(docs), storedTaskBytes*int64(docs)/max(w.src.StoredSize(), 1))))
	err := parallel.Ordered(ctx, w.Workers, (docs+taskDocs-1)/taskDocs,
		func(_, task int, emit func(*storedPiece) error) error {
			c := mode.chunkers.Get().(*chunker)
			defer mode.chunkers.Put(c)
			return c.compress(w.src, task*taskDocs, min((task+1)*taskDocs, docs), emit)
		},
		func(piece *storedPiece) error {
			for _, chunk := range piece.chunks {
				index(chunk.firstDoc, data.offset()+int64(chunk.offset))
			}
			data.write(piece.bytes)
			storedPieces.Put(piece)
			return data.err
		})
	if err != nil {
		return err
	}
	index(docs, data.offset())

	p := &packer{meta: w.create("", "fdm", "Lucene90FieldsIndexMeta", 1), data: w.create("", "fdx", "Lucene90FieldsIndexIdx", 0)}
	p.meta.putVint(mode.chunkBytes)
	p.meta.putInt32(docs)
	p.meta.putInt32(storedIndexShift)
	p.meta.putInt32(len(offsets))
	for _, array := range [][]int64{firstDocs, offsets} {
		p.meta.putInt64(p.data.offset())
		p.writeMonotonic(array, storedIndexShift)
	}
	p.meta.putInt64(p.data.offset())
	p.meta.putInt64(data.offset())
	p.meta.putVint(len(offsets) - 1)
	// No chunk is marked incomplete, nor counted so here: the short ones are too few to be worth
	// the recompression of the whole segment that Lucene's merges would answer with.
	p.meta.putVint(0)
	p.meta.putVint(0)
	return closeOutputs(data, p.data, p.meta)
}

// appendIn is append for a slice that lives in mem.
func appendIn(mem *scratch.Arena, s []int64, v int64) []int64 {
	if len(s) == cap(s) {
		s = append(scratch.Make[int64](mem, 2*len(s)+64)[:0], s...)
	}
	return append(s, v)
}

// chunker turns documents into chunks.
type chunker struct {
	*storedMode
	compressor    chunkCompressor
	plain         []byte   // the documents of the open chunk
	counts, sizes []uint32 // of each of them
}

// compress emits the documents in [from, to) as chunks.
func (c *chunker) compress(src segment.Source, from, to int, emit func(*storedPiece) error) error {
	c.reset()
	var piece *storedPiece
	next := from
	err := src.Stored(from, to, func(values []segment.StoredValue) error {
		start := len(c.plain)
		for i := range values {
			c.plain = appendStoredValue(c.plain, &values[i])
		}
		size := len(c.plain) - start
		if size > maxStoredBytes {
			return fmt.Errorf("a document stores %d bytes, but the limit is %d", size, maxStoredBytes)
		}
		c.counts, c.sizes = append(c.counts, uint32(len(values))), append(c.sizes, uint32(size))
		if next++; next < to && len(c.plain) < c.chunkBytes && len(c.sizes) < c.chunkDocs {
			return nil
		}
		if piece == nil {
			piece = storedPieces.Get().(*storedPiece)
			piece.bytes, piece.chunks = piece.bytes[:0], piece.chunks[:0]
		}
		c.endChunk(piece, next-len(c.sizes))
		if next < to && len(piece.bytes) < storedPieceBytes {
			return nil
		}
		full := piece
		piece = nil
		return emit(full)
	})
	if err == nil && next != to {
		err = fmt.Errorf("the segment gave stored values for %d documents instead of %d", next-from, to-from)
	}
	return err
}

func (c *chunker) reset() { c.plain, c.counts, c.sizes = c.plain[:0], c.counts[:0], c.sizes[:0] }

func (c *chunker) endChunk(piece *storedPiece, firstDoc int) {
	piece.chunks = append(piece.chunks, storedChunk{firstDoc, len(piece.bytes)})
	code, slice := len(c.sizes)<<2, len(c.plain)
	if slice >= 2*c.chunkBytes {
		code, slice = code|1, c.chunkBytes
	}
	b := binary.AppendUvarint(binary.AppendUvarint(piece.bytes, uint64(firstDoc)), uint64(code))
	b = appendChunkInts(appendChunkInts(b, c.counts), c.sizes)
	for from := 0; from < len(c.plain); from += slice {
		b = c.compressor.appendCompressed(b, c.plain[from:min(from+slice, len(c.plain))])
	}
	piece.bytes = b
	c.reset()
}

// appendChunkInts appends a number for each document of a chunk. A lone number is a vint, and equal
// ones are 0 and a vint. Others are a width of 8, 16 or 32, then groups of 128 dealt out over
// 64-bit words from the high end down, then the rest one by one.
func appendChunkInts(dst []byte, values []uint32) []byte {
	const group = 128
	var differences uint32
	for _, v := range values {
		differences |= v ^ values[0]
	}
	if differences == 0 {
		if len(values) > 1 {
			dst = append(dst, 0)
		}
		return binary.AppendUvarint(dst, uint64(values[0]))
	}
	width := 8
	for uint64(differences|values[0])>>width != 0 {
		width *= 2
	}
	dst = append(dst, byte(width))
	for words := group * width / 64; len(values) >= group; values = values[group:] {
		for i := range words {
			var word uint64
			for ; i < group; i += words {
				word = word<<width | uint64(values[i])
			}
			dst = binary.LittleEndian.AppendUint64(dst, word)
		}
	}
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint32(dst, v)[:len(dst)+width/8]
	}
	return dst
}
