package lucene

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// idBytes is the size of the id of a segment or a commit.
const idBytes = 16

// input is some bytes of a file being read. It raises an error that names the file if they run out.
type input struct {
	name string
	rest []byte
}

// file is a file of a shard being read.
type file struct {
	name string
	*io.SectionReader
}

// read returns size bytes from offset on, in buffer if they fit.
func (f file) read(buffer []byte, offset, size int64) *input {
	in := &input{name: f.name}
	in.require(offset >= 0 && size >= 0 && size <= f.Size()-offset)
	in.rest = resize(buffer, int(size))
	if n, err := f.ReadAt(in.rest, offset); n < len(in.rest) {
		fault.Raise(fmt.Errorf("%s: %w", f.name, err))
	}
	return in
}

func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}

func (in *input) require(ok bool) {
	if !ok {
		in.fail()
	}
}

// fail stands apart so that require is inlined.
//
//go:noinline
func (in *input) fail() { fault.Raise(fmt.Errorf("%s is damaged", in.name)) }

// support refuses a feature unless ok.
func (in *input) support(ok bool, format string, args ...any) {
	if !ok {
		fault.Raise(fmt.Errorf("%s: %s, which shardsmith cannot read", in.name, fmt.Sprintf(format, args...)))
	}
}

func (in *input) take(n int) []byte {
	in.require(n >= 0 && n <= len(in.rest))
	taken := in.rest[:n:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *input) byte() int       { return int(in.take(1)[0]) }
func (in *input) int32() int      { return int(int32(binary.LittleEndian.Uint32(in.take(4)))) }
func (in *input) int64() int64    { return int64(binary.LittleEndian.Uint64(in.take(8))) }
func (in *input) bigInt32() int   { return int(int32(binary.BigEndian.Uint32(in.take(4)))) }
func (in *input) bigInt64() int64 { return int64(binary.BigEndian.Uint64(in.take(8))) }
func (in *input) string() string  { return string(in.take(in.vint())) }

func (in *input) vlong() uint64 {
	v, n := binary.Uvarint(in.rest)
	in.require(n > 0)
	in.rest = in.rest[n:]
	return v
}

func (in *input) vint() int {
	if len(in.rest) > 0 && in.rest[0] < 0x80 {
		v := in.rest[0]
		in.rest = in.rest[1:]
		return int(v)
	}
	v := in.vlong()
	in.require(v <= math.MaxInt32)
	return int(v)
}

func (in *input) stringMap() map[string]string {
	m := map[string]string{}
	for range in.vint() {
		key := in.string()
		m[key] = in.string()
	}
	return m
}

func (in *input) skipStrings() {
	for range in.vint() {
		in.take(in.vint())
	}
}

func (in *input) anyHeader() (format string, version int) {
	in.require(uint32(in.bigInt32()) == headerMagic)
	format, version = in.string(), in.bigInt32()
	in.take(idBytes)
	in.take(in.byte())
	return format, version
}

func (in *input) knownFormat(known bool, format string, version int) {
	in.support(known, "it has version %d of the format %.60q", version, format)
}

// header reads a file's header, which must be that of one version of a format.
func (in *input) header(format string, version int) *input {
	gotFormat, gotVersion := in.anyHeader()
	in.knownFormat(gotFormat == format && gotVersion == version, gotFormat, gotVersion)
	return in
}

// requirePacked checks that the input holds n values of a width.
func (in *input) requirePacked(n, width int) {
	in.require(width <= 64 && width == packedWidth(1<<width-1) && (n*width+7)/8 <= len(in.rest))
}

// unpack returns value i of a packed array that has been checked.
func (in *input) unpack(i, width int) uint64 {
	from := in.rest[i*width>>3:]
	if len(from) < 8 {
		var word [8]byte
		copy(word[:], from)
		from = word[:]
	}
	return binary.LittleEndian.Uint64(from) >> (i * width & 7) & (1<<width - 1)
}

// monotonic is an array that writeMonotonic wrote.
type monotonic struct {
	shift      int
	meta, data input
}

func (in *input) monotonic(n int64, shift int) monotonic {
	in.require(shift > 0 && shift < 32 && n >= 0 && n <= math.MaxInt32+1)
	blocks := int((n + 1<<shift - 1) >> shift)
	return monotonic{shift: shift, meta: input{in.name, in.take(blocks * monotonicBlockBytes)}}
}

const monotonicBlockBytes = 8 + 4 + 8 + 1

// at is a method of a copy, whose inputs it may move.
func (m monotonic) at(i int) int64 {
	m.meta.take(i >> m.shift * monotonicBlockBytes)
	i %= 1 << m.shift
	start, slope := m.meta.int64(), math.Float32frombits(uint32(m.meta.int32()))
	m.data.take(int(m.meta.int64()))
	width := m.meta.byte()
	m.data.requirePacked(i+1, width)
	return start + int64(slope*float32(i)) + int64(m.data.unpack(i, width))
}
