// Package wire answers: how are numbers, texts and bytes packed into a message between nodes?
//
// A number is a varint. Text and bytes follow their length.
package wire

import (
	"encoding/binary"
	"errors"
	"strings"
)

// ErrMalformed is the error of a message that cannot be read.
var ErrMalformed = errors.New("a message is malformed")

// Append appends numbers.
func Append(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// AppendSized appends text or bytes.
func AppendSized[T ~string | ~[]byte](dst []byte, v T) []byte {
	return append(binary.AppendVarint(dst, int64(len(v))), v...)
}

// Flag returns the number of a truth.
func Flag(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

// Reader takes a message apart. After a fault it returns zeros, and [Reader.End] an error.
type Reader struct {
	Rest   []byte
	texts  strings.Builder
	broken bool
	room   int // for plain data
}

// Fail marks the message as malformed.
func (r *Reader) Fail() { r.Rest, r.broken = nil, true }

// Failed reports whether the message has been found malformed so far.
func (r *Reader) Failed() bool { return r.broken }

// End says whether the message was sound, and has been read to its end.
func (r *Reader) End() error {
	if r.broken || len(r.Rest) > 0 {
		return ErrMalformed
	}
	return nil
}

// Number reads a number.
func (r *Reader) Number() int64 {
	n, size := binary.Varint(r.Rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.Rest = r.Rest[size:]
	return n
}

// Flag reads a truth.
func (r *Reader) Flag() bool { return r.Number() != 0 }

// Count reads how many things follow, of which each has at least so many bytes.
func (r *Reader) Count(least int) int {
	n := r.Number()
	if n < 0 || n > int64(len(r.Rest)/least) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes returns a part of the message, or nil if it is empty.
func (r *Reader) Bytes() (v []byte) {
	if n := r.Count(1); n > 0 {
		v, r.Rest = r.Rest[:n:n], r.Rest[n:]
	}
	return v
}

// Text returns a copy. Those of a message share a few allocations.
func (r *Reader) Text() string {
	start := r.texts.Len()
	r.texts.Write(r.Bytes())
	return r.texts.String()[start:]
}
