// Package scratch answers: where do arrays live whose size follows the data?
//
// They live in memory as long as a budget lasts, and after that in mapped temporary files, which
// the operating system can page out. Either way they are plain slices, outside the Go heap.
package scratch

import (
	"fmt"
	"slices"
	"sync"
)

const (
	// fileSize is the size of one temporary file, which takes disk space only as it is written.
	fileSize = 512 << 20
	// spareBytes is how much disk space an empty file may hold on to.
	spareBytes = 64 << 20
)

// Pool is a memory budget, and a folder for what exceeds it. It is safe for concurrent use.
type Pool struct {
	dir    string
	onFail func(error)

	mu     sync.Mutex
	memory *region
	files  []*region

	background sync.WaitGroup // deleting files, which can take a while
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
func (p *Pool) Close() {
	for _, r := range p.files {
		p.discard(r)
	}
	_ = p.memory.close()
	p.background.Wait()
}

// discard closes a file whose content nobody needs, and so nobody needs to hear of a failure.
func (p *Pool) discard(r *region) { p.background.Go(func() { _ = r.close() }) }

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
		// A file takes one write at a time, so each writer is better off with its own.
		if r.writers.Load() > 0 {
			continue
		}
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
		if r.coalesce(); r.file != nil && r.isEmpty() && r.touched > spareBytes {
			p.files = slices.DeleteFunc(p.files, func(other *region) bool { return other == r })
			p.discard(r)
		}
	}
}
