package input

import (
	"context"
	"io"
	"sync"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

// A reader that runs ahead has up to aheadChunks chunks, which start small for small files' sake.
const (
	aheadChunks   = 4
	minChunkBytes = 32 << 10
	maxChunkBytes = 512 << 10
)

type chunk struct {
	data []byte
	err  error // what follows data
}

type aheadReader struct {
	ctx     context.Context
	filled  chan chunk
	free    chan []byte
	current chunk
	used    int // of current.data
}

// readAhead reads r on another goroutine until ctx ends. The returned reader gives up at that
// moment too, even if r blocks.
func readAhead(ctx context.Context, running *sync.WaitGroup, r io.Reader) io.Reader {
	a := &aheadReader{ctx: ctx, filled: make(chan chunk, aheadChunks), free: make(chan []byte, aheadChunks)}
	for range aheadChunks - 1 { // The last one is current.
		a.free <- nil
	}
	running.Go(func() {
		for size := minChunkBytes; ; size = min(2*size, maxChunkBytes) {
			buf, _, err := parallel.Receive(ctx, a.free)
			if err != nil {
				return
			}
			if cap(buf) < size {
				buf = make([]byte, size)
			}
			n, err := readFull(r, buf[:size])
			if parallel.Send(ctx, a.filled, chunk{buf[:n], err}) != nil || err != nil {
				return
			}
		}
	})
	return a
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for a.used == len(a.current.data) {
		if a.current.err != nil {
			return 0, a.current.err
		}
		a.free <- a.current.data
		next, _, err := parallel.Receive(a.ctx, a.filled)
		if err != nil {
			next.err = err
		}
		a.current, a.used = next, 0
	}
	n := copy(p, a.current.data[a.used:])
	a.used += n
	return n, nil
}

// readFull fills buf unless r ends or fails. Unlike io.ReadFull it returns r's own error, so that
// the end of the input differs from a decompressor's io.ErrUnexpectedEOF.
func readFull(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var read int
		read, err = r.Read(buf[n:])
		n += read
	}
	return n, err
}
