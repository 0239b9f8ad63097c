// Package stored answers: how are stored values kept small, so that any one document is quick to read?
//
// Documents lie in stretches of about 2 MiB, and those are cut into blocks of one or a few whole documents.
// Blocks are small, so that little is decompressed in vain, and still compress well because they share
// a dictionary and Huffman codes. Fixed-size numbers are little-endian.
//
//	section  stretches; for each of them and for the end: first document u32, offset u64;
//	         the size of all documents u64; the number of stretches u32
//	stretch  head, blocks, 8 bytes of padding
//	head     the number of blocks u32, the size of the dictionary u32;
//	         for each 64 documents: a bit for those that start a block u64, as the first does, and the
//	         blocks before them u32; for each block and for the end: its offset in the stretch u32;
//	         the dictionary; the code lengths of each stream
//
// A stretch too small to gain from all that has no dictionary and no codes, and its blocks are plain.
package stored

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
)

const (
	stretchBytes = 2 << 20
	// maxDocumentBytes keeps the offsets in a stretch within 32 bits.
	maxDocumentBytes = math.MaxInt32 - 2*stretchBytes

	stretchEntryBytes = 12
	trailerBytes      = 12
)

// piece is a finished stretch.
type piece struct {
	bytes       []byte
	docs, plain int
}

var pieces = sync.Pool{New: func() any { return new(piece) }}

// Write writes the stored values of src to w, compressing on up to workers goroutines.
// It reads each document once.
func Write(ctx context.Context, w io.Writer, src segment.Source, workers int) error {
	var table []byte
	var docs, offset, plain int
	addEntry := func() {
		table = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(table, uint32(docs)), uint64(offset))
	}
	consume := func(p *piece) error {
		defer pieces.Put(p)
		addEntry()
		docs, offset, plain = docs+p.docs, offset+len(p.bytes), plain+p.plain
		_, err := w.Write(p.bytes)
		return err
	}
	var err error
	if total, tasks := src.Docs(), int(src.StoredSize()/stretchBytes)+1; tasks == 1 {
		err = compress(src, 0, total, consume)
	} else {
		err = parallel.Ordered(ctx, max(workers, 1), tasks, func(_, task int, emit func(*piece) error) error {
			return compress(src, task*total/tasks, (task+1)*total/tasks, emit)
		}, consume)
	}
	if err != nil {
		return err
	}
	if docs != src.Docs() {
		return fmt.Errorf("the segment gave stored values for %d documents instead of %d", docs, src.Docs())
	}
	stretches := len(table) / stretchEntryBytes
	addEntry()
	_, err = w.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(table, uint64(plain)), uint32(stretches)))
	return err
}

// compress emits the documents in [from, to): as one stretch, unless they are larger than most.
func compress(src segment.Source, from, to int, emit func(*piece) error) error {
	if from == to {
		return nil
	}
	c := newCompressor(src.StoredSize())
	defer c.release()
	err := src.Stored(from, to, func(values []segment.StoredValue) error {
		if size := c.add(values); size > maxDocumentBytes {
			return fmt.Errorf("a document stores %d bytes, but the limit is %d", size, maxDocumentBytes)
		}
		if len(c.plain) < stretchBytes*3/2 {
			return nil
		}
		return emit(c.finish())
	})
	if err != nil || len(c.docs) == 0 {
		return err
	}
	return emit(c.finish())
}
