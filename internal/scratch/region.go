package scratch

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
)

// region is one mapping, of memory or of a temporary file.
type region struct {
	bytes mmap.MMap
	file  *os.File // nil for memory
	free  []span   // in order
	// tooLarge, unless it is 0, is a size that has found no room since the last release.
	tooLarge int
	writers  atomic.Int32
	touched  int // the bytes from here on have never been handed out
}

type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

// extent is a part of a region.
type extent struct {
	region *region
	span
	fresh bool // never handed out before, so it holds zeroes
}

func newMemoryRegion(size int) (*region, error) {
	bytes, err := mmap.MapRegion(nil, size, mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return nil, err
	}
	PreferHugePages(bytes)
	return &region{bytes: bytes, free: []span{{0, size}}}, nil
}

func newFileRegion(dir string, size int) (*region, error) {
	file, err := os.CreateTemp(dir, "shardsmith-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a kill leaves it behind
	r := &region{file: file, free: []span{{0, size}}}
	if err = file.Truncate(int64(size)); err == nil {
		r.bytes, err = mmap.MapRegion(file, size, mmap.RDWR, 0, 0)
	}
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *region) close() (err error) {
	if r.bytes != nil {
		err = r.bytes.Unmap()
	}
	if r.file != nil {
		err = errors.Join(err, r.file.Close())
		_ = os.Remove(r.file.Name())
	}
	return err
}

// allocate takes the first size free bytes that end by limit, so used pages serve before new ones.
func (r *region) allocate(size, limit int) (extent, bool) {
	if r.tooLarge > 0 && size >= r.tooLarge {
		return extent{}, false
	}
	for i := range r.free {
		if free := &r.free[i]; free.size() >= size && free.start+size <= limit {
			e := extent{r, span{free.start, free.start + size}, free.start >= r.touched}
			free.start, r.touched = e.end, max(r.touched, e.end)
			return e, true
		}
	}
	if limit == len(r.bytes) {
		r.tooLarge = size
	}
	return extent{}, false
}

// coalesce puts the free spans in order, and joins neighbours.
func (r *region) coalesce() {
	slices.SortFunc(r.free, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := r.free[:0]
	for _, s := range r.free {
		switch last := len(joined) - 1; {
		case s.size() == 0:
		case last >= 0 && joined[last].end == s.start:
			joined[last].end = s.end
		default:
			joined = append(joined, s)
		}
	}
	r.free, r.tooLarge = joined, 0
}

func (r *region) isEmpty() bool { return len(r.free) == 1 && r.free[0].size() == len(r.bytes) }

// cut takes the first size bytes off e.
func (e *extent) cut(size int) extent {
	e.start += size
	return extent{e.region, span{e.start - size, e.start}, e.fresh}
}

var zeroes [256 << 10]byte

// fill writes content to the start of e, or zeroes to all of it if content is nil.
// A file is filled by writing, which reports a full disk as an error where a mapping would fault.
func (e extent) fill(content []byte) (err error) {
	r := e.region
	r.writers.Add(1)
	defer r.writers.Add(-1)
	switch {
	case r.file != nil && content != nil:
		_, err = r.file.WriteAt(content, int64(e.start))
	case r.file != nil:
		for at := e.start; at < e.end && err == nil; at += len(zeroes) {
			_, err = r.file.WriteAt(zeroes[:min(len(zeroes), e.end-at)], int64(at))
		}
	case content != nil:
		copy(r.bytes[e.start:], content)
	case !e.fresh:
		clear(r.bytes[e.start:e.end])
	}
	return err
}
