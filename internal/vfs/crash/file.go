package crash

import (
	"io"
	"io/fs"
	"slices"
)

type file struct {
	p      *process
	node   *node
	path   string
	size   int
	closed bool
}

func (f *file) call(op string, work func() error, partly func()) error {
	return f.p.call(op, f.path, func() error {
		if f.closed {
			return fs.ErrClosed
		}
		return work()
	}, partly)
}

func (f *file) Size() int64 { return int64(f.size) }

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.call("read", func() error {
		n = copy(p, f.node.data[min(int(offset), len(f.node.data)):])
		return nil
	}, nil)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	put := func(size int) {
		if n = size; n > 0 {
			f.node.write(write{offset: int(offset), bytes: slices.Clone(p[:n])})
		}
	}
	err = f.call("write", func() error {
		growth := max(int(offset)+len(p)-len(f.node.data), 0)
		if excess := growth - f.p.room; f.p.full && excess > 0 {
			put(max(len(p)-excess, 0))
			f.p.room = 0
			return ErrFull
		}
		put(len(p))
		f.p.room -= growth
		return nil
	}, func() { put(f.p.random.IntN(len(p) + 1)) })
	return n, err
}

func (f *file) Truncate(size int64) error {
	return f.call("truncate", func() error {
		f.node.write(write{offset: int(size), truncate: true})
		return nil
	}, nil)
}

// Sync covers only the writes that came before it.
func (f *file) Sync() error {
	var last *write
	err := f.call("sync", func() error {
		if writes := f.node.writes; len(writes) > 0 {
			last = writes[len(writes)-1]
		}
		return nil
	}, func() {
		if f.p.fault == Failure {
			f.node.failSync(f.p.random)
		}
	})
	if err != nil {
		return err
	}
	if f.p.DuringSync != nil {
		f.p.DuringSync()
	}
	f.p.mu.Lock()
	defer f.p.mu.Unlock()
	if f.p != f.p.process {
		return &fs.PathError{Op: "sync", Path: f.path, Err: ErrDead}
	}
	f.node.syncUpTo(last)
	return nil
}

// Close releases the file even if it fails.
func (f *file) Close() error {
	release := func() {
		f.closed = true
		f.p.handles--
	}
	return f.call("close", func() error {
		release()
		return nil
	}, release)
}
