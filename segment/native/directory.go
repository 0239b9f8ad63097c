package native

import (
	"encoding/binary"
	"math"
)

// The body of a file is:
//
//	header     "SSEG", and the format's version as a uint32
//	sections   one after another
//	directory  uvarints that describe the sections, in their order
//	footer     zeroes, and the directory's offset as a uint64
//
// The directory has only the size of each section, so a part of a segment can be encoded before its
// place is known. Numbers of fixed size are little-endian.
const (
	magic      = "SSEG"
	version    = 1
	headerSize = 8
	footerSize = 64 // which is also the padding after the last section
)

// layout is some sections, and their part of the directory.
type layout struct {
	sections [][]byte
	entries  []byte
}

func (l *layout) uint64(n uint64) { l.entries = binary.AppendUvarint(l.entries, n) }
func (l *layout) int(n int)       { l.uint64(uint64(n)) }

func (l *layout) bool(b bool) {
	if l.entries = append(l.entries, 0); b {
		l.entries[len(l.entries)-1] = 1
	}
}

// bytes puts b into the directory itself.
func (l *layout) bytes(b []byte) {
	l.int(len(b))
	l.entries = append(l.entries, b...)
}

func (l *layout) section(b []byte) {
	l.int(len(b))
	l.sections = append(l.sections, b)
}

func (l *layout) append(other *layout) {
	l.sections, l.entries = append(l.sections, other.sections...), append(l.entries, other.entries...)
}

// directory reads what a [layout] wrote.
type directory struct {
	*file
	rest       []byte
	next, last int // where the next section starts, and where the last one ends
}

func (d *directory) check(ok bool) { d.require(ok, "the directory") }

func (d *directory) uint64() uint64 {
	n, size := binary.Uvarint(d.rest)
	d.check(size > 0)
	d.rest = d.rest[size:]
	return n
}

// upTo reads a number from 0 to limit.
func (d *directory) upTo(limit int) int {
	n := d.uint64()
	d.check(n <= uint64(limit))
	return int(n)
}

func (d *directory) int() int   { return d.upTo(math.MaxInt >> 8) }
func (d *directory) bool() bool { return d.upTo(1) == 1 }

func (d *directory) bytes() []byte {
	n := d.int()
	d.check(n <= len(d.rest))
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func (d *directory) section() section {
	s := section{d.file, d.next, d.upTo(d.last - d.next)}
	d.next += s.size
	return s
}

// sized reads a section whose size is known.
func (d *directory) sized(size int) section {
	s := d.section()
	d.check(s.size == size)
	return s
}
