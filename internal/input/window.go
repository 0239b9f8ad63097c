package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/shardsmith/shardsmith/snapshot"
)

const (
	maxRecordBytes = snapshot.MaxRecordBytes
	// headBytes is how much of an input decides its format and a table's layout.
	headBytes = 64 << 10
	// windowBytes is the usual size of a read: few system calls, and it stays in the cache.
	windowBytes = 256 << 10
	// excerptBytes is how much of a record over the limit is kept as its raw text.
	excerptBytes = 1 << 10
)

// window slides over an input's text. Splitters look at data, ask for more until it holds a whole
// record, and advance past that. Slices of data stay valid until the next call of more.
type window struct {
	data     []byte         // read, and not yet passed
	place    snapshot.Place // of data[0]
	limit    int            // on the size of a record
	overlong bool           // the rest of the line belongs to a record that was refused

	ctx context.Context
	r   io.Reader
	buf []byte
	err error // what follows data: nil if there may be more, or io.EOF
}

func newWindow(ctx context.Context, name string, r io.Reader, limit int) *window {
	return &window{ctx: ctx, r: r, limit: limit, place: snapshot.Place{Input: name, Line: 1}}
}

// more lengthens data. It reports false if the text has ended or failed, or if data is already
// longer than a record and its line end can be.
func (w *window) more() bool {
	if w.err == nil {
		w.err = context.Cause(w.ctx)
	}
	room := w.limit + len("\r\n") + 1
	if w.err != nil || len(w.data) >= room {
		return false
	}
	size := max(headBytes, min(2*len(w.buf), windowBytes), 2*len(w.data))
	if size > room/2 {
		size = room
	}
	if size > len(w.buf) {
		w.buf = make([]byte, size)
	}
	kept := copy(w.buf, w.data)
	var n int
	n, w.err = readFull(w.r, w.buf[kept:])
	w.data = w.buf[:kept+n]
	return n > 0
}

// has reports whether data has, or can be given, n bytes.
func (w *window) has(n int) bool {
	for len(w.data) < n {
		if !w.more() {
			return false
		}
	}
	return true
}

// ended reports whether data reaches the proper end of the text.
func (w *window) ended() bool { return errors.Is(w.err, io.EOF) }

// failure returns the error that cut the text short, if any.
func (w *window) failure() error {
	if w.ended() {
		return nil
	}
	return w.err
}

// advance passes n bytes that hold the given number of line ends.
func (w *window) advance(n, lines int) {
	w.data = w.data[n:]
	w.place.Offset += int64(n)
	w.place.Line += int64(lines)
}

// take makes rec the next n bytes, without the white space at their end, and passes them.
func (w *window) take(rec *snapshot.Record, n int) {
	rec.Place, rec.Source = w.place, trimEnd(w.data[:n])
	w.advance(n, bytes.Count(w.data[:n], []byte{'\n'}))
	w.checkSize(rec)
}

// checkSize refuses rec if it is over the limit.
func (w *window) checkSize(rec *snapshot.Record) {
	if len(rec.Source) > w.limit {
		w.refuseSize(rec)
	}
}

// refuseLine makes rec the line that fills data. Its rest is skipped only if the caller reads on.
func (w *window) refuseLine(rec *snapshot.Record) {
	w.take(rec, len(w.data))
	w.refuseSize(rec)
	w.overlong = true
}

func (w *window) refuseSize(rec *snapshot.Record) {
	rec.Source = rec.Source[:min(len(rec.Source), excerptBytes)]
	rec.Err = fmt.Errorf("the record is larger than the limit of %d MiB", w.limit>>20)
}

// skipSpace passes white space and the byte-order marks that joined files have in their midst. It
// reports whether anything follows.
func (w *window) skipSpace() bool {
	for w.has(1) {
		switch c := w.data[0]; {
		case c == '\n':
			w.advance(1, 1)
		case isSpace(c):
			w.advance(1, 0)
		case c == byteOrderMark[0] && w.has(len(byteOrderMark)) && hasPrefix(w.data, byteOrderMark):
			w.advance(len(byteOrderMark), 0)
		default:
			return true
		}
	}
	return false
}

// lineEnd returns the index in data of the first line feed from index from on, or else len(data).
func (w *window) lineEnd(from int) int {
	for {
		if i := bytes.IndexByte(w.data[from:], '\n'); i >= 0 {
			return from + i
		}
		if from = len(w.data); !w.more() {
			return from
		}
	}
}

// skipLine passes the rest of the line, however long it is.
func (w *window) skipLine() {
	w.overlong = false
	for w.has(1) {
		if i := bytes.IndexByte(w.data, '\n'); i >= 0 {
			w.advance(i+1, 1)
			return
		}
		w.advance(len(w.data), 0)
	}
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func trimStart(b []byte) []byte {
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	return b
}

func trimEnd(b []byte) []byte {
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}
