// Package scratch answers: where do arrays live whose size follows the data?
//
// They live in memory as long as a budget lasts, and after that in mapped temporary files, which
// the operating system can page out. Either way they are plain slices, outside the Go heap.
package scratch

import (
	"errors"
	"fmt"
	"sync"
)

// fileSize is the size of one temporary file, which takes disk space only as it is written.
const fileSize = 1 << 30

// Pool is a memory budget, and a folder for what exceeds it. It is safe for concurrent use.
type Pool struct {
	dir    string
	onFail func(error)

	mu     sync.Mutex
	memory *region
	files  []*region
}

// NewPool returns a pool of budget bytes that spills into dir.
//
// If it cannot spill, as on a full disk, it calls onFail and serves that request from the heap.
// So allocation needs no error check, and onFail should stop the work.
func NewPool(budget int, dir string, onFail func(error)) (*Pool, error) {
	memory, err := newMemoryRegion(max(budget, chunkSize))
	if err != nil {
		return nil, fmt.Errorf("reserve %d bytes of memory: %w", budget, err)
	}
	return &Pool{dir: dir, onFail: onFail, memory: memory}, nil
}

// Close frees all that the pool's arenas have handed out, which must not be touched again.
func (p *Pool) Close() error {
	err := p.memory.close()
	for _, r := range p.files {
		err = errors.Join(err, r.close())
	}
	return err
}

func (p *Pool) fail(err error) { p.onFail(fmt.Errorf("spill to the temporary folder: %w", err)) }

// allocate finds room for size bytes. Data that will only be read spills cheaply, so it leaves the
// last quarter of the memory to arrays that will be written.
func (p *Pool) allocate(size int, readOnly bool) (extent, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := len(p.memory.bytes)
	if readOnly {
		limit -= limit / 4
	}
	if e, ok := p.memory.allocate(size, limit); ok {
		return e, nil
	}
	for _, r := range p.files {
		if e, ok := r.allocate(size, len(r.bytes)); ok {
			return e, nil
		}
	}
	r, err := newFileRegion(p.dir, max(size, fileSize))
	if err != nil {
		return extent{}, err
	}
	p.files = append(p.files, r)
	e, _ := r.allocate(size, len(r.bytes))
	return e, nil
}

func (p *Pool) release(extents []extent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	changed := map[*region]bool{}
	for _, e := range extents {
		e.region.free = append(e.region.free, e.span)
		changed[e.region] = true
	}
	for r := range changed {
		r.coalesce()
	}
}
