package vfs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
)

// Memory returns an empty folder on the Go heap.
func Memory() Dir { return memory{new(sync.Mutex), &node{entries: map[string]*node{}}, nil} }

type memory struct {
	mu    *sync.Mutex // guards every node
	root  *node
	steps []string // from the root
}

// node is a folder if it has a map of entries, or else a file.
type node struct {
	entries map[string]*node
	data    []byte
	locked  bool
}

func (m memory) Path(name string) string { return path.Join("(memory)", path.Join(m.steps...), name) }

func (m memory) Sub(name string) Dir { return memory{m.mu, m.root, append(slices.Clip(m.steps), name)} }

// with gives the folder's entries to work, under the lock, and has an error name its place.
func (m memory) with(op, name string, work func(entries map[string]*node) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err, dir := fs.ErrNotExist, m.root
	for _, step := range m.steps {
		if dir = dir.entries[step]; dir == nil {
			break
		}
	}
	if dir != nil && dir.entries != nil {
		err = work(dir.entries)
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: m.Path(name), Err: err}
	}
	return nil
}

func (m memory) Create(name string) (file File, err error) {
	err = m.with("create", name, func(entries map[string]*node) error {
		if entries[name] != nil {
			return fs.ErrExist
		}
		entries[name] = new(node)
		file = &memoryFile{m.mu, entries[name], nil}
		return nil
	})
	return file, err
}

// withFile is with for a file that must exist.
func (m memory) withFile(name string, work func(*memoryFile)) error {
	return m.with("open", name, func(entries map[string]*node) error {
		n := entries[name]
		if n == nil || n.entries != nil {
			return fs.ErrNotExist
		}
		work(&memoryFile{m.mu, n, slices.Clip(n.data)})
		return nil
	})
}

func (m memory) Edit(name string) (file File, err error) {
	err = m.withFile(name, func(f *memoryFile) { file = f })
	return file, err
}

func (m memory) Open(name string) (reader Reader, err error) {
	err = m.withFile(name, func(f *memoryFile) { reader = f })
	return reader, err
}

func (m memory) Map(name string) (mapped Mapped, err error) {
	err = m.withFile(name, func(f *memoryFile) { mapped = copied(f.atOpening) })
	return mapped, err
}

func (m memory) Rename(from, to string) error {
	return m.with("rename", from, func(entries map[string]*node) error {
		n := entries[from]
		if n == nil {
			return fs.ErrNotExist
		}
		delete(entries, from)
		entries[to] = n
		return nil
	})
}

func (m memory) Remove(name string) error {
	return m.with("remove", name, func(entries map[string]*node) error {
		switch n := entries[name]; {
		case n == nil:
			return fs.ErrNotExist
		case len(n.entries) > 0:
			return errors.New("the folder is not empty")
		}
		delete(entries, name)
		return nil
	})
}

func (m memory) List() (names []string, err error) {
	err = m.with("list", ".", func(entries map[string]*node) error {
		names = slices.Sorted(maps.Keys(entries))
		return nil
	})
	return names, err
}

func (m memory) Mkdir(name string) error {
	return m.with("mkdir", name, func(entries map[string]*node) error {
		if entries[name] == nil {
			entries[name] = &node{entries: map[string]*node{}}
		}
		return nil
	})
}

func (m memory) Sync() error {
	return m.with("sync", ".", func(map[string]*node) error { return nil })
}

func (m memory) Lock(name string) (unlock io.Closer, err error) {
	err = m.with("lock", name, func(entries map[string]*node) error {
		if entries[name] == nil {
			entries[name] = new(node)
		}
		n := entries[name]
		if n.locked {
			return ErrLocked
		}
		n.locked = true
		unlock = closer(sync.OnceValue(func() error {
			m.mu.Lock()
			defer m.mu.Unlock()
			n.locked = false
			return nil
		}))
		return nil
	})
	return unlock, err
}

type memoryFile struct {
	mu *sync.Mutex
	*node
	atOpening []byte
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := copy(p, f.data[min(offset, int64(len(f.data))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.resize(max(len(f.data), int(offset)+len(p)))
	return copy(f.data[offset:], p), nil
}

func (f *memoryFile) Truncate(size int64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.resize(int(size))
	return nil
}

// resize relies on append's capacities, which are multiples of 8 and so keep the bytes aligned.
func (n *node) resize(size int) {
	n.data = append(n.data, make([]byte, max(size-len(n.data), 0))...)[:size]
}

func (f *memoryFile) Size() int64 { return int64(len(f.atOpening)) }
func (*memoryFile) Sync() error   { return nil }
func (*memoryFile) Close() error  { return nil }
