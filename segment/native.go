package segment

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/cespare/xxhash/v2"
)

// A native segment is one file:
//
//	header     "SSEG", format version as a little-endian uint32
//	blocks     each a payload, then its xxHash64 as a little-endian uint64
//	trailer    the offset of the last block, the directory, as a little-endian uint64
//
// Within payloads, numbers are uvarints, bytes follow their length, and a block is referred to by
// its offset and the length of its payload. A sorted term is the length that it shares with the one
// before it, and the bytes that follow. The directory holds:
//
//	documents, stored size, stored index block, field count
//	for each field: ID, name, Postings, Norms, Column, DocValues, Points,
//	                term index block, norms block, column block
//
// The other blocks are described beside their code.
const (
	nativeMagic   = "SSEG"
	nativeVersion = 1

	headerSize   = 8
	checksumSize = 8
	trailerSize  = 8
)

// ErrCorrupt is the cause of every error about a damaged segment.
var ErrCorrupt = errors.New("the segment is damaged")

type blockRef struct{ offset, size int }

// encoder builds a payload.
type encoder []byte

func (e *encoder) int(n int)      { *e = binary.AppendUvarint(*e, uint64(n)) }
func (e *encoder) signed(n int64) { *e = binary.AppendVarint(*e, n) }
func (e *encoder) bytes(b []byte) { *e = appendSection(*e, b) }

func (e *encoder) bool(b bool) {
	if *e = append(*e, 0); b {
		(*e)[len(*e)-1] = 1
	}
}

func (e *encoder) ref(r blockRef) {
	e.int(r.offset)
	e.int(r.size)
}

func (e *encoder) sortedTerm(previous, term []byte) {
	shared := 0
	for shared < min(len(previous), len(term)) && previous[shared] == term[shared] {
		shared++
	}
	e.int(shared)
	e.bytes(term[shared:])
}

// decoder reads a payload. After the first impossible value it is bad, and reads zeroes.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) fail() { d.rest, d.bad = nil, true }

func (d *decoder) uint64() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// upTo reads a number from 0 to limit.
func (d *decoder) upTo(limit int) int {
	n := d.uint64()
	if limit < 0 || n > uint64(limit) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) int() int   { return d.upTo(math.MaxInt >> 1) }
func (d *decoder) bool() bool { return d.upTo(1) == 1 }

// count reads the number of things that follow, each of which takes at least a byte.
func (d *decoder) count() int { return d.upTo(len(d.rest) - 1) }

func (d *decoder) signed() int64 {
	n := d.uint64()
	return int64(n>>1) ^ -int64(n&1)
}

func (d *decoder) bytes() []byte {
	n := d.count()
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) ref() blockRef { return blockRef{d.int(), d.int()} }

// sortedTerm turns the previous term into the next, in place.
func (d *decoder) sortedTerm(previous []byte) []byte {
	shared := d.upTo(len(previous))
	return append(previous[:shared], d.bytes()...)
}

// blockWriter writes a file's blocks. Its first error sticks, and Flush returns it.
type blockWriter struct {
	*bufio.Writer
	start, offset int // of the current block, and of the next byte
	digest        *xxhash.Digest
}

func newBlockWriter(w io.Writer) *blockWriter {
	b := &blockWriter{bufio.NewWriterSize(w, 128<<10), headerSize, headerSize, xxhash.New()}
	_, _ = b.Write(binary.LittleEndian.AppendUint32([]byte(nativeMagic), nativeVersion))
	return b
}

// drain moves e to the current block.
func (b *blockWriter) drain(e *encoder) {
	_, _ = b.Write(*e)
	_, _ = b.digest.Write(*e)
	b.offset += len(*e)
	*e = (*e)[:0]
}

// finish drains e and ends the current block.
func (b *blockWriter) finish(e *encoder) blockRef {
	b.drain(e)
	ref := blockRef{b.start, b.offset - b.start}
	_, _ = b.Write(binary.LittleEndian.AppendUint64(b.AvailableBuffer(), b.digest.Sum64()))
	b.offset += checksumSize
	b.start = b.offset
	b.digest.Reset()
	return ref
}
