package native

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync/atomic"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// A file is a body, and then the XXH3 of each page of the body as a uint64. The last page may be
// short. So the size of the file tells where the body ends, and a damaged checksum fails its page.
const (
	pageBits = 14
	pageSize = 1 << pageBits
	sumSize  = 8

	flushSize = 8 * pageSize // smaller writes are gathered
)

// pageWriter writes a file. Its first error sticks.
type pageWriter struct {
	out           io.Writer
	pending, sums []byte
	size          int // of the body so far
	err           error
}

func (w *pageWriter) Write(p []byte) (int, error) {
	n := len(p)
	if len(w.pending)+n >= flushSize {
		fill := -len(w.pending) & (pageSize - 1)
		whole := fill + (n-fill)&^(pageSize-1)
		w.pending = append(w.pending, p[:fill]...)
		w.writePages(w.pending)
		w.writePages(p[fill:whole])
		w.pending, p = w.pending[:0], p[whole:]
	}
	w.pending, w.size = append(w.pending, p...), w.size+n
	return n, w.err
}

func (w *pageWriter) writePages(pages []byte) {
	w.addSums(pages)
	w.send(pages)
}

func (w *pageWriter) addSums(pages []byte) {
	for at := 0; at < len(pages); at += pageSize {
		w.sums = binary.LittleEndian.AppendUint64(w.sums, xxh3.Hash(pages[at:min(at+pageSize, len(pages))]))
	}
}

func (w *pageWriter) send(p []byte) {
	if w.err == nil && len(p) > 0 {
		_, w.err = w.out.Write(p)
	}
}

// finish ends the body, and writes the checksums.
func (w *pageWriter) finish() error {
	w.addSums(w.pending)
	w.send(append(w.pending, w.sums...))
	return w.err
}

// file verifies each page when it is first touched.
type file struct {
	name       string
	body, sums []byte
	verified   []atomic.Uint64 // a bit for each page
}

func newFile(name string, data []byte) *file {
	pages := ceilDiv(len(data), pageSize+sumSize)
	size := max(len(data)-pages*sumSize, 0)
	return &file{name, data[:size], data[size:], make([]atomic.Uint64, pages/64+1)}
}

func (f *file) corrupt(format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", f.name, ErrCorrupt, fmt.Sprintf(format, args...))
}

// require raises an error unless a part of the file makes sense.
func (f *file) require(ok bool, part string) {
	if !ok {
		f.refuse(part)
	}
}

func (f *file) refuse(part string) { fault.Raise(f.corrupt("%s holds an impossible value", part)) }

// verify checks the pages from first to last.
func (f *file) verify(first, last uint) {
	for page := first; page <= last; page++ {
		word := &f.verified[page/64]
		switch rest := word.Load() >> (page % 64); {
		case rest == ^uint64(0)>>(page%64):
			page |= 63
		case rest&1 == 0:
			f.verifyPage(page)
		}
	}
}

func (f *file) verifyPage(page uint) {
	from := int(page) * pageSize
	to := min(from+pageSize, len(f.body))
	word, bit := &f.verified[page/64], uint64(1)<<(page%64)
	if xxh3.Hash(f.body[from:to]) != binary.LittleEndian.Uint64(f.sums[page*sumSize:]) {
		word.And(^bit)
		fault.Raise(f.corrupt("bytes %d to %d do not match their checksum", from, to))
	}
	word.Or(bit)
}

// section is a stretch of a file's body. At least [postings.Padding] bytes follow it.
type section struct {
	*file
	start, size int
}

// bytes returns the verified bytes [from, to) of the section. It is the only way to them.
func (s *section) bytes(from, to int) []byte {
	s.require(uint(to) <= uint(s.size) && uint(from) <= uint(to), "an offset")
	from, to = s.start+from, s.start+to
	if from < to {
		first, last := uint(from)>>pageBits, uint(to-1)>>pageBits
		unverified := ^(s.verified[first/64].Load() >> (first % 64))
		if n := last - first; n > 63 || unverified<<((63-n)%64) != 0 {
			s.verify(first, last)
		}
	}
	return s.body[from:to]
}

func (s *section) all() []byte { return s.bytes(0, s.size) }

// elements returns the elements [from, to) of a section that is an array.
func elements[T any](s *section, from, to int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	return cast[T](s.bytes(from*size, to*size))
}

// cast returns the memory of a slice as another type. Neither has pointers.
func cast[To, From any](s []From) []To {
	n := uintptr(len(s)) * unsafe.Sizeof(*new(From)) / unsafe.Sizeof(*new(To))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), n)
}

func ceilDiv(n, by int) int { return (n + by - 1) / by }
