package repository

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// memory is a store whose every call can be made to fail, and which knows what a power cut would lose.
type memory struct {
	*disk
	// hook decides whether a call happens, and what it returns.
	hook func(op, name string, call func() error) error
}

type disk struct {
	mu       sync.Mutex
	blobs    map[string][]byte
	unsynced map[string]bool
}

func newDisk() *disk { return &disk{blobs: map[string][]byte{}, unsynced: map[string]bool{}} }

func (d *disk) names() []string { return slices.Sorted(maps.Keys(d.blobs)) }

// healthy returns a store on the same disk that has no faults.
func (d *disk) healthy() memory {
	return memory{d, func(_, _ string, call func() error) error { return call() }}
}

func (d *disk) cutPower() {
	maps.DeleteFunc(d.blobs, func(name string, _ []byte) bool { return d.unsynced[name] })
}

func (m memory) do(op, name string, call func() error) error {
	return m.hook(op, name, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return call()
	})
}

func (m memory) add(name string, data []byte) error {
	if _, exists := m.blobs[name]; exists {
		return fs.ErrExist
	}
	m.blobs[name] = data
	return nil
}

func (m memory) String() string { return "memory" }

func (m memory) Create(_ context.Context, name string) (io.WriteCloser, error) {
	return memoryBlob{m, name}, m.do("create", name, func() error {
		m.unsynced[name] = true
		return m.add(name, nil)
	})
}

func (m memory) Sync(_ context.Context, names []string) error {
	return m.do("sync", "", func() error {
		for _, name := range names {
			delete(m.unsynced, name)
		}
		return nil
	})
}

func (m memory) PutIfAbsent(_ context.Context, name string, data []byte) error {
	outcome := store.ErrNotWritten
	err := m.do("put", name, func() error {
		outcome = nil
		return m.add(name, data)
	})
	return errors.Join(err, outcome)
}

func (m memory) Replace(_ context.Context, name string, data []byte) error {
	return m.do("replace", name, func() error {
		m.blobs[name] = data
		return nil
	})
}

func (m memory) Open(_ context.Context, name string) (blob io.ReadCloser, err error) {
	err = m.do("open", name, func() error {
		data, exists := m.blobs[name]
		if blob = io.NopCloser(bytes.NewReader(data)); !exists {
			return fs.ErrNotExist
		}
		return nil
	})
	return blob, err
}

func (m memory) List(_ context.Context, dir string) (entries []store.Entry, err error) {
	err = m.do("list", dir, func() error {
		for _, name := range m.names() {
			if rest, inside := strings.CutPrefix(name, strings.TrimPrefix(dir+"/", "/")); inside {
				first, _, deeper := strings.Cut(rest, "/")
				entries = append(entries, store.Entry{Name: first, Size: int64(len(m.blobs[name])), Dir: deeper})
			}
		}
		return nil
	})
	return slices.CompactFunc(entries, func(a, b store.Entry) bool { return a.Name == b.Name }), err
}

func (m memory) Delete(_ context.Context, name string) error {
	return m.do("delete", name, func() error {
		delete(m.blobs, name)
		return nil
	})
}

type memoryBlob struct {
	memory
	name string
}

func (b memoryBlob) Write(p []byte) (n int, err error) {
	err = b.do("write", b.name, func() error {
		b.blobs[b.name], n = append(b.blobs[b.name], p...), len(p)
		return nil
	})
	return n, err
}

func (b memoryBlob) Close() error { return b.do("close", b.name, func() error { return nil }) }
