package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/segmentio/asm/base64" // on amd64 ten times as fast as the standard library's
)

// The tasks of a job exchange lines:
//
//	key     a number of KeyDigits digits, and 3 characters that steer Hadoop's partitioner
//	tab
//	header  in base64: the CRC-32C of the job's ID and all that follows, the kind, and the shard, the part and
//	        the sequence number as little-endian integers of 4, 4 and 8 bytes
//	body    in base64: a segment.Batch in a line of records, and otherwise JSON; as an S2 block if the kind has the bit 128
//	newline
//
// The key's number is the shard's plus the number of reducers in a line of records, so that other lines sort first.
// Shards are numbered through all indices, in the order of their names. The plan has the format's version.

// KeyDigits is the length of the number that starts each line of a [Job].
const KeyDigits = 7

const (
	headerSize        = 21 // a multiple of 3, so that header and body are one base64 text
	encodedHeaderSize = headerSize / 3 * 4
	// maxLineBytes is the most that Hadoop takes.
	maxLineBytes = math.MaxInt32
	// pipeBuffer is the size of reads and writes.
	pipeBuffer = 256 << 10
)

type lineKind byte

const (
	scanLine    lineKind = 's' // a part's scanReport
	recordsLine lineKind = 'd' // records of a part for a shard; the sequence number is that of the first of them
	tallyLine   lineKind = 't' // a part's tally
	receiptLine lineKind = 'f' // a finishedShard; in place of a part, it has a random number for the attempt
	// rejectLine is the sentRejection of a mapper, and shardRejectLine that of an attempt at a shard. They count from 0.
	rejectLine      lineKind = 'r'
	shardRejectLine lineKind = 'q'
	failureLine     lineKind = 'x' // a failure

	compressed lineKind = 128
)

type header struct {
	kind        lineKind
	shard, part int
	sequence    int64
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (j *Job) checksum(header, body []byte) uint32 {
	return crc32.Update(crc32.Update(crc32.Checksum([]byte(j.ID), castagnoli), castagnoli, header[4:]), castagnoli, body)
}

// keyFor returns a key that starts with number, and that Hadoop gives to the reducer number%reducers.
func keyFor(number, reducers int) []byte {
	const base = 31 // of Hadoop's hash, so the characters after the number are the digits of what they add to it
	key, hash := fmt.Appendf(nil, "%0*d000", KeyDigits, number), uint32(1)
	for _, c := range key {
		hash = base*hash + uint32(c)
	}
	add := uint32(0)
	for int((hash+add)&math.MaxInt32)%reducers != number%reducers {
		add++ // at most twice as often as there are reducers
	}
	for i := len(key) - 1; add > 0; i, add = i-1, add/base {
		key[i] += byte(add % base)
	}
	return key
}

// lineWriter writes a task's output. Its first error sticks.
type lineWriter struct {
	job     *Job
	out     io.Writer
	keys    map[int][]byte
	waiting []byte
	err     error

	block    []byte
	leaveRaw int // so many more bodies
}

func (j *Job) newLineWriter(out io.Writer) *lineWriter {
	return &lineWriter{job: j, out: out, keys: map[int][]byte{}}
}

func (w *lineWriter) write(key int, h header, body []byte) {
	if w.keys[key] == nil {
		w.keys[key] = keyFor(key, max(w.job.Reducers, 1))
	}
	if block := w.compress(body); block != nil {
		h.kind, body = h.kind|compressed, block
	}
	head := append(make([]byte, 4, headerSize), byte(h.kind))
	head = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(head, uint32(h.shard)), uint32(h.part))
	head = binary.LittleEndian.AppendUint64(head, uint64(h.sequence))
	binary.LittleEndian.PutUint32(head, w.job.checksum(head, body))
	w.waiting = append(append(w.waiting, w.keys[key]...), '\t')
	w.waiting = append(appendBase64(appendBase64(w.waiting, head), body), '\n')
	if len(w.waiting) >= pipeBuffer/2 {
		_ = w.flush()
	}
}

