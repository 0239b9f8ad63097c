package lucene

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
)

// Every Lucene file starts with a header and ends with a footer, both big-endian:
//
//	header  magic int32, format name (vint length, bytes), version int32,
//	        segment id (16 bytes), suffix (length byte, bytes)
//	footer  ^magic int32, 0 int32, CRC-32 of all that comes before it as int64
const headerMagic uint32 = 0x3fd76c17

// appendFormat appends the start of a header, which also stands alone inside some files.
func appendFormat(dst []byte, format string, version uint32) []byte {
	dst = appendString(binary.BigEndian.AppendUint32(dst, headerMagic), format)
	return binary.BigEndian.AppendUint32(dst, version)
}

func appendHeader(dst []byte, format string, version uint32, id [16]byte, suffix string) []byte {
	dst = append(appendFormat(dst, format, version), id[:]...)
	return append(append(dst, byte(len(suffix))), suffix...)
}

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// appendStrings appends a set of strings.
func appendStrings(dst []byte, set ...string) []byte { return appendGroups(dst, 1, set) }

// appendMap appends a map of strings, given as keys and values in turn.
func appendMap(dst []byte, pairs ...string) []byte { return appendGroups(dst, 2, pairs) }

func appendGroups(dst []byte, size int, all []string) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(all)/size))
	for _, s := range all {
		dst = appendString(dst, s)
	}
	return dst
}

// outputBuffer is small enough to stay in the processor's cache between filling and writing.
const outputBuffer = 128 << 10

// output is a file being written. Its first error sticks, and close returns it.
type output struct {
	// buf takes small values by appending; a loop that does so calls drain now and then.
	buf     []byte
	file    io.WriteCloser
	written int64
	crc     uint32
	err     error
}

// offset returns the position in the file of the next byte.
func (o *output) offset() int64 { return o.written + int64(len(o.buf)) }

// These append small values to buf. Those of fixed width are little-endian.
func (o *output) putByte(v byte)   { o.buf = append(o.buf, v) }
func (o *output) putInt16(v int)   { o.buf = binary.LittleEndian.AppendUint16(o.buf, uint16(v)) }
func (o *output) putInt32(v int)   { o.buf = binary.LittleEndian.AppendUint32(o.buf, uint32(v)) }
func (o *output) putInt64(v int64) { o.buf = binary.LittleEndian.AppendUint64(o.buf, uint64(v)) }
func (o *output) putVint(v int)    { o.buf = binary.AppendUvarint(o.buf, uint64(v)) }

// putExtent appends where a part of data starts, and its length so far.
func (o *output) putExtent(data *output, start int64) {
	o.putInt64(start)
	o.putInt64(data.offset() - start)
}

// write appends p, without copying it if it is large.
func (o *output) write(p []byte) {
	if len(p) < outputBuffer/2 {
		o.buf = append(o.buf, p...)
		o.drain()
		return
	}
	o.flush()
	o.send(p)
}

// drain writes buf out if it is full.
func (o *output) drain() {
	if len(o.buf) >= outputBuffer {
		o.flush()
	}
}

func (o *output) flush() {
	o.send(o.buf)
	o.buf = o.buf[:0]
}

func (o *output) send(p []byte) {
	o.written += int64(len(p))
	if o.err == nil && len(p) > 0 {
		o.crc = crc32.Update(o.crc, crc32.IEEETable, p)
		_, o.err = o.file.Write(p)
	}
}

// footerSize is what close adds to the file.
const footerSize = 16

// close writes the footer and closes the file.
func (o *output) close() error {
	o.buf = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(o.buf, ^headerMagic), 0)
	o.buf = binary.BigEndian.AppendUint64(o.buf, uint64(crc32.Update(o.crc, crc32.IEEETable, o.buf)))
	o.flush()
	o.abandon()
	return o.err
}

// abandon closes the file as it is, if it is still open.
func (o *output) abandon() {
	if o.file != nil {
		o.err = cmp.Or(o.err, o.file.Close())
	}
	o.file, o.buf = nil, nil
}

// closeOutputs closes the files, and returns the first error.
func closeOutputs(files ...*output) (err error) {
	for _, o := range files {
		err = cmp.Or(err, o.close())
	}
	return err
}