const (
	// minRatio is the compression that saves more time in pipes than it takes. Logs have it, and prose does not.
	minRatio     = 3
	minBlock     = 1 << 10
	rawAfterMiss = 31
)

// compress returns nil if that is not worth its time.
func (w *lineWriter) compress(body []byte) []byte {
	if len(body) < minBlock || s2.MaxEncodedLen(len(body)) < 0 {
		return nil
	}
	if w.leaveRaw > 0 {
		w.leaveRaw--
		return nil
	}
	w.block = s2.Encode(w.block[:cap(w.block)], body) //nolint:staticcheck // Its successor would be one more module.
	if len(w.block)*minRatio > len(body) {
		w.leaveRaw = rawAfterMiss
	}
	return w.block
}

func appendBase64(dst, data []byte) []byte {
	start, size := len(dst), base64.StdEncoding.EncodedLen(len(data))
	dst = slices.Grow(dst, size+1)[:start+size]
	base64.StdEncoding.Encode(dst[start:], data)
	return dst
}

func (w *lineWriter) writeJSON(key int, h header, v any) {
	if body, err := json.Marshal(v); err == nil {
		w.write(key, h, body)
	} else if w.err == nil {
		w.err = err
	}
}

func (w *lineWriter) flush() error {
	if w.err == nil && len(w.waiting) > 0 {
		_, w.err = w.out.Write(w.waiting)
	}
	w.waiting = w.waiting[:0]
	return w.err
}

var errBadLine = errors.New("it is damaged or cut off, or not the output of a task of this plan")

// lineReader reads what tasks have written.
type lineReader struct {
	job                     *Job
	in                      *bufio.Reader
	long, decoded, expanded []byte
}

// readLines visits each line. The body is valid until visit returns.
func (j *Job) readLines(ctx context.Context, in io.Reader, visit func(h header, body []byte) error) error {
	r := &lineReader{job: j, in: bufio.NewReaderSize(in, 2*pipeBuffer)}
	for number := 1; ctx.Err() == nil; number++ {
		line, err := r.next()
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		h, body, err := r.decode(line)
		if err != nil {
			return fmt.Errorf("line %d of the tasks' output: %w", number, err)
		}
		if err := visit(h, body); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (r *lineReader) next() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	for r.long = append(r.long[:0], line...); errors.Is(err, bufio.ErrBufferFull); r.long = append(r.long, line...) {
		if len(r.long) >= maxLineBytes-2*pipeBuffer {
			return nil, fmt.Errorf("a line of the tasks' output is longer than %d bytes", maxLineBytes)
		}
		line, err = r.in.ReadSlice('\n')
	}
	return r.long, err
}

func (r *lineReader) decode(line []byte) (h header, body []byte, err error) {
	_, text, _ := bytes.Cut(bytes.TrimRight(line, "\t\r\n"), []byte("\t"))
	if len(text) < encodedHeaderSize {
		return h, nil, errBadLine
	}
	r.decoded = slices.Grow(r.decoded[:0], len(text))[:len(text)]
	n, err := base64.StdEncoding.Decode(r.decoded, text)
	if err != nil || n < headerSize {
		return h, nil, errBadLine
	}
	head, body := r.decoded[:headerSize], r.decoded[headerSize:n]
	if binary.LittleEndian.Uint32(head) != r.job.checksum(head, body) {
		return h, nil, errBadLine
	}
	if lineKind(head[4])&compressed != 0 {
		if r.expanded, err = s2.Decode(r.expanded[:cap(r.expanded)], body); err != nil {
			return h, nil, errBadLine
		}
		body = r.expanded
	}
	number := func(at int) int { return int(binary.LittleEndian.Uint32(head[at:]) & math.MaxInt32) }
	return header{lineKind(head[4]) &^ compressed, number(5), number(9), int64(binary.LittleEndian.Uint64(head[13:]))}, body, nil
}
